#pragma once

#include <string>
#include <vector>

#include "document/dump.h"
#include "report/report.h"

namespace xlatool {

// One row for each program, largest first, and a note on each that was compiled again.
void SummarizeDump(const std::string& folder, const std::vector<DumpProgram>& programs,
                   Report& report);

}  // namespace xlatool
