// From an instruction back to the text that it was parsed from.

#pragma once

#include <cstdint>
#include <optional>

#include "hlo/rules/rules.h"

namespace xlatool {

// Where that part of the instruction is in Module::text. An attribute that the text leaves out is
// at the opcode. Nothing if the instruction has no text.
std::optional<uint64_t> TextOffsetOf(const Module& module, const Instruction& instruction,
                                     const Focus& focus);

}  // namespace xlatool
