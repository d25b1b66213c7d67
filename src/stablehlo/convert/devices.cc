// Ops that communicate, between devices or with the host.
#include <algorithm>
#include <numeric>

#include "shape/proto.h"
#include "stablehlo/convert/conversions.h"

namespace xlatool::stablehlo::convert {
namespace {

void FillChannel(const Fields& fields, Proto& proto) {
  proto.set_channel_id(fields.Integer("channel_id", fields.Integer("handle", 0)));
}

// The rows of a matrix. Shorter groups are filled up with -1.
std::vector<Index> RowsOf(const Fields& fields, std::string_view name) {
  const Index numbers = fields.AnyIntegers(name);
  if (numbers.empty()) return {};
  const Type* type = fields.Get(name).type;
  Require(type && type->dims.size() == 2, "its lists of devices have to be a matrix");
  std::vector<Index> rows(type->dims[0]);
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] != -1) rows[i / type->dims[1]].push_back(numbers[i]);
  }
  return rows;
}

Proto WithGroups(const Fields& fields) {
  Proto proto;
  FillChannel(fields, proto);
  xla::CollectiveDeviceListProto& list = *proto.mutable_collective_device_list();
  for (const Index& group : RowsOf(fields, "replica_groups"))
    Assign(list.add_replica_groups()->mutable_replica_ids(), group);
  return proto;
}

// The pieces that came along `split` are put side by side along `concat`.
Node Regroup(Scope& scope, Node exchanged, int64_t split, int64_t concat, int64_t pieces) {
  Index sizes = scope.shape(exchanged).dims;
  Require(std::min(split, concat) >= 0 && std::max(split, concat) < std::ssize(sizes),
          "the operand has no such dimension");
  Require(pieces > 0 && sizes[split] >= 0 && sizes[concat] >= 0 && sizes[split] % pieces == 0,
          "split_count has to divide the split dimension");
  if (split == concat) return exchanged;
  Require(sizes[concat] <= INT64_MAX / pieces, "the result is too large");
  sizes[split] /= pieces;
  Index apart = sizes;
  apart.insert(apart.begin() + split, pieces);
  Index order = Sequence(0, std::ssize(apart));
  order.erase(order.begin() + split);
  order.insert(order.begin() + concat, split);
  sizes[concat] *= pieces;
  return scope.Reshape(scope.Transpose(scope.Reshape(exchanged, apart), order), sizes);
}

Proto TransferAttributes(const Step& step) {
  Proto proto;
  FillChannel(step, proto);
  if (proto.channel_id() == 0) proto.set_channel_id(Attributes::kChannelZero);
  proto.set_is_host_transfer(step.Flag("is_host_transfer"));
  const auto braced = [](const Index& pair) { return Cat("{", Join(pair, ","), "}"); };
  if (const std::vector<Index> pairs = RowsOf(step, "source_target_pairs"); !pairs.empty())
    SetFrontendAttribute(proto, "_xla_send_recv_source_target_pairs",
                         Cat("{", Join(pairs, ",", braced), "}"));
  return proto;
}

const SharedShape* InFlight(const Scope& scope, const Shape& data) {
  return scope.Share(TupleShape({data, ArrayShape(TypeNamed("u32"), {}), TokenShape()}));
}

// These ops have a token last, among their operands or their results.
size_t CountBeforeToken(size_t count) {
  Require(count > 0, "its token is missing");
  return count - 1;
}

