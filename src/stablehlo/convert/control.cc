// Calls, loops, branches and tuples.
#include <algorithm>
#include <set>

#include "stablehlo/convert/conversions.h"

namespace xlatool::stablehlo::convert {
namespace {

void CollectUses(const Region& region, ValueId below, std::set<ValueId>& used) {
  for (const Operation& op : region.operations) {
    for (const ValueId operand : op.operands) {
      if (operand < below) used.insert(operand);
    }
    for (const Region& inner : op.regions) CollectUses(inner, below, used);
  }
}

// Returns the outer values that the regions use. An HLO computation cannot capture values, so they
// are passed in. Constants are left out, as each computation copies them.
std::vector<ValueId> Captures(const OpContext& ctx, std::span<const Region> regions) {
  std::set<ValueId> used;
  for (const Region& region : regions) CollectUses(region, region.first_argument, used);
  std::erase_if(used, [&](ValueId value) { return ctx.converter().constants.contains(value); });
  return {used.begin(), used.end()};
}

// Converts a region to a computation with one parameter, which holds its arguments and captures.
class PackedRegion {
 public:
  PackedRegion(const OpContext& ctx, const Region& region, const Nodes& packed, Node state,
               const std::vector<ValueId>& captures)
      : scope_(ctx.converter(), {.text_offset = ctx.scope().op_metadata.text_offset}) {
    ThrowUnless(region.argument_count() + captures.size() == packed.size(),
                "a region has the wrong number of arguments");
    const Node parameter = scope_.Parameter(ctx.scope()[state].shape);
    for (size_t i = 0; i < packed.size(); ++i) {
      const bool is_argument = i < region.argument_count();
      const ValueId value = is_argument ? region.first_argument + static_cast<ValueId>(i)
                                        : captures[i - region.argument_count()];
      if (!ctx.converter().tree.IsUsed(value)) continue;
      const Node node =
          packed.size() == 1 ? parameter : scope_.Element(parameter, static_cast<int64_t>(i));
      scope_.Bind(value, node);
      if (!is_argument) scope_.SetElements(node, ctx.scope().StaticValueOf(packed[i]).elements);
    }
    results_ = scope_.Run(region);
  }

  size_t result_count() const { return results_.size(); }

  // The computation returns the values in `also` after the region's own results.
  int32_t Finish(std::string_view name, const std::vector<ValueId>& also = {}) {
    for (const ValueId value : also) results_.push_back(scope_.Get(value));
    return scope_.Finish(scope_.TupleUnlessOne(results_), name);
  }

 private:
  Scope scope_;
  Nodes results_;
};

Nodes WithCaptures(const OpContext& ctx, Nodes nodes, const std::vector<ValueId>& captures) {
  for (const ValueId value : captures) nodes.push_back(ctx.scope().Get(value));
  return nodes;
}

void FinishCall(OpContext& ctx, std::string_view function, const Proto& attributes) {
  Scope& scope = ctx.scope();
  const Nodes operands = ctx.operands();
  std::vector<StaticValue> arguments;
  for (const Node operand : operands) arguments.push_back(scope.StaticValueOf(operand));
  const Callee& callee = ctx.converter().Function(function, std::move(arguments));
  ThrowUnless(std::ssize(callee.results) == ctx.op().result_count,
              "the function has another number of results");
  ctx.Finish(
      {Op::kCall, ctx.ResultOf(callee.computation), operands, &attributes, {callee.computation}});
  for (ValueId value = ctx.op().first_result; const StaticValue& result : callee.results) {
    if (ctx.converter().tree.IsUsed(value)) scope.SetElements(scope.Get(value), result.elements);
    ++value;
  }
}

}  // namespace

void ThrowNotAtTop(OpContext& /*ctx*/) { Throw(Error("it cannot be inside a function")); }
void ThrowNotLast(OpContext& /*ctx*/) { Throw(Error("it has to be the last op of its region")); }

void Forward(OpContext& ctx) { ctx.BindResult(ctx.operand(0)); }

void Tuple(OpContext& ctx) {
  const Nodes operands = ctx.operands();
  ctx.Finish({Op::kTuple, ctx.scope().Share(ctx.scope().TupleShapeOf(operands)), operands});
}

void GetTupleElement(OpContext& ctx) {
  Proto proto;
  proto.set_tuple_index(ctx.Integer("index"));
  ctx.Finish(proto);
}

void Barrier(OpContext& ctx) {
  if (ctx.op().operands.empty()) return;
  const Node all = ctx.scope().TupleUnlessOne(ctx.operands());
  ctx.Finish({Op::kOptBarrier, ctx.scope()[all].shape, {all}});
}

void Call(OpContext& ctx) { FinishCall(ctx, ctx.Text("callee"), {}); }

// Exporting wraps the chlo ops that HLO has opcodes for. As in XLA, they are unwrapped here.
void Composite(OpContext& ctx) {
  const std::string_view name = ctx.Text("name");
  const Attribute* attributes = ctx.Find("composite_attributes");
  const OpRow* row = name.starts_with("chlo.") ? FindOp(name) : nullptr;
  if (row && row->opcode != Op::kUnknown && row->opcode != Op::kScan)
    return ctx.ConvertAs(*row, attributes);
  Proto proto;
  proto.set_is_composite(true);
  SetFrontendAttribute(proto, "composite.name", name);
  SetFrontendAttribute(proto, "composite.attributes",
                       attributes ? AttributeText(*attributes) : "{}");
  SetFrontendAttribute(proto, "composite.version", Cat(ctx.Integer("version", 0)));
  FinishCall(ctx, ctx.Text("decomposition"), proto);
}

void While(OpContext& ctx) {
  const Region &condition = ctx.region(0), &body = ctx.region(1);
  const std::vector<ValueId> captures = Captures(ctx, ctx.op().regions);
  const Nodes packed = WithCaptures(ctx, ctx.operands(), captures);
  const Node state = ctx.scope().TupleUnlessOne(packed);
  Positions callees(2);
  callees[kCondition] = PackedRegion(ctx, condition, packed, state, captures).Finish("condition");
  callees[kBody] = PackedRegion(ctx, body, packed, state, captures).Finish("body", captures);
  const Node loop = ctx.AddMain({Op::kWhile, ctx.scope()[state].shape, {state}, nullptr, callees});
  if (packed.size() > 1) return ctx.BindElements(loop, ctx.op().operands.size());
  if (!ctx.op().operands.empty()) ctx.BindResult(loop);
}

void Conditional(OpContext& ctx) {
  ThrowUnless(!ctx.op().regions.empty(), "it needs a branch");
  Nodes operands = {ctx.operand(0)};
  Positions callees;
  for (const Region& region : ctx.op().regions) {
    const std::vector<ValueId> captures = Captures(ctx, {&region, 1});
    const Nodes packed = WithCaptures(ctx, {}, captures);
    operands.push_back(ctx.scope().TupleUnlessOne(packed));
    PackedRegion branch(ctx, region, packed, operands.back(), captures);
    ThrowUnless(std::cmp_equal(branch.result_count(), ctx.op().result_count),
                "a branch has another number of results");
    callees.push_back(branch.Finish("branch"));
  }
  ctx.Finish({Op::kConditional, ctx.ResultOf(callees[0]), operands, nullptr, callees});
}

}  // namespace xlatool::stablehlo::convert
