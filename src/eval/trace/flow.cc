#include "eval/trace/flow.h"

#include <algorithm>

#include "eval/kernels/custom_call.h"
#include "eval/lanes/map.h"
#include "eval/plan/dispatch.h"
#include "eval/tensor/literals.h"
#include "eval/trace/mixing.h"

namespace xlatool::eval {
namespace {

enum class Rule : uint8_t { kMove, kCombine, kSort, kDot, kConvolution, kBatches };

Rule RuleOf(const Site& site) {
  const Instruction& instruction = site.instruction;
  switch (instruction.op()) {
    case Op::kBitcast:
      return site.operand_shape(0).type == instruction.shape->shape.type ? Rule::kMove
                                                                         : Rule::kBatches;
    case Op::kBroadcast:
    case Op::kConcatenate:
    case Op::kDynamicReshape:
    case Op::kDynamicSlice:
    case Op::kDynamicUpdateSlice:
    case Op::kGather:
    case Op::kPad:
    case Op::kReshape:
    case Op::kReverse:
    case Op::kSetDimensionSize:
    case Op::kSlice:
    case Op::kTranspose: return Rule::kMove;
    case Op::kAllReduce:
    case Op::kAllReduceStart:
    case Op::kReduce:
    case Op::kReduceScatter:
    case Op::kReduceWindow:
    case Op::kScatter:
    case Op::kSelectAndScatter: return Rule::kCombine;
    case Op::kSort: return Rule::kSort;
    case Op::kDot: return Rule::kDot;
    case Op::kConvolution: return Rule::kConvolution;
    case Op::kRecv: return Rule::kBatches;
    default:
      if (TargetOf(instruction).work == Target::Work::kSort) return Rule::kSort;
      const bool moves =
          TargetOf(instruction).only_moves_data() || instruction.opcode->Is(Opcode::kCollective);
      return moves ? Rule::kMove : Rule::kBatches;
  }
}

// Returns a function with the parameters of `combine` that combines labels instead of values.
Function LeastOfPairs(const LaneProgram& combine) {
  const size_t arity = combine.outputs().size();
  const auto program = std::make_shared<LaneProgram>();
  std::vector<LaneProgram::Value> inputs, outputs;
  for (size_t i = 0; i < 2 * arity; ++i) inputs.push_back(program->AddInput(Types().s64));
  for (size_t i = 0; i < arity; ++i) {
    outputs.push_back(
        combine.IsOverwrite()
            ? inputs[arity + i]
            : program->Add({Op::kMinimum}, {inputs[i], inputs[arity + i]}, Types().s64));
  }
  program->SetOutputs(outputs);
  return program;
}

// Whether an operand says where elements go, and so has to keep its values.
bool SelectsPositions(Op op, Rule rule, std::span<const Traced> operands, size_t i) {
  if (rule == Rule::kMove) return !operands[i].values.type->is_inexact();
  return (op == Op::kScatter && i == operands.size() / 2) ||
         (op == Op::kSelectAndScatter && i == 0);
}

// Moves out the labels of an operand that is updated in place, so that they are updated so too.
Tensors LabelOperands(Op op, Rule rule, std::span<Traced> operands) {
  Tensors labels;
  for (size_t i = 0; i < operands.size(); ++i) {
    Tensor& own = operands[i].labels.tensor;
    labels.push_back(SelectsPositions(op, rule, operands, i) ? operands[i].values : own);
    if (!operands[i].values.data) own = {};
  }
  return labels;
}

// Under `maximum`, -inf matters only where there is nothing else, and under `minimum` so does +inf.
// This bit puts such labels after all others.
constexpr Label kLosingBit = Label{1} << 62;

Tensor WithLosersLast(Op op, const Tensor& values, const Tensor& labels) {
  const Direction losing = op == Op::kMaximum ? Direction::kLt : Direction::kGt;
  const Tensor loses =
      Apply({Op::kCompare, losing}, {values, Scalar(*values.type, 0)}, &Types().pred);
  return Apply(Op::kSelect,
               {loses, Apply(Op::kOr, {labels, UniformLabels(kLosingBit, {})}), labels});
}

Tensor WithoutLosingBit(const Tensor& labels) {
  const Tensor is_none =
      Apply({Op::kCompare}, {labels, UniformLabels(kNoLabel, {})}, &Types().pred);
  return Apply(Op::kSelect,
               {is_none, labels, Apply(Op::kAnd, {labels, UniformLabels(~kLosingBit, {})})});
}

// Returns how many last dimensions of the first operand are mixed. The others are a batch.
size_t MixedRank(const Instruction& instruction) {
  switch (instruction.op()) {
    case Op::kMap: return 0;
    case Op::kTopk: return 1;
    case Op::kCholesky:
    case Op::kTriangularSolve: return 2;
    case Op::kFft: return instruction.attributes.fft().lengths.size();
    default:
      const CustomCall* call = FindCustomCall(instruction);
      return call ? call->mixed_rank : SIZE_MAX;
  }
}

Tensor LabelsOfBatches(const Setup& setup, std::span<const Traced> operands, const Index& dims) {
  const Instruction& instruction = setup.site.instruction;
  const CustomCall* call = FindCustomCall(instruction);
  if (call && call->dot && dims == setup.result().dims) {
    const Tensor product =
        DotLabels(call->dot(setup), operands[0].labels.tensor, operands[1].labels.tensor, dims);
    return Apply(Op::kMinimum, {product, BatchLabels(operands.subspan(2), dims, false, dims)});
  }
  Index batch = operands[0].values.dims;
  batch.resize(batch.size() - std::min(batch.size(), MixedRank(instruction)));
  return BatchLabels(operands, batch, instruction.op() == Op::kFft, dims);
}

Tensors ResultsOfKernel(const Kernel& kernel, Tensors operands, size_t count, Device& device) {
  Tensors results(count);
  Call call{operands, results, device};
  kernel(call);
  return results;
}

}  // namespace

bool LabelFlow::OnlyMoves(const Step& step, std::span<const Traced> operands) {
  const Site site = SiteOf(module_, step.where.place);
  const auto converts = [&](const Traced& operand) {
    return operand.values.type->is_inexact() && operand.values.type != step.shapes[0]->type;
  };
  if (step.needs != Needs::kOperands || step.shapes.size() != 1 || step.has_dynamic_operand ||
      step.shapes[0]->is_dynamic() || std::ranges::any_of(operands, converts))
    return false;
  if (site.instruction.op() == Op::kScatter)
    return planner_.SetupOf(step.where).function(0)->IsOverwrite();
  // The padding of tiles has no label to move.
  if (site.instruction.op() == Op::kBitcast && site.operand_shape(0).is_tiled()) return false;
  return RuleOf(site) == Rule::kMove;
}

const Kernel& LabelFlow::LabelKernel(const Step& step) {
  Kernel& kernel = kernels_[step.where.place];
  if (kernel) return kernel;
  Setup setup = planner_.SetupOf(step.where);
  setup.function = [own = setup.function, op = setup.site.instruction.op()](size_t callee) {
    const bool selects = op == Op::kSelectAndScatter && callee == kSelector;
    return selects ? own(callee) : LeastOfPairs(*own(callee));
  };
  return kernel = KernelOf(setup);
}

Tensors LabelFlow::Combined(const Step& step, std::span<Traced> operands, const Call& call) {
  const Setup setup = planner_.SetupOf(step.where);
  const Positions& callees = setup.site.instruction.callees;
  const Op combiner =
      setup.function(callees.size() - 1)->AsCommutativeOperation().value_or(Op::kUnknown);
  const bool has_losers = combiner == Op::kMaximum || combiner == Op::kMinimum;
  const Op op = setup.site.instruction.op();
  Tensors labels = LabelOperands(op, Rule::kCombine, operands);
  bool has_losing_bits = step.needs == Needs::kNetwork && has_losers;
  for (size_t i = 0; has_losers && i < operands.size(); ++i) {
    const bool has_infinity = KindOf(operands[i].labels.greatest) >= LabelKind::kInfinity;
    if (has_infinity && operands[i].values.data &&
        !SelectsPositions(op, Rule::kCombine, operands, i)) {
      labels[i] = WithLosersLast(combiner, operands[i].values, labels[i]);
      has_losing_bits = true;
    }
  }
  labels = ResultsOfKernel(LabelKernel(step), std::move(labels), call.results.size(), call.device);
  if (has_losing_bits) std::ranges::transform(labels, labels.begin(), WithoutLosingBit);
  return labels;
}

Tensors LabelFlow::Inherited(const Step& step, std::span<Traced> operands, const Call& call) {
  const Site site = SiteOf(module_, step.where.place);
  const Op op = site.instruction.op();
  const Rule rule = RuleOf(site);
  const size_t count = call.results.size();
  Tensors labels;
  switch (rule) {
    case Rule::kMove:
      return ResultsOfKernel(step.kernel, LabelOperands(op, rule, operands), count, call.device);
    case Rule::kCombine: return Combined(step, operands, call);
    case Rule::kSort:
      for (const Traced& operand : operands) labels.push_back(operand.values);
      for (const Traced& operand : operands) labels.push_back(operand.labels.tensor);
      labels = ResultsOfKernel(step.kernel, std::move(labels), 2 * operands.size(), call.device);
      labels.erase(labels.begin(), labels.begin() + std::ssize(operands));
      labels.resize(count);  // A library's sort has scratch memory as a further result.
      return labels;
    case Rule::kDot:
      return {DotLabels(site.instruction.attributes.dot(), operands[0].labels.tensor,
                        operands[1].labels.tensor, call.results[0].dims)};
    case Rule::kConvolution:
      return {ConvolutionLabels(site.instruction.attributes, operands[0].labels.tensor,
                                operands[1].labels.tensor)};
    case Rule::kBatches: break;
  }
  for (const Tensor& result : call.results)
    labels.push_back(operands.empty()
                         ? Tensor()
                         : LabelsOfBatches(planner_.SetupOf(step.where), operands, result.dims));
  return labels;
}

}  // namespace xlatool::eval
