// Describes the lower bounds on a step's time, for the commands that give them.

#pragma once

#include "answers/step_time.h"
#include "report/description.h"

namespace xlatool {

// Adds the fields and the sentences about the collectives' time, the bound and the best MFU.
void DescribeStepTime(const StepTime& time, const Chip& chip, Description& out);

// Adds the columns of a collective's least time. `title` must outlive the row.
void AddNetworkTime(const NetworkTime& time, std::string_view title, Record& row);

}  // namespace xlatool
