#include "answers/faulty_pass.h"

#include "literal/stats.h"

namespace xlatool {
namespace {

// PassOf puts its words in parentheses if a stage's name does not say which pass led to it.
bool IsKnownPass(std::string_view pass) { return !pass.starts_with("("); }

// Returns the pass that led to a stage. A pass can run a pipeline of its own, whose first stage
// does not name it. The next stage of the outer pipeline then does.
std::string PassThatLedTo(const std::vector<Stage>& stages, size_t stage) {
  std::string pass = PassOf(stages[stage].name);
  const std::string_view outer = PipelineOf(stages[stage - 1].name);
  if (IsKnownPass(pass) || outer.empty()) return pass;
  for (const Stage& later : std::span(stages).subspan(stage)) {
    if (PipelineOf(later.name) != outer) continue;
    const std::string running = PassOf(later.name);
    return IsKnownPass(running) ? running : pass;
  }
  return pass;
}

// A stage that could not be run is a failure, since it may hold the very fault that is sought. It
// is only skipped if xlatool does not support it and several others ran, or if it comes after the
// first good stage and a bad one was found anyway.
void AddSkippedStageGaps(const Program& program, const Bisection& found, std::vector<Gap>& gaps) {
  for (const auto& [stage, cause] : found.skipped) {
    const bool is_excused = absl::IsUnimplemented(cause) && found.runs > 1;
    const bool has_answer = found.first_bad && stage > *found.first_good;
    gaps.push_back({is_excused || has_answer ? Gap::Kind::kSkipped : Gap::Kind::kFailed,
                    Cat(program.stages[stage].name, " of ", program.Title())});
  }
}

absl::StatusOr<std::vector<std::string>> WhatCouldHideAFault(const Bisection& found) {
  std::vector<std::string> with_nans, noisy, notes;
  for (const Part& result : found.results) {
    ASSIGN_OR_RETURN(const Stats stats, ComputeStats(result.value));
    if (stats.nans.count > 0) with_nans.push_back(result.name);
  }
  for (const size_t array : found.noisy_results) noisy.push_back(found.results[array].name);
  for (const auto& [cause, names] : {std::pair("NaNs", with_nans), {"rounding", noisy}}) {
    if (names.empty()) continue;
    notes.push_back(Cat(cause, " could hide a fault in ", names.size(), " of ",
                        found.results.size(), " results: ", FirstFew(names)));
  }
  const auto name_of = [&](size_t array) { return found.results[array].name; };
  std::vector<std::string> matched(found.matched_results.size());
  std::ranges::transform(found.matched_results, matched.begin(), name_of);
  if (!matched.empty())
    notes.push_back(Cat("no stage says which device holds which part of ", FirstFew(matched),
                        ", so the parts were matched by their values\n",
                        "a dump with --xla_dump_hlo_as_proto says it"));
  return notes;
}

}  // namespace

BlamedPasses BlamePasses(const Program& program, size_t last_good, size_t first_bad) {
  BlamedPasses blamed;
  for (size_t stage = last_good + 1; stage <= first_bad; ++stage)
    blamed.suspects.push_back(PassThatLedTo(program.stages, stage));
  blamed.is_one_known_pass = blamed.suspects.size() == 1 && IsKnownPass(blamed.suspects[0]) &&
                             program.stages[first_bad].phase() == Phase::kPass;
  return blamed;
}

absl::StatusOr<FaultyPassSearch> FindFaultyPass(const Program& program,
                                                const BisectOptions& options,
                                                const FrameChoice& frame) {
  FaultyPassSearch search;
  ASSIGN_OR_RETURN(search.bisection, In(program.Title(), Bisect(program, options)));
  const Bisection& found = search.bisection;
  if (found.runs + found.repeats < 2 && !found.record) {
    const auto& [stage, cause] = found.skipped.front();
    return Error(program.Title(), ": ", found.first_good ? "only one" : "none", " of its ",
                 program.stages.size(), " stages can be run\n", program.stages[stage].name, ": ",
                 MessageOf(cause));
  }
  if (found.first_bad) {
    search.blamed = BlamePasses(program, *found.last_good, *found.first_bad);
    ASSIGN_OR_RETURN(const Document before, OpenStage(program.stages[*found.last_good]));
    ASSIGN_OR_RETURN(const Document after, OpenStage(program.stages[*found.first_bad]));
    ASSIGN_OR_RETURN(search.diff, DiffPrograms(**OnlyModule(before), **OnlyModule(after), frame));
  } else if (options.recorded && !found.record) {
    search.gaps.push_back({Gap::Kind::kSkipped, "the recorded result, which has other sizes"});
  }
  AddSkippedStageGaps(program, found, search.gaps);
  if (!found.f64_error.ok()) search.warnings.push_back(FixedToleranceText(found.f64_error));
  if (!search.has_fault()) {
    ASSIGN_OR_RETURN(search.notes, WhatCouldHideAFault(found));
  }
  return search;
}

}  // namespace xlatool