Shape ReceivedTuple(const Step& step) {
  std::vector<Shape> shapes;
  for (size_t i = 0; i < CountBeforeToken(step.op().result_count); ++i)
    shapes.push_back(step.result_shape(i)->shape);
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

void Collective(Step& step) {
  Proto proto = WithGroups(step);
  proto.set_use_global_device_ids(step.Flag("use_global_device_ids"));
  proto.set_has_dynamic_root(step.Flag("has_dynamic_root"));
  if (step.opcode() == Op::kAllGather) proto.add_dimensions(step.Integer("all_gather_dim"));
  if (step.opcode() == Op::kReduceScatter) proto.add_dimensions(step.Integer("scatter_dimension"));
  const bool reduces = OpcodeOf(step.opcode()).callees > 0;
  step.Finish(proto, reduces ? Positions{step.Computation(0)} : Positions());
}

void AllToAll(Step& step) {
  Proto proto = WithGroups(step);
  proto.add_dimensions(step.Integer("split_dimension"));
  for (const Node operand : step.operands()) {
    const Node exchanged =
        step.AddMain({Op::kAllToAll, step.scope()[operand].shape, {operand}, &proto});
    step.Give(Regroup(step.scope(), exchanged, proto.dimensions(0),
                      step.Integer("concat_dimension"), step.Integer("split_count")));
  }
}

void RaggedAllToAll(Step& step, const Fields& config) {
  const Proto proto = WithGroups(config);
  step.Finish({Op::kRaggedAllToAll, nullptr, step.operands(), &proto});
}

void CollectivePermute(Step& step) {
  Proto proto;
  FillChannel(step, proto);
  for (const Index& pair : RowsOf(step, "source_target_pairs")) {
    Require(pair.size() == 2, "each source needs one target");
    xla::SourceTarget& edge = *proto.add_source_target_pairs();
    edge.set_source(pair[0]);
    edge.set_target(pair[1]);
  }
  step.Finish(proto);
}

// Three collectives have opcodes of their own for this. Any other op is wrapped.
void AsyncStart(Step& step) {
  Scope& scope = step.scope();
  const Nodes operands = step.operands();
  const int32_t wrapped = step.Computation(0, "async_wrapped", operands);
  const Computation& inner = step.converter().builder.module().computations[wrapped];
  const Instruction& root = inner.instructions[inner.root];
  const Shape& result = root.shape->shape;
  const AsyncPair* pair = std::ranges::find(kAsyncPairs, root.op(), &AsyncPair::whole);
  if (pair == std::end(kAsyncPairs) || operands.size() != 1 || inner.instructions.size() != 2) {
    std::vector<Shape> shapes;
    for (const Node operand : operands) shapes.push_back(scope.shape(operand));
    const SharedShape* state = scope.Share(TupleShape({TupleShape(std::move(shapes)), result}));
    return step.Finish({Op::kAsyncStart, state, operands, nullptr, {wrapped}});
  }
  Proto proto;
  RequireOk(LoadAttributes(root, proto));
  const Shape state =
      root.op() == Op::kAllReduce ? result : TupleShape({step.operand_shape(0), result});
  step.Finish({pair->start, scope.Share(state), operands, &proto, root.callees});
}

void AsyncDone(Step& step) {
  const Op start = step.scope()[step.operand(0)].op();
  const AsyncPair* pair = std::ranges::find(kAsyncPairs, start, &AsyncPair::start);
  Require(pair != std::end(kAsyncPairs) || start == Op::kAsyncStart,
          "its operand has to come straight from an async_start");
  step.Finish({start == Op::kAsyncStart ? Op::kAsyncDone : pair->done, nullptr, step.operands()});
}

void Infeed(Step& step) {
  Scope& scope = step.scope();
  Proto proto;
  proto.set_infeed_config(std::string(step.Text("infeed_config", "")));
  const Shape data = ReceivedTuple(step);
  const SharedShape* shape = scope.Share(TupleShape({data, TokenShape()}));
  const Node infeed = step.AddMain({Op::kInfeed, shape, step.operands(), &proto});
  step.GiveElements(scope.Element(infeed, 0), data.children.size());
  step.Give(scope.Element(infeed, 1));
}

void Outfeed(Step& step) {
  const size_t count = CountBeforeToken(step.op().operands.size());
  const Node data = step.scope().Tuple(step.operands(0, count));
  Proto proto;
  proto.set_outfeed_config(std::string(step.Text("outfeed_config", "")));
  ShapeToProto(step.scope().shape(data), *proto.mutable_outfeed_shape());
  step.Finish({Op::kOutfeed, nullptr, {data, step.operand(count)}, &proto});
}

void Send(Step& step) {
  Scope& scope = step.scope();
  const size_t count = CountBeforeToken(step.op().operands.size());
  const Node data = scope.TupleUnlessOne(step.operands(0, count));
  const Proto proto = TransferAttributes(step);
  const Node start = step.AddMain(
      {Op::kSend, InFlight(scope, scope.shape(data)), {data, step.operand(count)}, &proto});
  step.Finish({Op::kSendDone, nullptr, {start}, &proto});
}

void Recv(Step& step) {
  Scope& scope = step.scope();
  const Shape all = ReceivedTuple(step);
  const size_t count = all.children.size();
  const Shape& data = count == 1 ? all.children[0] : all;
  const Proto proto = TransferAttributes(step);
  const Node start = step.AddMain({Op::kRecv, InFlight(scope, data), step.operands(), &proto});
  const Node done =
      step.AddMain({Op::kRecvDone, scope.Share(TupleShape({data, TokenShape()})), {start}, &proto});
  count == 1 ? step.Give(scope.Element(done, 0)) : step.GiveElements(scope.Element(done, 0), count);
  step.Give(scope.Element(done, 1));
}

}  // namespace xlatool::stablehlo::convert
