// `memory` on an out-of-memory report.

#pragma once

#include <string>

#include "memory/oom_report.h"
#include "report/report.h"

namespace xlatool {

// For each buffer: its source, what is padded, and what would save how much.
void ExplainReport(const OomReport& pasted, Report& report);

}  // namespace xlatool
