// Ops on single elements, and others that need no more than their opcode.
#include "stablehlo/convert/conversions.h"

namespace xlatool::stablehlo::convert {
namespace {

void FillAccuracy(const Fields& accuracy, Proto& proto) {
  const std::string_view mode = kAccuracyModes[accuracy.Choice("mode", kAccuracyModes)];
  if (mode == "HIGHEST") proto.mutable_result_accuracy()->set_mode(xla::ResultAccuracy::HIGHEST);
  if (mode != "TOLERANCE") return;
  xla::ResultAccuracy::Tolerance& tolerance = *proto.mutable_result_accuracy()->mutable_tolerance();
  tolerance.set_atol(accuracy.Real("atol", 0));
  tolerance.set_rtol(accuracy.Real("rtol", 0));
  tolerance.set_ulps(accuracy.Integer("ulps", 0));
}

}  // namespace

void Plain(Step& step) {
  const Attribute* accuracy = step.Find("result_accuracy");
  if (!accuracy) return step.Finish({step.opcode(), nullptr, step.operands()});
  Proto proto;
  FillAccuracy(Fields::Of(accuracy), proto);
  step.Finish(proto);
}

// The predicate of a `select` and the bounds of a `clamp` can be scalars.
void WithScalars(Step& step) {
  Scope& scope = step.scope();
  Nodes operands = step.operands();
  const Shape& values = step.operand_shape(1);
  for (Node& operand : operands) {
    if (scope.shape(operand).rank() == 0 && values.rank() > 0)
      operand = scope.Broadcast(operand, WithElements(values, *scope.shape(operand).type));
  }
  step.Finish({step.opcode(), nullptr, operands});
}

void Compare(Step& step) {
  const ElementType& type = *step.operand_shape(0).type;
  const std::string_view stated =
      step.Find("compare_type") ? kComparisons[step.Choice("compare_type", kComparisons)] : "";
  const bool is_total = type.is_float() && stated == "TOTALORDER";
  Require(stated != "UNSIGNED" || type.category != Category::kSigned,
          "UNSIGNED takes unsigned operands");
  Require(stated != "SIGNED" || type.category != Category::kUnsigned,
          "SIGNED takes signed operands");
  Proto proto;
  proto.set_comparison_direction(
      std::string(kDirections[step.Choice("comparison_direction", kDirections)]));
  proto.set_comparison_type(is_total ? "TOTALORDER" : UsualComparisonType(type));
  step.Finish(proto);
}

// HLO does not drop an imaginary part by itself.
void Convert(Step& step) {
  const Shape& from = step.operand_shape(0);
  if (!from.type->is_complex() || step.result_shape()->shape.type->is_complex()) return Plain(step);
  const Shape real = WithElements(from, PartType(*from.type));
  const Node part = step.scope().Add({Op::kReal, step.scope().Share(real), step.operands()});
  step.Finish({Op::kConvert, nullptr, {part}});
}

void ReducePrecision(Step& step) {
  Proto proto;
  proto.set_exponent_bits(static_cast<int32_t>(step.Integer("exponent_bits")));
  proto.set_mantissa_bits(static_cast<int32_t>(step.Integer("mantissa_bits")));
  step.Finish(proto);
}

}  // namespace xlatool::stablehlo::convert
