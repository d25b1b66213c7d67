// Runs the rules on programs, dumps and profiles, and ranks what they find.

#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "check/rule.h"
#include "dump/contents.h"

namespace xlatool {

struct CheckOptions {
  std::string module;  // A pattern or an id. Empty stands for all.
  FrameChoice frame;
  ChipChoice chips;
  std::vector<Ignored> ignored;
  Budget budget;
  bool wants_figures = false;  // Whether to measure them even without a budget.
  // If it is set, it gets each program that the rules have seen, so that none is read twice.
  std::function<void(const Subject&)> on_program;

  // Reads "RULE" or "RULE:SOURCE".
  absl::Status Ignore(std::string_view text);
};

struct CheckAnswer {
  std::vector<Finding> findings;       // The dearest is first.
  std::vector<std::string> programs;   // The names of those that were looked at, each once.
  std::set<std::string_view> rules;    // Those that looked at something.
  std::vector<std::string> unchecked;  // Each names a rule, and why it could not look.
  std::vector<ProgramFigures> figures;
  std::vector<std::string> warnings;
  std::vector<Gap> failures;
};

absl::StatusOr<CheckAnswer> Check(const std::vector<Contents>& inputs, const CheckOptions& options);

// Returns the figures of a saved baseline, or else of the programs at that path.
absl::StatusOr<std::vector<ProgramFigures>> BaselineAt(const std::string& path,
                                                       const CheckOptions& options);

// Returns what the rules about memory find. Here an array is also large if it is 1% of the peak.
std::vector<Finding> AdviceOn(const MemoryAnswer& memory);

}  // namespace xlatool
