// Attribute values between their text and an HloInstructionProto, by their row in the table.
// Callees, control predecessors and literals are not in the proto, and are left to the caller.

#pragma once

#include <span>
#include <string>

#include "core/scanner.h"
#include "hlo/ir/module.h"
#include "hlo/ir/opcodes.h"
#include "proto/xla/hlo.pb.h"

namespace xlatool {

// An instruction where it stands, for the attributes whose text depends on that.
struct Site {
  const Module& module;
  const Computation& computation;
  const Instruction& instruction;

  const Shape& operand_shape(size_t i) const {
    return computation.instructions[instruction.operands[i]].shape->shape;
  }
};

// Parses the instruction's attributes into `proto`, in the form that XLA gives them on loading.
absl::Status LoadAttributes(const Site& site, xla::HloInstructionProto& proto);

// Appends `, name=value`, unless XLA leaves the attribute out.
void AppendAttribute(std::string& out, const Attribute& attribute, const Site& site,
                     const xla::HloInstructionProto& proto, bool with_metadata);

// Reads the value, which comes next.
void ReadAttribute(Scanner& in, const Attribute& attribute, xla::HloInstructionProto& proto);

// Stores the defaults that XLA's parser stores, for what the text did not give.
void FillDefaults(const Opcode& opcode, std::span<const Attribute* const> given, const Site& site,
                  xla::HloInstructionProto& proto);

// The names of the fields in the instruction's attributes that its text does not show.
std::vector<std::string> UnprintedFields(const Instruction& instruction, const Opcode& opcode,
                                         const xla::HloInstructionProto& proto);

}  // namespace xlatool
