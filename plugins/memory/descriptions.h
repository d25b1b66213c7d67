// How `memory` describes each kind of answer.

#pragma once

#include <string>
#include <vector>

#include "answers/memory_input.h"
#include "report/report.h"

namespace xlatool {

// `style` gives the chart's width, and whether all details of a finding are shown.
Description DescribeMemory(const MemoryAnswer& answer, const Grouping& grouping,
                           const Report::Style& style);
Description DescribeAdvice(const MemoryAnswer& answer, const Report::Style& style);
Description DescribeAllocations(const AllocationsAnswer& answer);
// Describes one of the errors of a log. If `with_warnings` is set, people get the warnings with it.
Description DescribeOutOfMemory(const OutOfMemoryAnswer& answer, size_t error, bool with_warnings);

std::string MemoryHeading(const MemoryAnswer& answer);
// Returns "peak 1.00 MiB at fusion.3 (model.py:12)".
std::string PeakText(const SpaceAnswer& space);

}  // namespace xlatool
