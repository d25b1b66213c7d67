// Ops that communicate, between devices or with the host.
#include <algorithm>

#include "shape/proto.h"
#include "stablehlo/convert/conversions.h"

namespace xlatool::stablehlo::convert {
namespace {

void FillChannel(const Fields& fields, Proto& proto) {
  proto.set_channel_id(fields.Integer("channel_id", fields.Integer("handle", 0)));
}

// Returns the rows of a matrix attribute, without the -1s that pad shorter rows.
std::vector<Index> RowsOf(const Fields& fields, std::string_view name) {
  const Index numbers = fields.OptionalIntegers(name);
  if (numbers.empty()) return {};
  const Type* type = fields.Get(name).type;
  ThrowUnless(type && type->dims.size() == 2, "its lists of devices have to be a matrix");
  std::vector<Index> rows(type->dims[0]);
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] != -1) rows[i / type->dims[1]].push_back(numbers[i]);
  }
  return rows;
}

// The mesh is StableHLO's own, Shardy's, or the name of one that the module declares.
Mesh MeshOf(const Attribute& attribute, const DeclaredMeshes& meshes) {
  if (attribute.kind == Attribute::Kind::kForeign) return ValueOrThrow(ParseMesh(attribute.text));
  if (attribute.kind != Attribute::Kind::kStruct) {
    const Mesh* declared = meshes.Find(attribute.text);
    if (!declared) Throw(Error("the module has no mesh named @", Printable(attribute.text)));
    return *declared;
  }
  const Fields fields = Fields::Of(&attribute);
  Mesh mesh{.devices = fields.OptionalIntegers("device_ids")};
  for (const Entry& axis : fields.List("axes")) {
    mesh.axes.emplace_back(Fields::Of(axis.value).Text("name"));
    mesh.sizes.push_back(Fields::Of(axis.value).Integer("size"));
  }
  return mesh;
}

// A group is the devices that differ only along the listed axes.
void FillMeshAxes(const Fields& groups, const DeclaredMeshes& meshes,
                  xla::MeshAxesReplicaGroupListProto& list) {
  const Mesh mesh = MeshOf(groups.Get("mesh"), meshes);
  ThrowUnless(mesh.is_whole(), "the devices of its groups do not fill their mesh");
  for (size_t i = 0; i < mesh.axes.size(); ++i) {
    xla::MeshProto::MeshAxis& axis = *list.mutable_mesh()->add_axes();
    axis.set_name(Utf8Text(mesh.axes[i]));
    axis.set_size(mesh.sizes[i]);
  }
  Assign(list.mutable_mesh()->mutable_device_ids(), mesh.devices);
  for (const Entry& listed : groups.List("axes")) {
    const Fields fields = Fields::Of(listed.value);
    const auto named = std::ranges::find(mesh.axes, fields.Text("name"));
    if (named == mesh.axes.end()) Throw(Error("the mesh has no axis ", Quote(fields.Text("name"))));
    xla::AxisRefProto& axis = *list.add_axes();
    axis.set_mesh_axis_index(named - mesh.axes.begin());
    if (!fields.Find("sub_axis_info")) continue;
    axis.mutable_sub_axis_info()->set_pre_size(fields.Integer("pre_size"));
    axis.mutable_sub_axis_info()->set_size(fields.Integer("size"));
  }
}

Proto WithGroups(const Fields& fields, const DeclaredMeshes& meshes) {
  Proto proto;
  FillChannel(fields, proto);
  const Attribute* groups = fields.Find("replica_groups");
  if (groups && groups->kind == Attribute::Kind::kStruct) {
    FillMeshAxes(Fields::Of(groups), meshes, *proto.mutable_mesh_axes_replica_group_list());
    return proto;
  }
  xla::CollectiveDeviceListProto& list = *proto.mutable_collective_device_list();
  for (const Index& group : RowsOf(fields, "replica_groups"))
    Assign(list.add_replica_groups()->mutable_replica_ids(), group);
  return proto;
}

