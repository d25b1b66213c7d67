// Converts Shardy's ops to the custom calls that XLA represents them with in HLO.
#include "stablehlo/convert/conversions.h"

namespace xlatool::stablehlo::convert {
namespace {

// The call that enters or leaves a manual region. Its frontend attribute `key` holds `shardings`.
Proto BoundaryCall(const OpContext& ctx, std::string_view target, std::string_view key,
                   std::string_view shardings, size_t operands) {
  Proto proto = CallTo(target, operands);
  proto.set_custom_call_has_side_effect(true);
  SetFrontendAttribute(proto, key, shardings);
  SetFrontendAttribute(proto, kShardyManualAxes, ctx.Text("manual_axes"));
  return proto;
}

Nodes Shards(OpContext& ctx) {
  const Region& body = ctx.region(0);
  const size_t count = body.argument_count();
  ThrowUnless(count == ctx.op().operands.size(), "its region takes each operand");
  if (count == 0) return {};
  std::vector<Shape> shapes;
  for (size_t i = 0; i < count; ++i) {
    const Type& type = ctx.converter().tree.TypeOf(body.first_argument + static_cast<ValueId>(i));
    shapes.push_back(ctx.converter().ShapeOf(type)->shape);
  }
  Scope& scope = ctx.scope();
  const SharedShape* shape = scope.Share(TupleUnlessOne(shapes));
  if (ctx.converter().has_sizes && shape->shape.is_unbounded())
    Throw(Unsupported("xlatool does not work out symbolic sizes inside a manual region"));
  const Proto proto = BoundaryCall(ctx, "xla.sdy.GlobalToLocalShape", kShardyInShardings,
                                   ctx.Text("in_shardings"), count);
  return scope.Unpacked(scope.Add({Op::kCustomCall, shape, ctx.operands(), &proto}), count);
}

}  // namespace

void ManualComputation(OpContext& ctx) {
  Scope& scope = ctx.scope();
  const Nodes shards = Shards(ctx);
  ++ctx.converter().meshes.manual_depth;
  const int32_t body = ctx.Computation(0, "xla.sdy.manual_computation_body");
  --ctx.converter().meshes.manual_depth;
  Proto proto;
  SetFrontendAttribute(proto, "inlineable", "false");
  const Node call = ctx.AddMain({Op::kCall, ctx.ResultOf(body), shards, &proto, {body}});
  const size_t count = ctx.op().result_count;
  if (count == 0) return;
  proto = BoundaryCall(ctx, "xla.sdy.LocalToGlobalShape", kShardyOutShardings,
                       ctx.Text("out_shardings"), count);
  ctx.BindAllResults(
      scope.Add({Op::kCustomCall, ctx.ShapeOfResults(), scope.Unpacked(call, count), &proto}));
}

void NamedComputation(OpContext& ctx) {
  const int32_t body = ctx.Computation(0, ctx.Text("name"), ctx.operands());
  Proto proto;
  if (ctx.Find("out_shardings"))
    SetFrontendAttribute(proto, kShardySharding, ctx.Text("out_shardings"));
  ctx.Finish({Op::kCall, ctx.ResultOf(body), ctx.operands(), &proto, {body}});
}

void ShardingConstraint(OpContext& ctx) {
  const std::string_view sharding = ctx.Text("sharding");
  Proto proto = CallTo("Sharding", 1);
  SetFrontendAttribute(proto, kShardySharding, PerValue(sharding));
  if (const auto translated = ctx.converter().meshes.Translate(sharding))
    *proto.mutable_sharding() = *translated;
  ctx.Finish(proto);
}

void ShardingGroup(OpContext& ctx) {
  Proto proto = CallTo("xla.sdy.ShardingGroup", 1);
  proto.set_custom_call_has_side_effect(true);
  SetFrontendAttribute(proto, "xla.sdy.sharding_group_id", Cat(ctx.Integer("group_id"), " : i64"));
  ctx.Finish(proto);
}

void PropagationBarrier(OpContext& ctx) {
  constexpr std::string_view kName = "allowed_direction";
  constexpr std::string_view kWays[] = {"NONE", "FORWARD", "BACKWARD", "BOTH"};
  const bool is_number = ctx.Get(kName).kind == Attribute::Kind::kInteger;
  Proto proto = CallTo("xla.sdy.PropagationBarrier", 1);
  SetFrontendAttribute(proto, "xla.sdy.allowed_direction",
                       Cat(is_number ? ctx.Integer(kName) : ctx.Choice(kName, kWays), " : i32"));
  ctx.Finish(proto);
}

}  // namespace xlatool::stablehlo::convert
