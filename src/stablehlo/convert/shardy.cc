// Shardy's ops, as the custom calls that XLA carries them through HLO in.
#include "stablehlo/convert/conversions.h"

namespace xlatool::stablehlo::convert {
namespace {

// The call that enters or leaves a manual region.
Proto BoundaryCall(const Step& step, std::string_view target, std::string_view shardings,
                   size_t operands) {
  Proto proto = CallTo(target, operands);
  proto.set_custom_call_has_side_effect(true);
  SetFrontendAttribute(proto, Cat("xla.sdy.", shardings), step.Text(shardings));
  SetFrontendAttribute(proto, "xla.sdy.manual_axes", step.Text("manual_axes"));
  return proto;
}

Nodes Shards(Step& step) {
  const Region& body = step.region(0);
  const size_t count = body.argument_count();
  Require(count == step.op().operands.size(), "its region takes each operand");
  if (count == 0) return {};
  std::vector<Shape> shapes;
  for (size_t i = 0; i < count; ++i) {
    const Type& type = step.converter().tree.TypeOf(body.first_argument + static_cast<ValueId>(i));
    shapes.push_back(step.converter().ShapeOf(type)->shape);
  }
  Scope& scope = step.scope();
  const SharedShape* shape = scope.Share(TupleUnlessOne(shapes));
  if (step.converter().has_sizes && shape->shape.is_unbounded())
    Fail(Unsupported("xlatool does not work out symbolic sizes inside a manual region"));
  const Proto proto = BoundaryCall(step, "xla.sdy.GlobalToLocalShape", "in_shardings", count);
  return scope.Unpacked(scope.Add({Op::kCustomCall, shape, step.operands(), &proto}), count);
}

}  // namespace

void ManualComputation(Step& step) {
  Scope& scope = step.scope();
  const Nodes shards = Shards(step);
  ++step.converter().meshes.manual_depth;
  const int32_t body = step.Computation(0, "xla.sdy.manual_computation_body");
  --step.converter().meshes.manual_depth;
  Proto proto;
  SetFrontendAttribute(proto, "inlineable", "false");
  const Node call = step.AddMain({Op::kCall, step.ResultOf(body), shards, &proto, {body}});
  const size_t count = step.op().result_count;
  if (count == 0) return;
  proto = BoundaryCall(step, "xla.sdy.LocalToGlobalShape", "out_shardings", count);
  step.GiveAll(
      scope.Add({Op::kCustomCall, step.ShapeOfResults(), scope.Unpacked(call, count), &proto}));
}

void NamedComputation(Step& step) {
  const int32_t body = step.Computation(0, step.Text("name"), step.operands());
  Proto proto;
  if (step.Find("out_shardings"))
    SetFrontendAttribute(proto, kShardySharding, step.Text("out_shardings"));
  step.Finish({Op::kCall, step.ResultOf(body), step.operands(), &proto, {body}});
}

void ShardingConstraint(Step& step) {
  const std::string_view sharding = step.Text("sharding");
  Proto proto = CallTo("Sharding", 1);
  SetFrontendAttribute(proto, kShardySharding, PerValue(sharding));
  if (const auto translated = step.converter().meshes.Translate(sharding))
    *proto.mutable_sharding() = *translated;
  step.Finish(proto);
}

void ShardingGroup(Step& step) {
  Proto proto = CallTo("xla.sdy.ShardingGroup", 1);
  proto.set_custom_call_has_side_effect(true);
  SetFrontendAttribute(proto, "xla.sdy.sharding_group_id", Cat(step.Integer("group_id"), " : i64"));
  step.Finish(proto);
}

void PropagationBarrier(Step& step) {
  constexpr std::string_view kName = "allowed_direction";
  constexpr std::string_view kWays[] = {"NONE", "FORWARD", "BACKWARD", "BOTH"};
  const bool is_number = step.Get(kName).kind == Attribute::Kind::kInteger;
  Proto proto = CallTo("xla.sdy.PropagationBarrier", 1);
  SetFrontendAttribute(proto, "xla.sdy.allowed_direction",
                       Cat(is_number ? step.Integer(kName) : step.Choice(kName, kWays), " : i32"));
  step.Finish(proto);
}

}  // namespace xlatool::stablehlo::convert
