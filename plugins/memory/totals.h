// What is allocated, which is all that XLA's reports tell without their module.

#pragma once

#include <string>

#include "memory/usage_report.h"
#include "report/report.h"

namespace xlatool {

std::string TotalsText(const MemoryTotals& totals);
void AddTotalsJson(const MemoryTotals& totals, Json& row);

absl::Status ExplainAssignment(const Bytes& text, Report& report);
absl::Status ExplainUsageText(const Bytes& text, Report& report);
absl::Status ExplainUsageProto(const Bytes& wire, Report& report);

}  // namespace xlatool
