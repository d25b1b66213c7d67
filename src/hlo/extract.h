#pragma once

#include <cstdint>
#include <string_view>

#include "hlo/module.h"

namespace xlatool {

// A module whose entry computes the instruction `name` from its operands, to `depth` steps away.
// What lies beyond becomes parameters. Callees and the stack frames in use come along.
absl::StatusOr<Module> Extract(const Module& module, std::string_view name, int64_t depth);

// Replaces all names by numbered ones, and drops metadata, origins and stack frames.
// Returns whether backend configs, frontend attributes or custom-call targets remain.
absl::StatusOr<bool> Anonymize(Module& module);

}  // namespace xlatool
