#pragma once

#include <optional>

#include "hlo/text/attributes.h"

namespace xlatool {

// The result shape of an instruction whose text leaves it out. Like XLA's parser this takes most
// operands on trust, but it fails where it would have to guess.
absl::StatusOr<Shape> InferShape(const Opcode& opcode, const Site& site,
                                 const xla::HloInstructionProto& proto);

// For the few opcodes whose result XLA derives even where text states it.
std::optional<Shape> DictatedShape(const Site& site);

}  // namespace xlatool
