// What the out-of-memory errors of a log say, and how their buffers could be made smaller.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "memory/oom_report.h"
#include "shape/padding.h"

namespace xlatool {

struct OutOfMemoryAnswer {
  struct Remedy {
    std::string change;
    int64_t bytes, saved_bytes;
  };
  struct Buffer {
    ReportedBuffer reported;
    Padding padding;
    bool is_tile_assumed;  // The report does not state the tile.
    std::vector<Remedy> remedies;
  };
  struct Error {
    Failure failure;
    int64_t occurrences;
    std::string next_step;
    std::vector<Buffer> buffers;
    int64_t buffer_bytes = 0, padding_bytes = 0;  // The sums over the buffers.
  };

  std::vector<Error> errors;             // In the order of the log.
  std::vector<Failure> logged_warnings;  // The last of each kind, before the errors or after.
  std::vector<std::string> warnings;     // What could not be read.
};

OutOfMemoryAnswer ExplainOutOfMemory(const std::string& path, const OomLog& log);

// Returns a phrase such as "needed 18.28 GiB of HBM and had 15.48 GiB".
std::string ShortfallText(const Failure& failure);

}  // namespace xlatool
