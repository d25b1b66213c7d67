// `memory` on an out-of-memory report.

#pragma once

#include <string>

#include "memory/oom_report.h"
#include "report/report.h"

namespace xlatool {

// "needed 18.28 GiB of HBM and had 15.48 GiB"
std::string ShortfallText(const Failure& failure);

// For each report: what was needed and what there was, what that means, what each buffer wastes,
// and the next step.
void ExplainReports(const std::string& path, const OomLog& log, Report& report);

}  // namespace xlatool
