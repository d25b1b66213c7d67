// The usual form of `operand_precision`, which both readers give it.

#pragma once

#include <algorithm>

#include "hlo/ir/module.h"
#include "proto/xla/hlo.pb.h"

namespace xlatool {

// A product has a precision for each of its two factors, and a custom call for each operand.
inline void FitPrecisions(const Instruction& instruction, xla::HloInstructionProto& proto) {
  const int count =
      instruction.op() == Op::kCustomCall ? static_cast<int>(instruction.operands.size()) : 2;
  auto& precisions = *proto.mutable_precision_config()->mutable_operand_precision();
  precisions.Truncate(std::min(precisions.size(), count));
  while (precisions.size() < count) precisions.Add(xla::PrecisionConfig::DEFAULT);
}

}  // namespace xlatool
