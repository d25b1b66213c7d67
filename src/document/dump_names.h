#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace xlatool {

enum class DumpRole : uint8_t { kOther, kProto, kText, kAssignment, kSnapshot, kOptions };

// `[MICROSECONDS.]module_NNNN.MODULE.SUFFIX`, where MODULE can hold dots or be missing.
struct DumpFileName {
  std::optional<int64_t> id;
  std::string module, stage;
  DumpRole role = DumpRole::kOther;
};

// Nothing for a file that holds no part of a program.
std::optional<DumpFileName> ParseDumpFileName(std::string_view name);

}  // namespace xlatool
