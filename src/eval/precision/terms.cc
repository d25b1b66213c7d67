#include "eval/precision/terms.h"

#include <algorithm>
#include <cmath>

#include "eval/kernels/dot.h"
#include "eval/kernels/reduce.h"
#include "eval/lanes/map.h"
#include "eval/precision/errors.h"
#include "eval/tensor/literals.h"
#include "eval/tensor/views.h"

namespace xlatool::eval {
namespace {

// A large array is never held whole in f64.
Tensor SumOfMagnitudes(const Tensor& array, const Index& dims) {
  const ElementType& f64 = Types().f64;
  if (array.count() < kSlabElements)
    return ReduceFreely(Op::kAdd, Converted(Magnitudes(array), f64), Scalar(f64, 0), dims);
  LaneProgram magnitude;
  const LaneProgram::Value wide =
      magnitude.Add({Op::kConvert}, {magnitude.AddInput(*array.type)}, f64);
  magnitude.SetOutputs({magnitude.Add({Op::kAbs}, {wide}, f64)});
  return ReduceProduced(Op::kAdd, magnitude, {&array, 1}, array.dims, Scalar(f64, 0), dims);
}

// Adds up a factor's magnitudes along the dimensions that it alone has, which keep the size 1.
Tensor WithFreeDimsSummed(const Tensor& factor, const Index& paired) {
  const Index free = OtherDims(factor.rank(), paired);
  Index sizes = factor.dims;
  for (const int64_t dim : free) sizes[dim] = 1;
  return Reshaped(SumOfMagnitudes(factor, free), sizes);
}

// The sum of all terms of a dot needs no product of matrices. The norm is least if it is spread
// evenly over the results.
double LeastSizeOfDotTerms(const Site& site, const Tensor& lhs, const Tensor& rhs) {
  const DotDims dims = site.instruction.attributes.dot();
  const Tensor by_batch = Dot(
      WithFreeDimsSummed(lhs, Chained({dims.lhs_batch, dims.lhs_contracting})),
      WithFreeDimsSummed(rhs, Chained({dims.rhs_batch, dims.rhs_contracting})), dims, Types().f64);
  const double sum = *SumOfMagnitudes(by_batch, Sequence(0, by_batch.rank())).As<double>();
  return sum / std::sqrt(Product(site.instruction.shape->shape.dims));
}

}  // namespace

Tensor Magnitudes(Tensor array) {
  if (!array.type->is_float()) return array;
  Tensors operands(1);
  operands[0] = std::move(array);  // A list in braces would copy it, and so prevent its reuse.
  return Apply(Op::kAbs, std::move(operands));
}

double Norm(const Tensor& array) { return std::sqrt(DiscrepancyOf(array, array).squared_size); }

double SizeOfTerms(WideSteps& wide_steps, const Site& site, const Step& step, Tensors operands,
                   Device& device, double enough) {
  if (step.needs != Needs::kOperands) return 0;
  if (site.instruction.op() == Op::kDot && std::isfinite(enough) && operands[0].type->is_float() &&
      operands[1].type->is_float()) {
    const double least = LeastSizeOfDotTerms(site, operands[0], operands[1]);
    if (least > enough && std::isfinite(least)) return least;
  }
  // Nothing cancels in a sum of magnitudes, so f32 will do for a product. Converting first means
  // that a large factor's magnitudes are never held in f64.
  for (Tensor& operand : operands) {
    if (site.instruction.op() == Op::kDot && operand.type == &Types().f64 && !runs_plainly)
      operand = InF32(operand).value_or(operand);
    operand = Magnitudes(std::move(operand));
  }
  return Norm(wide_steps.ComputeCoarsely(step, std::move(operands), device)[0]);
}

}  // namespace xlatool::eval
