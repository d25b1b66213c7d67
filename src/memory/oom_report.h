// The out-of-memory errors in a log, from a TPU, a GPU or a CPU.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/source.h"
#include "memory/oom_buffer.h"
#include "memory/oom_forms.h"

namespace xlatool {

// One failure, however often the log tells of it.
struct OomReport {
  Failure failure;                      // Without a headline, its kind is kUnstated.
  std::vector<ReportedBuffer> buffers;  // In the report's order.
  int64_t line = 0;                     // Where it first starts, for their order.
  int64_t occurrences = 1;
};

struct OomLog {
  // In the order of the log. A warning is among them only if nothing failed.
  std::vector<OomReport> reports;
  std::vector<OomReport> warnings;  // Those beside a failure.
  bool has_more = false;            // There were too many distinct ones to keep.
  bool has_module = false;          // The log also prints HLO.
  // Details were left out, as the lines of several processes could not be told apart.
  bool is_tangled = false;

  bool has_list() const;
};

absl::StatusOr<OomLog> ReadOomLog(const Bytes& text);

}  // namespace xlatool
