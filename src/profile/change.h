// What got slower between two profiles, by source line.

#pragma once

#include <string>
#include <vector>

#include "profile/times.h"

namespace xlatool {

struct TimeChange {
  struct Row {
    std::string label;        // For people: the line with a short path, or what stands in for one.
    std::string source;       // "file:line" in the second profile, else in the first. Can be empty.
    int64_t former_line = 0;  // Set if an edit has moved the line.
    double a_ps = 0, b_ps = 0;
  };

  std::vector<Row> rows;  // The largest change first.
  double a_ps = 0, b_ps = 0;
  std::vector<std::string> notes;
};

// A program's times in `b` are scaled to the number of its runs in `a`.
TimeChange CompareTimes(const ProfileTimes& a, const ProfileTimes& b);

}  // namespace xlatool
