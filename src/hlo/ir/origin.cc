#include "hlo/ir/origin.h"

#include "hlo/ir/order.h"
#include "message/fields.h"
#include "proto/xla/hlo.pb.h"

namespace xlatool {
namespace {

// The record of the origin among an instruction's attributes, or nothing.
std::string_view OriginRecord(const Instruction& instruction) {
  return FindField(instruction.attributes.wire(),
                   xla::HloInstructionProto::kOriginalValueFieldNumber)
      .record;
}

// The instruction whose origin `taker` inherits, or null.
const Instruction* Giver(const Computation& computation, const Instruction& taker) {
  if (taker.op() != Op::kGetTupleElement) return nullptr;
  const Instruction& tuple = computation.instructions[taker.operands[0]];
  if (tuple.op() != Op::kTuple || !OriginRecord(taker).empty()) return nullptr;
  const auto index = static_cast<uint64_t>(taker.attributes.tuple_index());
  return index < tuple.operands.size() ? &computation.instructions[tuple.operands[index]] : nullptr;
}

}  // namespace

void InheritOrigins(Module& module) {
  for (Computation& computation : module.computations) {
    const auto inherits = [&](const Instruction& taker) {
      const Instruction* giver = Giver(computation, taker);
      return giver && !OriginRecord(*giver).empty();
    };
    if (std::none_of(computation.instructions.begin(), computation.instructions.end(), inherits))
      continue;
    for (const int32_t position : PostOrder(computation)) {
      Instruction& taker = computation.instructions[position];
      if (inherits(taker))
        taker.attributes = module.storage->Share(Attributes::Stored{
            Cat(taker.attributes.wire(), OriginRecord(*Giver(computation, taker))),
            taker.attributes.defect()});
    }
  }
}

}  // namespace xlatool
