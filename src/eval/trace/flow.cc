#include "eval/trace/flow.h"

#include <algorithm>

#include "eval/kernels/convolution.h"
#include "eval/kernels/custom_call.h"
#include "eval/kernels/reduce.h"
#include "eval/lanes/map.h"
#include "eval/plan/dispatch.h"
#include "eval/tensor/copy.h"
#include "eval/tensor/views.h"

namespace xlatool::eval {
namespace {

enum class Rule : uint8_t { kMove, kCombine, kSort, kDot, kConvolution, kWhole };

Rule RuleOf(const Site& site) {
  const Instruction& instruction = site.instruction;
  switch (instruction.op()) {
    case Op::kBitcast:
      return site.operand_shape(0).type == instruction.shape->shape.type ? Rule::kMove
                                                                         : Rule::kWhole;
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
    case Op::kConvolution: {
      const ConvolutionDims dims = instruction.attributes.convolution();
      return dims.feature_groups * dims.batch_groups > 1 ? Rule::kWhole : Rule::kConvolution;
    }
    case Op::kRecv: return Rule::kWhole;
    default:
      const CustomCall* call = FindCustomCall(instruction);
      const bool moves = call ? call->role != CustomCall::Role::kComputes
                              : instruction.opcode->Is(Opcode::kCollective);
      return moves ? Rule::kMove : Rule::kWhole;
  }
}

// It stands in for a combiner, and has its parameters.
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
bool Steers(Op op, Rule rule, std::span<const Traced> operands, size_t i) {
  if (rule == Rule::kMove) return !IsInexact(*operands[i].values.type);
  return (op == Op::kScatter && i == operands.size() / 2) ||
         (op == Op::kSelectAndScatter && i == 0);
}

Tensor LeastAlong(const Tensor& labels, const Index& dims) {
  if (labels.is_uniform() && labels.count() > 0)
    return UniformLabels(*labels.As<Label>(), Picked(labels.dims, OtherDims(labels.rank(), dims)));
  return ReduceFreely(Op::kMinimum, labels, UniformLabels(kNoLabel, {}), dims);
}

// An element comes from a row of one factor and a column of the other.
Tensor DotLabels(const DotDims& dot, const Tensor& lhs, const Tensor& rhs, const Index& dims) {
  const auto batch = std::ssize(dot.lhs_batch);
  const auto spread = [&](const Tensor& labels, const Index& batch_dims, const Index& contracting,
                          int64_t first_free) {
    const Index free = OtherDims(labels.rank(), Chained({batch_dims, contracting}));
    const Index places =
        Chained({Sequence(0, batch), Sequence(first_free, first_free + std::ssize(free))});
    const Tensor least = LeastAlong(Transposed(labels, Chained({batch_dims, free, contracting})),
                                    Sequence(std::ssize(places), labels.rank()));
    return Broadcast(Resized(least, Picked(dims, places)), dims, places);
  };
  const int64_t first_column = lhs.rank() - std::ssize(dot.lhs_contracting);
  return Apply(Op::kMinimum, {spread(lhs, dot.lhs_batch, dot.lhs_contracting, batch),
                              spread(rhs, dot.rhs_batch, dot.rhs_contracting, first_column)});
}

// An element comes from all features under one place of the window, and from one filter.
Tensor ConvolutionLabels(Attributes attributes, const Tensor& input, const Tensor& kernel) {
  const ConvolutionDims dims = attributes.convolution();
  const int64_t last = input.rank() - 1;
  Window window = attributes.window();
  window.insert(window.begin(), {.size = 1, .stride = 1, .base_dilation = 1, .window_dilation = 1});
  const Tensor pixels = LeastAlong(Transposed(input, FeaturesLast(dims.input)), {last});
  const Tensor places = ReduceWindow(BinaryProgram(Op::kMinimum, Types().s64), {pixels},
                                     {UniformLabels(kNoLabel, {})}, window)[0];
  const Tensor filters = LeastAlong(kernel, OtherDims(kernel.rank(), {dims.kernel.output_feature}));
  const Index sizes = Chained({places.dims, filters.dims});
  return Placed(Apply(Op::kMinimum, {Broadcast(places, sizes, Sequence(0, last)),
                                     Broadcast(filters, sizes, {last})}),
                FeaturesLast(dims.output));
}

// Any element may come from any other.
Label WholeLabel(std::span<const Traced> operands) {
  Label least = kNoLabel, greatest = 0;
  for (const Traced& operand : operands) {
    if (!operand.is_marked()) continue;
    least = std::min(least, LeastLabel(operand.labels.tensor));
    greatest = std::max(greatest, operand.labels.greatest);
  }
  return least < greatest ? least | kApproximateBit : least;
}

Tensors ResultsOfKernel(const Kernel& kernel, Tensors operands, size_t count, Device& device) {
  Tensors results(count);
  Call call{operands, results, device};
  kernel(call);
  return results;
}

}  // namespace

bool Flow::OnlyMoves(const Step& step, std::span<const Traced> operands) {
  const Site site = SiteOf(module_, step.where.place);
  const auto converts = [&](const Traced& operand) {
    return IsInexact(*operand.values.type) && operand.values.type != step.shapes[0]->type;
  };
  if (step.needs != Needs::kOperands || step.shapes.size() != 1 || step.has_dynamic_operand ||
      step.shapes[0]->is_dynamic() || std::ranges::any_of(operands, converts))
    return false;
  if (site.instruction.op() == Op::kScatter)
    return planner_.SetupOf(step.where).function(0)->IsOverwrite();
  return RuleOf(site) == Rule::kMove;
}

const Kernel& Flow::LabelKernel(const Step& step) {
  Kernel& kernel = kernels_[step.where.place];
  if (kernel) return kernel;
  Setup setup = planner_.SetupOf(step.where);
  setup.function = [own = setup.function, op = setup.site.instruction.op()](size_t callee) {
    const bool selects = op == Op::kSelectAndScatter && callee == kSelector;
    return selects ? own(callee) : LeastOfPairs(*own(callee));
  };
  return kernel = KernelOf(setup);
}

Tensors Flow::Inherited(const Step& step, std::span<Traced> operands, const Call& call) {
  const Site site = SiteOf(module_, step.where.place);
  const Op op = site.instruction.op();
  const Rule rule = RuleOf(site);
  const size_t count = call.results.size();
  Tensors labels;
  switch (rule) {
    case Rule::kMove:
    case Rule::kCombine:
      for (size_t i = 0; i < operands.size(); ++i) {
        Tensor& own = operands[i].labels.tensor;
        labels.push_back(Steers(op, rule, operands, i) ? operands[i].values : own);
        if (!operands[i].values.data) own = {};
      }
      return ResultsOfKernel(rule == Rule::kMove ? step.kernel : LabelKernel(step),
                             std::move(labels), count, call.device);
    case Rule::kSort:
      for (const Traced& operand : operands) labels.push_back(operand.values);
      for (const Traced& operand : operands) labels.push_back(operand.labels.tensor);
      labels = ResultsOfKernel(step.kernel, std::move(labels), 2 * count, call.device);
      return {labels.begin() + std::ssize(operands), labels.end()};
    case Rule::kDot:
      return {DotLabels(site.instruction.attributes.dot(), operands[0].labels.tensor,
                        operands[1].labels.tensor, call.results[0].dims)};
    case Rule::kConvolution:
      return {ConvolutionLabels(site.instruction.attributes, operands[0].labels.tensor,
                                operands[1].labels.tensor)};
    case Rule::kWhole: break;
  }
  const Label label = WholeLabel(operands);
  for (const Tensor& result : call.results) labels.push_back(UniformLabels(label, result.dims));
  return labels;
}

}  // namespace xlatool::eval
