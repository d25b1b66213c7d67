// Live bytes over the schedule.

#pragma once

#include <string>

#include "memory/profile.h"
#include "report/report.h"

namespace xlatool {

void PrintChart(const SpaceProfile& profile, Report& report);

std::string ChartSvg(const SpaceProfile& profile, const std::string& title,
                     const std::string& peak_label);

}  // namespace xlatool
