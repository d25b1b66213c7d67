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

// The values from outside that regions read. A computation cannot, so they are passed in.
// Constants are not among them.
std::vector<ValueId> Captures(const Step& step, std::span<const Region> regions) {
  std::set<ValueId> used;
  for (const Region& region : regions) CollectUses(region, region.first_argument, used);
  std::erase_if(used, [&](ValueId value) { return step.converter().constants.contains(value); });
  return {used.begin(), used.end()};
}

// A region as a computation of one parameter, which holds its arguments and then the captures.
class PackedRegion {
 public:
  PackedRegion(const Step& step, const Region& region, const Nodes& packed, Node state,
               const std::vector<ValueId>& captures)
      : scope_(step.converter(), {.text_offset = step.scope().stamp.text_offset}) {
    Require(region.argument_count() + captures.size() == packed.size(),
            "a region has the wrong number of arguments");
    const Node parameter = scope_.Parameter(step.scope()[state].shape);
    for (size_t i = 0; i < packed.size(); ++i) {
      const bool is_argument = i < region.argument_count();
      const ValueId value = is_argument ? region.first_argument + static_cast<ValueId>(i)
                                        : captures[i - region.argument_count()];
      if (!step.converter().tree.IsUsed(value)) continue;
      const Node node =
          packed.size() == 1 ? parameter : scope_.Element(parameter, static_cast<int64_t>(i));
      scope_.Bind(value, node);
      if (!is_argument) scope_.SetElements(node, step.scope().KnownOf(packed[i]).elements);
    }
    results_ = scope_.Run(region);
  }

  size_t result_count() const { return results_.size(); }

  // `also` are returned after the region's own results.
  int32_t Finish(std::string_view name, const std::vector<ValueId>& also = {}) {
    for (const ValueId value : also) results_.push_back(scope_.Get(value));
    return scope_.Finish(scope_.TupleUnlessOne(results_), name);
  }

 private:
  Scope scope_;
  Nodes results_;
};

Nodes WithCaptures(const Step& step, Nodes nodes, const std::vector<ValueId>& captures) {
  for (const ValueId value : captures) nodes.push_back(step.scope().Get(value));
  return nodes;
}

void FinishCall(Step& step, std::string_view function, const Proto& attributes) {
  Scope& scope = step.scope();
  const Nodes operands = step.operands();
  std::vector<Known> arguments;
  for (const Node operand : operands) arguments.push_back(scope.KnownOf(operand));
  const Callee& callee = step.converter().Function(function, std::move(arguments));
  Require(std::ssize(callee.results) == step.op().result_count,
          "the function has another number of results");
  step.Finish(
      {Op::kCall, step.ResultOf(callee.computation), operands, &attributes, {callee.computation}});
  for (ValueId value = step.op().first_result; const Known& result : callee.results) {
    if (step.converter().tree.IsUsed(value)) scope.SetElements(scope.Get(value), result.elements);
    ++value;
  }
}

}  // namespace

void OnlyAtTop(Step& /*step*/) { Fail(Error("it cannot be inside a function")); }
void Return(Step& /*step*/) { Fail(Error("it has to be the last op of its region")); }

void Forward(Step& step) { step.Give(step.operand(0)); }

void Tuple(Step& step) {
  std::vector<Shape> shapes;
  for (const Node operand : step.operands()) shapes.push_back(step.scope().shape(operand));
  step.Finish({Op::kTuple, step.scope().Share(TupleShape(std::move(shapes))), step.operands()});
}

void GetTupleElement(Step& step) {
  Proto proto;
  proto.set_tuple_index(step.Integer("index"));
  step.Finish(proto);
}

void Barrier(Step& step) {
  if (step.op().operands.empty()) return;
  const Node all = step.scope().TupleUnlessOne(step.operands());
  step.Finish({Op::kOptBarrier, step.scope()[all].shape, {all}});
}

void Call(Step& step) { FinishCall(step, step.Text("callee"), {}); }

// Exporting wraps the chlo ops that HLO has opcodes for. As in XLA, they become those again.
void Composite(Step& step) {
  const std::string_view name = step.Text("name");
  const Attribute* attributes = step.Find("composite_attributes");
  const OpRow* row = name.starts_with("chlo.") ? FindOp(name) : nullptr;
  if (row && row->opcode != Op::kUnknown && row->opcode != Op::kScan)
    return step.ConvertAs(*row, attributes);
  Proto proto;
  proto.set_is_composite(true);
  SetFrontendAttribute(proto, "composite.name", name);
  SetFrontendAttribute(proto, "composite.attributes",
                       attributes ? AttributeText(*attributes) : "{}");
  SetFrontendAttribute(proto, "composite.version", Cat(step.Integer("version", 0)));
  FinishCall(step, step.Text("decomposition"), proto);
}

void While(Step& step) {
  const Region &condition = step.region(0), &body = step.region(1);
  const std::vector<ValueId> captures = Captures(step, step.op().regions);
  const Nodes packed = WithCaptures(step, step.operands(), captures);
  const Node state = step.scope().TupleUnlessOne(packed);
  Positions callees(2);
  callees[kCondition] = PackedRegion(step, condition, packed, state, captures).Finish("condition");
  callees[kBody] = PackedRegion(step, body, packed, state, captures).Finish("body", captures);
  const Node loop =
      step.AddMain({Op::kWhile, step.scope()[state].shape, {state}, nullptr, callees});
  if (packed.size() > 1) return step.GiveElements(loop, step.op().operands.size());
  if (!step.op().operands.empty()) step.Give(loop);
}

void Conditional(Step& step) {
  Require(!step.op().regions.empty(), "it needs a branch");
  Nodes operands = {step.operand(0)};
  Positions callees;
  for (const Region& region : step.op().regions) {
    const std::vector<ValueId> captures = Captures(step, {&region, 1});
    const Nodes packed = WithCaptures(step, {}, captures);
    operands.push_back(step.scope().TupleUnlessOne(packed));
    PackedRegion branch(step, region, packed, operands.back(), captures);
    Require(std::cmp_equal(branch.result_count(), step.op().result_count),
            "a branch has another number of results");
    callees.push_back(branch.Finish("branch"));
  }
  step.Finish({Op::kConditional, step.ResultOf(callees[0]), operands, nullptr, callees});
}

}  // namespace xlatool::stablehlo::convert
