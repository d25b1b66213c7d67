// `run --trace nan`.

#pragma once

#include <vector>

#include "replay.h"

namespace xlatool {

// Goes through the runs in order, and explains the first bad one.
absl::Status ReportFirstNan(const Arguments& args, const std::vector<RecordedRun>& runs,
                            Report& report);

}  // namespace xlatool