// Concatenates along `concat` the pieces that an all-to-all received along `split`.
Node Regroup(Scope& scope, Node exchanged, int64_t split, int64_t concat, int64_t pieces) {
  Index sizes = scope.shape(exchanged).dims;
  ThrowUnless(std::min(split, concat) >= 0 && std::max(split, concat) < std::ssize(sizes),
              "the operand has no such dimension");
  ThrowUnless(pieces > 0 && sizes[split] >= 0 && sizes[concat] >= 0 && sizes[split] % pieces == 0,
              "split_count has to divide the split dimension");
  if (split == concat) return exchanged;
  ThrowUnless(sizes[concat] <= INT64_MAX / pieces, "the result is too large");
  sizes[split] /= pieces;
  Index apart = sizes;
  apart.insert(apart.begin() + split, pieces);
  Index order = Sequence(0, std::ssize(apart));
  order.erase(order.begin() + split);
  order.insert(order.begin() + concat, split);
  sizes[concat] *= pieces;
  return scope.Reshape(scope.Transpose(scope.Reshape(exchanged, apart), order), sizes);
}

Proto TransferAttributes(const OpContext& ctx) {
  Proto proto;
  FillChannel(ctx, proto);
  if (proto.channel_id() == 0) proto.set_channel_id(Attributes::kChannelZero);
  proto.set_is_host_transfer(ctx.Flag("is_host_transfer"));
  const auto braced = [](const Index& pair) { return Cat("{", Join(pair, ","), "}"); };
  if (const std::vector<Index> pairs = RowsOf(ctx, "source_target_pairs"); !pairs.empty())
    SetFrontendAttribute(proto, "_xla_send_recv_source_target_pairs",
                         Cat("{", Join(pairs, ",", braced), "}"));
  return proto;
}

const SharedShape* TransferShape(const Scope& scope, const Shape& data) {
  return scope.Share(TupleShape({data, ArrayShape(TypeNamed("u32"), {}), TokenShape()}));
}

// These ops have a token as their last operand or result.
size_t CountBeforeToken(size_t count) {
  ThrowUnless(count > 0, "its token is missing");
  return count - 1;
}

Shape ReceivedTuple(const OpContext& ctx) {
  std::vector<Shape> shapes;
  for (size_t i = 0; i < CountBeforeToken(ctx.op().result_count); ++i)
    shapes.push_back(ctx.result_shape(i)->shape);
  return TupleShape(std::move(shapes));
}

struct AsyncPair {
  Op whole, start, done;
};

constexpr AsyncPair kAsyncPairs[] = {
    {Op::kAllGather, Op::kAllGatherStart, Op::kAllGatherDone},
    {Op::kAllReduce, Op::kAllReduceStart, Op::kAllReduceDone},
    {Op::kCollectivePermute, Op::kCollectivePermuteStart, Op::kCollectivePermuteDone},
};

}  // namespace

void Collective(OpContext& ctx) {
  Proto proto = WithGroups(ctx, ctx.converter().meshes);
  proto.set_use_global_device_ids(ctx.Flag("use_global_device_ids"));
  proto.set_has_dynamic_root(ctx.Flag("has_dynamic_root"));
  if (ctx.opcode() == Op::kAllGather) proto.add_dimensions(ctx.Integer("all_gather_dim"));
  if (ctx.opcode() == Op::kReduceScatter) proto.add_dimensions(ctx.Integer("scatter_dimension"));
  const bool reduces = OpcodeOf(ctx.opcode()).callees > 0;
  ctx.Finish({.op = ctx.opcode(),
              .operands = ctx.operands(),
              .attributes = &proto,
              .callees = reduces ? Positions{ctx.Computation(0)} : Positions(),
              .unknown_attributes = proto.has_dynamic_root() ? kDynamicRootText : ""});
}

void AllToAll(OpContext& ctx) {
  Proto proto = WithGroups(ctx, ctx.converter().meshes);
  proto.add_dimensions(ctx.Integer("split_dimension"));
  for (const Node operand : ctx.operands()) {
    const Node exchanged =
        ctx.AddMain({Op::kAllToAll, ctx.scope()[operand].shape, {operand}, &proto});
    ctx.BindResult(Regroup(ctx.scope(), exchanged, proto.dimensions(0),
                           ctx.Integer("concat_dimension"), ctx.Integer("split_count")));
  }
}

void RaggedAllToAll(OpContext& ctx, const Fields& config) {
  const Proto proto = WithGroups(config, ctx.converter().meshes);
  ctx.Finish({Op::kRaggedAllToAll, nullptr, ctx.operands(), &proto});
}

