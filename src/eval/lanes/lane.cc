#include "eval/lanes/lane.h"

#include "eval/tensor/tensor.h"

namespace xlatool::eval {

Lane LaneOf(const ElementType& type) {
  constexpr int kLongBits = 64;
  const bool is_long = (type.is_complex() ? type.bits / 2 : type.bits) == kLongBits;
  switch (type.category) {
    case Category::kFloat: return is_long ? Lane::kF64 : Lane::kF32;
    case Category::kComplex: return is_long ? Lane::kC128 : Lane::kC64;
    case Category::kSigned: return is_long ? Lane::kS64 : Lane::kS32;
    default: return is_long ? Lane::kU64 : Lane::kU32;
  }
}

const ElementType& WideType(const ElementType& type) {
  if (!IsNarrow(type)) return type;
  if (type.is_float()) return Types().f32;
  return type.category == Category::kSigned ? Types().s32 : Types().u32;
}

}  // namespace xlatool::eval
