// How `diff` shows the changes in memory, cost and time.

#pragma once

#include "answers/comparison.h"
#include "report/description.h"

namespace xlatool {

// The description has the members "memory", "cost" and "traffic".
Description DescribeFigureDeltas(const FigureDeltas& figures);
Description DescribeTimeChange(const TimeChange& change);

}  // namespace xlatool