void CollectivePermute(OpContext& ctx) {
  Proto proto;
  FillChannel(ctx, proto);
  for (const Index& pair : RowsOf(ctx, "source_target_pairs")) {
    ThrowUnless(pair.size() == 2, "each source needs one target");
    xla::SourceTarget& edge = *proto.add_source_target_pairs();
    edge.set_source(pair[0]);
    edge.set_target(pair[1]);
  }
  ctx.Finish(proto);
}

// Three collectives have their own start and done opcodes. Other ops are wrapped in async-start.
void AsyncStart(OpContext& ctx) {
  Scope& scope = ctx.scope();
  const Nodes operands = ctx.operands();
  const int32_t wrapped = ctx.Computation(0, "async_wrapped", operands);
  const Computation& inner = ctx.converter().builder.module().computations[wrapped];
  const Instruction& root = inner.instructions[inner.root];
  const Shape& result = root.shape->shape;
  const AsyncPair* pair = std::ranges::find(kAsyncPairs, root.op(), &AsyncPair::whole);
  if (pair == std::end(kAsyncPairs) || operands.size() != 1 || inner.instructions.size() != 2) {
    const SharedShape* state = scope.Share(TupleShape({scope.TupleShapeOf(operands), result}));
    return ctx.Finish({Op::kAsyncStart, state, operands, nullptr, {wrapped}});
  }
  Proto proto;
  ThrowIfError(LoadAttributes(root, proto));
  const Shape state =
      root.op() == Op::kAllReduce ? result : TupleShape({ctx.operand_shape(0), result});
  ctx.Finish({pair->start, scope.Share(state), operands, &proto, root.callees});
}

void AsyncDone(OpContext& ctx) {
  const Op start = ctx.scope()[ctx.operand(0)].op();
  const AsyncPair* pair = std::ranges::find(kAsyncPairs, start, &AsyncPair::start);
  ThrowUnless(pair != std::end(kAsyncPairs) || start == Op::kAsyncStart,
              "its operand has to come straight from an async_start");
  ctx.Finish({start == Op::kAsyncStart ? Op::kAsyncDone : pair->done, nullptr, ctx.operands()});
}

void Infeed(OpContext& ctx) {
  Scope& scope = ctx.scope();
  Proto proto;
  proto.set_infeed_config(std::string(ctx.Text("infeed_config", "")));
  const Shape data = ReceivedTuple(ctx);
  const SharedShape* shape = scope.Share(TupleShape({data, TokenShape()}));
  const Node infeed = ctx.AddMain({Op::kInfeed, shape, ctx.operands(), &proto});
  ctx.BindElements(scope.Element(infeed, 0), data.children.size());
  ctx.BindResult(scope.Element(infeed, 1));
}

void Outfeed(OpContext& ctx) {
  const size_t count = CountBeforeToken(ctx.op().operands.size());
  const Node data = ctx.scope().Tuple(ctx.operands(0, count));
  Proto proto;
  proto.set_outfeed_config(std::string(ctx.Text("outfeed_config", "")));
  ShapeToProto(ctx.scope().shape(data), *proto.mutable_outfeed_shape());
  ctx.Finish({Op::kOutfeed, nullptr, {data, ctx.operand(count)}, &proto});
}

void Send(OpContext& ctx) {
  Scope& scope = ctx.scope();
  const size_t count = CountBeforeToken(ctx.op().operands.size());
  const Node data = scope.TupleUnlessOne(ctx.operands(0, count));
  const Proto proto = TransferAttributes(ctx);
  const Node start = ctx.AddMain(
      {Op::kSend, TransferShape(scope, scope.shape(data)), {data, ctx.operand(count)}, &proto});
  ctx.Finish({Op::kSendDone, nullptr, {start}, &proto});
}

void Recv(OpContext& ctx) {
  Scope& scope = ctx.scope();
  const Shape all = ReceivedTuple(ctx);
  const size_t count = all.children.size();
  const Shape& data = count == 1 ? all.children[0] : all;
  const Proto proto = TransferAttributes(ctx);
  const Node start = ctx.AddMain({Op::kRecv, TransferShape(scope, data), ctx.operands(), &proto});
  const Node done =
      ctx.AddMain({Op::kRecvDone, scope.Share(TupleShape({data, TokenShape()})), {start}, &proto});
  if (count == 1) {
    ctx.BindResult(scope.Element(done, 0));
  } else {
    ctx.BindElements(scope.Element(done, 0), count);
  }
  ctx.BindResult(scope.Element(done, 1));
}

}  // namespace xlatool::stablehlo::convert
