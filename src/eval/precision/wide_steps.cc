#include "eval/precision/wide_steps.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "core/simd.h"
#include "eval/kernels/dot.h"
#include "eval/kernels/reduce.h"
#include "eval/lanes/map.h"
#include "eval/lanes/runner.h"
#include "eval/plan/dispatch.h"
#include "eval/precision/rounding.h"
#include "eval/tensor/copy.h"
#include "eval/tensor/literals.h"
#include "eval/tensor/tasks.h"
#include "eval/tensor/views.h"
#include "hlo/transform/widen.h"

namespace xlatool::eval {
namespace {

// A chain takes each value once, however often its instruction names it. The operands are widened
// block by block.
Kernel ElementwiseKernel(const Instruction& instruction, const Elementwise& what) {
  Positions distinct;
  std::vector<size_t> places;
  for (const int32_t operand : instruction.operands) {
    places.push_back(std::ranges::find(distinct, operand) - distinct.begin());
    if (places.back() == distinct.size()) distinct.push_back(operand);
  }
  return KernelFrom([what, places, &type = Widest(*instruction.shape->shape.type)](Operands in) {
    LaneProgram program;
    LaneProgram::Values widened, operands;
    for (const Tensor& operand : in) {
      const LaneProgram::Value input = program.AddInput(*operand.type);
      widened.push_back(program.Add({Op::kConvert}, {input}, Widest(*operand.type)));
    }
    for (const size_t place : places) operands.push_back(widened[place]);
    program.SetOutputs({program.Add(what, operands, type)});
    Tensor result;
    Map(program, in, {&result, 1});
    return result;
  });
}

// Returns a kernel that widens its operand slab by slab, or none unless this is a large sum,
// maximum or the like of floats.
Kernel LargeReductionKernel(const Setup& setup) {
  if (setup.site.instruction.op() != Op::kReduce || runs_plainly) return nullptr;
  const Shape& shape = setup.site.operand_shape(0);
  const std::optional<Op> op = setup.function(0)->AsCommutativeOperation();
  if (!op || shape.type != &Types().f64 || Product(shape.dims) < kSlabElements) return nullptr;
  return KernelFrom([op = *op, dims = setup.attributes().dimensions()](Operands in) {
    const ElementType& f64 = Types().f64;
    const Tensor initial = Converted(in[1], f64);
    if (in[0].type == &f64 || in[0].count() == 0)
      return ReduceFreely(op, Converted(in[0], f64), initial, dims);
    LaneProgram widen;
    widen.SetOutputs({widen.Add({Op::kConvert}, {widen.AddInput(*in[0].type)}, f64)});
    return ReduceProduced(op, widen, in.first(1), in[0].dims, initial, dims);
  });
}

// Returns a kernel that rounds the wide operand to `type`, and then runs the original step.
Kernel OnRoundedOperand(const Step& step, const ElementType& type) {
  return [&step, &type](Call& call) {
    call.operands[0] = Converted(std::move(call.operands[0]), type);
    step.Compute(call);
  };
}

// Whether the result only has elements of the first operand, which therefore need not be widened.
bool OnlyMoves(Op op) {
  return op == Op::kSlice || op == Op::kDynamicSlice || op == Op::kGather || op == Op::kReshape ||
         op == Op::kTranspose || op == Op::kBroadcast;
}

Tensor SumInGroups(const Tensor& terms, const Tensor& initial, const Index& dims) {
  constexpr int64_t kGroup = 32;
  const LaneProgram add = BinaryProgram(Op::kAdd, *terms.type);
  const Index kept = OtherDims(terms.rank(), dims), sizes = Picked(terms.dims, kept);
  const int64_t count = Product(sizes);
  Tensor rows = Reshaped(Transposed(terms, Chained({kept, OtherDims(terms.rank(), kept)})),
                         {count, Product(Picked(terms.dims, dims))});
  while (rows.dims[1] > kGroup) {
    const int64_t groups = CeilDiv(rows.dims[1], kGroup);
    const Tensor grouped =
        Reshaped(Resized(rows, {count, groups * kGroup}), {count, groups, kGroup});
    rows = ReduceInOrder(add, {grouped}, {Scalar(*terms.type, 0)}, {2})[0];
  }
  return Reshaped(ReduceInOrder(add, {rows}, {initial}, {1})[0], sizes);
}

// Returns whether all are in the range that InF32 asks for.
template <class T>
bool NarrowToFloats(const void* lanes, int64_t count, float* floats) {
  return VectorizedWidely([=, values = static_cast<const T*>(lanes)]() XLATOOL_INLINE {
    constexpr T kLeast = 0x1p-60, kMost = 0x1p50;
    int outside = 0;
#pragma omp simd reduction(| : outside)
    for (int64_t i = 0; i < count; ++i) {
      const T value = values[i], size = std::abs(value);
      floats[i] = static_cast<float>(value);
      outside |= !((size == 0) | ((size >= kLeast) & (size <= kMost)));
    }
    return outside == 0;
  });
}

}  // namespace

std::optional<Tensor> InF32(const Tensor& array) {
  if (!array.type->is_float()) return std::nullopt;
  // A transposed view is read in the order of its memory, and stays transposed.
  const Index order = SlowestFirst(array, Sequence(0, array.rank()));
  const Tensor source = Transposed(array, order);
  const bool is_f32 = array.type == &Types().f32;
  const Tensor floats = is_f32 ? source : Uninitialized(Types().f32, source.dims);
  const Walker reader(source);
  const auto narrow = array.type == &Types().f64 ? NarrowToFloats<double> : NarrowToFloats<float>;
  std::atomic<bool> fits = true;
  ForEachRange(array.count(), kTaskElements, [&](int64_t begin, int64_t size) {
    double room[kBlockLanes];
    float unused[kBlockLanes];
    for (int64_t first = begin; first < begin + size; first += kBlockLanes) {
      const int64_t count = std::min(kBlockLanes, begin + size - first);
      const void* const lanes = ReadLanes(reader, *array.type, first, count, room);
      if (!narrow(lanes, count, is_f32 ? unused : floats.As<float>() + first)) fits = false;
    }
  });
  return fits ? std::optional(Placed(floats, order)) : std::nullopt;
}

std::optional<Elementwise> WideElementwise(const Site& site) {
  std::optional<Elementwise> what = ElementwiseOf(site);
  if (what && what->op == Op::kReducePrecision) what->op = Op::kCopy;
  return what;
}

WideSteps::WideSteps(const Interpreter& interpreter)
    : module_(interpreter.module()),
      wide_module_(ValueOrThrow(Widen(module_))),
      planner_(wide_module_, {interpreter.launch().devices, {}, interpreter.max_iterations()}) {}

Kernel WideSteps::KernelFor(const Step& step) {
  const Site site = SiteOf(module_, step.where.place);
  if (DependsOnBits(site)) return OnRoundedOperand(step, *site.operand_shape(0).type);
  if (const std::optional<Elementwise> what = WideElementwise(site))
    return ElementwiseKernel(site.instruction, *what);
  const Setup setup = planner_.SetupOf(step.where);
  if (Kernel kernel = LargeReductionKernel(setup)) return kernel;
  Kernel kernel = KernelOf(setup);
  if (OnlyMoves(site.instruction.op())) return kernel;
  return [kernel](Call& call) {
    for (Tensor& operand : call.operands) {
      if (operand.type != &Widest(*operand.type)) operand = Widened(operand);
    }
    kernel(call);
  };
}

Tensors WideSteps::Compute(const Step& step, Tensors operands, Device& device) {
  const Op op = module_.At(step.where.place).op();
  if ((op == Op::kConvert || op == Op::kReducePrecision) && operands[0].type->is_float() &&
      step.shapes[0]->type->is_float() && !step.has_dynamic_operand)
    return operands;
  const auto [entry, is_new] = steps_.try_emplace(&step);
  Step& wide_step = entry->second;
  if (is_new) {
    wide_step.kernel = KernelFor(step);
    wide_step.has_dynamic_operand = step.has_dynamic_operand;
    for (const Shape* shape : step.shapes)
      wide_step.shapes.push_back(&shapes_.emplace_back(Widest(*shape)));
  }
  Tensors results(step.results.size());
  Call call{operands, results, device};
  if (OnlyMoves(op) && !step.has_dynamic_operand) {
    wide_step.kernel(call);
  } else {
    wide_step.Compute(call);
  }
  return results;
}

Tensors WideSteps::ComputeCoarsely(const Step& step, Tensors operands, Device& device) {
  const Instruction& instruction = module_.At(step.where.place);
  const Op op = instruction.op();
  const bool may_use_f32 =
      !step.has_dynamic_operand && !runs_plainly && step.shapes[0]->type->is_float();
  if (may_use_f32 && op == Op::kDot) {
    const std::optional<Tensor> lhs = InF32(operands[0]), rhs = lhs ? InF32(operands[1]) : lhs;
    if (rhs) return {Dot(*lhs, *rhs, instruction.attributes.dot(), Types().f32)};
  }
  // The residuals that a scan stacks are most of a training step's memory.
  if (may_use_f32 && op == Op::kDynamicUpdateSlice && operands[0].type != &Types().f64) {
    if (std::optional<Tensor> update = InF32(operands[1])) {
      operands[0] = Converted(std::move(operands[0]), Types().f32);
      operands[1] = *std::move(update);
      Tensors results(1);
      Call call{operands, results, device};
      step.kernel(call);
      return results;
    }
  }
  return Compute(step, std::move(operands), device);
}

std::optional<Tensor> ComputeAsTyped(const Site& site, const Step& step, Call& call) {
  const Shape& shape = site.instruction.shape->shape;
  const Op op = site.instruction.op();
  const auto is_narrow = [](const Tensor& array) { return IsNarrow(*array.type); };
  if ((op == Op::kDot || op == Op::kConvolution) && shape.type->is_float() &&
      IsNarrow(*shape.type) && std::ranges::all_of(call.operands, is_narrow) &&
      !step.has_dynamic_operand) {
    step.kernel(call);
    return std::exchange(call.results[0], Converted(call.results[0], *shape.type));
  }
  const bool is_narrow_sum = op == Op::kReduce && shape.type->is_float() && IsNarrow(*shape.type) &&
                             !step.has_dynamic_operand && AddsUp(site) &&
                             site.callee(0).result_shape().type == shape.type &&
                             call.operands[0].type == shape.type;
  if (is_narrow_sum) {
    call.results[0] =
        SumInGroups(call.operands[0], call.operands[1], site.instruction.attributes.dimensions());
  } else {
    step.Compute(call);
  }
  return std::nullopt;
}

}  // namespace xlatool::eval
