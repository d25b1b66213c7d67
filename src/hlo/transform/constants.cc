#include "hlo/transform/constants.h"

#include "hlo/ir/uses.h"
#include "literal/element_text.h"
#include "literal/proto.h"
#include "shape/size.h"

namespace xlatool {
namespace {

bool IsArrayConstant(const Instruction& instruction) {
  int64_t elements = 0;
  ForEachLeaf(instruction.shape->shape, [&](const Shape& leaf, const Index&) {
    if (leaf.is_array() && !leaf.is_unbounded())
      elements += std::min<int64_t>(Product(leaf.dims), 2);
  });
  return instruction.op() == Op::kConstant && elements > 1;
}

}  // namespace

ConstantCounts CountConstants(const Module& module) {
  ConstantCounts counts;
  ForEachPlace(module, [&](Place, const Instruction& instruction) {
    if (instruction.op() == Op::kConstant && !instruction.literal.empty())
      ++(IsArrayConstant(instruction) ? counts.arrays : counts.scalars);
  });
  return counts;
}

absl::StatusOr<Literal> PlainArray(const Shape& shape) {
  std::string element(shape.type->bytes(), '\0');
  if (shape.type->is_float()) ParseElement(*shape.type, "1", element.data());
  ASSIGN_OR_RETURN(const uint64_t size, DataBytes(shape));
  return MakeArray(shape, Repeat(element, size));
}

absl::Status ReplaceArrayConstants(Module& module) {
  for (Computation& computation : module.computations) {
    for (Instruction& instruction : computation.instructions) {
      if (!IsArrayConstant(instruction)) continue;
      ASSIGN_OR_RETURN(const Literal value, BuildLiteral(instruction.shape->shape, PlainArray));
      ASSIGN_OR_RETURN(instruction.literal, EncodeLiteralProto(value));
    }
  }
  return absl::OkStatus();
}

}  // namespace xlatool
