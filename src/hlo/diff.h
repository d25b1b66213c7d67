#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "hlo/module.h"

namespace xlatool {

struct ProgramChange {
  // "added", "removed", "modified" or "rewired" for an instruction; else "header", "computation",
  // "root", "schedule" or "structure".
  std::string_view kind;
  std::string computation, name;  // In the second module, if the instruction is there.
  std::string source;
  std::string a, b;  // Empty on the side that lacks it.
};

struct ProgramDiff {
  std::vector<ProgramChange> changes;  // Empty exactly if the fingerprints are equal.
  std::map<std::string, int64_t> opcode_deltas;
};

absl::StatusOr<ProgramDiff> DiffPrograms(const Module& a, const Module& b);

}  // namespace xlatool
