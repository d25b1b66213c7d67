// What is allocated, which is all that XLA's reports tell without their module.

#pragma once

#include <string>

#include "memory/usage_report.h"
#include "report/report.h"

namespace xlatool {

std::string TotalsText(const MemoryTotals& totals);
void AddTotalsJson(const MemoryTotals& totals, Json& row);

void ExplainAssignment(const std::string& path, const Assignment& assignment, Report& report);
void ExplainUsage(const std::string& path, const UsageReport& usage, Report& report);

}  // namespace xlatool
