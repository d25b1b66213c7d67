// MLIR's bytecode to a Tree: portable artifacts of any version, and the plain bytecode of today's.

#pragma once

#include <string_view>

#include "stablehlo/tree/tree.h"

namespace xlatool::stablehlo {

inline constexpr std::string_view kBytecodeMagic = "ML\xefR";

// Reads the tree's content.
absl::Status ReadBytecode(Tree& tree);

}  // namespace xlatool::stablehlo
