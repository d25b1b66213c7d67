// `xlatool bisect`.
#include <algorithm>

#include "answers/faulty_pass.h"
#include "cli/comparing.h"
#include "cli/program_changes.h"
#include "cli/programs.h"
#include "io/file.h"
#include "replay.h"
#include "report/units.h"
#include "shape/text.h"

namespace xlatool {
namespace {

using RecordOutcome = RecordComparison::Outcome;

Json RecordOutcomeJson(std::optional<RecordOutcome> outcome) {
  if (!outcome) return {};
  switch (*outcome) {
    case RecordOutcome::kAgrees: return "agrees";
    case RecordOutcome::kAgreesIfFlushed: return "agrees-if-flushed";
    case RecordOutcome::kAgreesInTf32:
    case RecordOutcome::kAgreesInBf16: return "agrees-if-coarse";
    default: return "differs";
  }
}

// Says which pass is to blame or, if only the recorded result differs, where the fault lies.
void AddWhereFaultLies(const Program& program, const FaultyPassSearch& search,
                       Description& description) {
  const Bisection& found = search.bisection;
  const std::string& last_good = program.stages[*found.last_good].name;
  if (found.record == RecordOutcome::kDiffers) {
    const bool is_last = *found.last_good + 1 == program.stages.size();
    description.Say(
        Cat("The recorded result differs from that of the stages that ran. The fault lies after ",
            is_last ? "the last pass: in the generated code, a library or the runtime" : last_good,
            "."),
        Tone::kHeading);
  }
  if (!found.first_bad) return;
  const std::vector<std::string>& suspects = search.blamed.suspects;
  const char* const harm = found.defect.empty() ? "changes the result" : "breaks the program";
  std::string heading = Cat("Between two stages, the compiler ", harm, ".");
  if (suspects.size() > 1)
    heading = Cat("One of ", suspects.size(), " passes ", harm, ": ", FirstFew(suspects), ".");
  if (search.blamed.is_one_known_pass) heading = Cat("The pass ", suspects[0], " ", harm, ".");
  description.Say(heading, Tone::kHeading)
      .Show(Cat("  good  ", last_good))
      .Show(Cat("  bad   ", program.stages[*found.first_bad].name));
  if (!found.defect.empty()) description.Say(Cat("  ", found.defect));
  if (program.stages.size() == 2)
    description.Say("A dump with --xla_dump_hlo_pass_re=.* in XLA_FLAGS would name the pass.");
}

std::string WorstElementText(const ArrayComparison& comparison) {
  const std::optional<ArrayComparison::Worst>& worst =
      comparison.first_non_finite ? comparison.first_non_finite : comparison.absolute;
  if (!worst) return "";
  return Cat(worst->a, ", not ", worst->b,
             worst->index.empty() ? "" : Cat(", at ", IndexText(worst->index)));
}

void AddDeviations(const Bisection& found, Description& description) {
  constexpr size_t kMostResults = 5;
  Table table{.most_rows = kMostResults};
  for (const auto& [array, comparison, distance, allowed] : found.deviations) {
    // JSON has the mean errors. People see the largest ones if the mean is within what is allowed.
    const auto measure = allowed && distance.mean <= allowed->mean ? &eval::Distance::largest
                                                                   : &eval::Distance::mean;
    const bool is_finite = distance.non_finite == 0;
    table.rows.emplace_back()
        .Add({"name", "RESULT"}, found.results[array].name)
        .Add({"label", "LABEL"}, found.results[array].label)
        .Add({"difference", "OFF BY", Unit::kError}, distance.mean,
             is_finite ? ErrorText(distance.*measure) : "not finite")
        .Add({"allowed", "ALLOWED", Unit::kError}, allowed ? Json(allowed->mean) : Json(),
             is_finite && allowed ? ErrorText((*allowed).*measure) : "")
        .Add({"non_finite"}, distance.non_finite)
        .Add({"", "WORST ELEMENT"}, WorstElementText(comparison));
  }
  if (!found.deviations.empty()) description.Show("");
  description.AddTable("results", std::move(table), 0);
  if (found.has_poles && !found.deviations.empty() && found.deviations[0].distance.non_finite > 0)
    description.Say(
        "Rounding decides whether some of this program's values are finite, so a rewrite that is "
        "right in exact arithmetic can change that.");
}

// For people, neighbouring stages that were skipped for the same cause are named together.
void AddSkippedStages(const Program& program, const Bisection& found, bool is_full,
                      Description& description) {
  Json::Array skipped;
  std::vector<std::string> names;
  for (size_t i = 0; i < found.skipped.size(); ++i) {
    const auto& [stage, cause] = found.skipped[i];
    std::string text = MessageOf(cause);
    names.push_back(program.stages[stage].name);
    skipped.push_back(Json().Add("stage", names.back()).Add("cause", text));
    if (i + 1 < found.skipped.size() && found.skipped[i + 1].cause == cause) continue;
    std::ranges::replace(text, '\n', ' ');
    description.Say(Cat("Skipped ", is_full ? Join(names, ", ") : FirstFew(names), ": ", text),
                    Tone::kCaution);
    names.clear();
  }
  description.Add("skipped", std::move(skipped));
}

// `arguments` says in words what the stages ran on.
void ReportBisection(const Program& program, const FaultyPassSearch& search,
                     std::string_view arguments, Report& report) {
  const Bisection& found = search.bisection;
  for (const Gap& gap : search.gaps) report.Add(gap);
  // Here "skipped" lists the stages with their causes, so the gaps have a key of their own.
  const Json gaps = WithGaps({}, report.gaps());
  Description description;
  description.Add("stage", found.first_bad ? Json(program.stages[*found.first_bad].name) : Json())
      .Add("pass", found.first_bad ? Json(search.blamed.suspects.back()) : Json())
      .Add("changes", ChangesJson(search.diff))
      .Add("module", program.name)
      .Add("id", program.id())
      .Add("last_good", program.stages[*found.last_good].name)
      .Add("suspects", search.blamed.suspects)
      .Add("recorded", RecordOutcomeJson(found.record))
      .Add("runs", found.runs)
      .Add("defect", NullIfEmpty(found.defect))
      .Add("not_looked_at", gaps["skipped"])
      .Add("made_up", gaps["made_up"])
      .Say(Cat(program.Title(), ", on ", arguments, ": ", Count(found.runs, "stage"), " ran",
               found.repeats > 0 ? Cat(", and ", found.repeats, " equal those") : "", "."));
  AddWhereFaultLies(program, search, description);
  AddDeviations(found, description);
  if (found.first_bad) {
    description.Show("")
        .Say(ChangeSummary(search.diff, ": "))
        .AddPart("", DescribeChanges(search.diff, report.style().full), 2);
  }
  AddSkippedStages(program, found, report.style().full, description);
  for (const std::string& warning : search.warnings) description.Warn(warning);
  for (const std::string& note : search.notes) description.Note(note);
  report.Write(description);

  const std::string_view condition = ConditionText(found.record.value_or(RecordOutcome::kAgrees));
  const std::string ending =
      Cat(found.record == RecordOutcome::kAgrees ? ", and so does the recorded result." : ".",
          condition.empty() ? "" : " ", condition);
  report.Conclude({.has_finding = search.has_fault(),
                   .all_clear = Cat("All stages agree", ending),
                   .partly_clear = Cat("The stages that ran agree", ending)});
}

// Only an unoptimized snapshot has the arguments of all devices, and only the other kind has a
// result. This opens the first with a result, unless the program needs those of several devices.
absl::StatusOr<Replay> OpenFirstRun(const Arguments& args, const Program& program) {
  const auto is_unoptimized = [](const std::string& path) {
    return Contains(BaseName(path), "unoptimized");
  };
  const std::vector<std::string>& paths = program.snapshots;
  const auto unoptimized = std::ranges::find_if(paths, is_unoptimized);
  const auto with_result = std::ranges::find_if_not(paths, is_unoptimized);
  if (unoptimized == paths.end()) return OpenReplay(args, {&program, *with_result});
  ASSIGN_OR_RETURN(Replay replay, OpenReplay(args, {&program, *unoptimized}));
  if (with_result == paths.end() || replay.inputs().arrays.size() > 1) return replay;
  return OpenReplay(args, {&program, *with_result});
}

absl::Status BisectProgram(const Arguments& args, const Program& program, Report& report) {
  ASSIGN_OR_RETURN(const CompareOptions comparing, CompareOptionsFrom(args));
  const bool replays = !*HasOwnInputs(args) && !program.snapshots.empty();
  ASSIGN_OR_RETURN(const Replay replay,
                   replays ? OpenFirstRun(args, program)
                           : OpenReplay(args, {&program, program.FirstStage().path}));
  BisectOptions options{.inputs = replay.inputs(), .run = replay.options()};
  if (replay.recorded()) {
    options.recorded = replay.recorded()->value;
    options.recorder =
        ProductsOfRecorder(replay.document(), replay.module(), program.LastStage().path);
  }
  if (HasTolerance(args)) options.tolerance = comparing.tolerance;
  ASSIGN_OR_RETURN(const FaultyPassSearch search,
                   FindFaultyPass(program, options, comparing.frame));
  for (const Gap& gap : replay.MadeUp()) report.Add(gap);
  const std::string_view own = args.Has("random") ? "random arguments" : "the given arguments";
  ReportBisection(program, search, replays ? BaseName(replay.path()) : own, report);
  return absl::OkStatus();
}

// If the input is a snapshot in a dump, this returns its program with only that run.
absl::StatusOr<std::vector<Program>> ProgramsToBisect(const Arguments& args,
                                                      std::vector<Gap>& left_out) {
  const std::string& input = args.All("INPUT")[0];
  ASSIGN_OR_RETURN(const bool has_own_inputs, In("bisect", HasOwnInputs(args)));
  ASSIGN_OR_RETURN(std::vector<Program> programs, ProgramsOf(args, input));
  if (programs[0].is_lone_file()) {
    const std::optional<Program> whole = ProgramOfFile(input);
    if (!whole) return Error(input, ": lies in no dump\nbisect needs the stages of a compilation");
    programs = {*whole};
    const auto is_other = [&](const std::string& path) { return !IsSameFile(path, input); };
    if (!std::ranges::all_of(whole->snapshots, is_other))
      std::erase_if(programs[0].snapshots, is_other);
  }
  const auto leave_out = [&](std::string_view reason, auto applies) {
    std::erase_if(programs, [&](const Program& program) {
      if (applies(program)) left_out.push_back({Gap::Kind::kSkipped, Cat(program.Title(), reason)});
      return applies(program);
    });
  };
  leave_out(", which lacks a second stage",
            [](const Program& program) { return program.stages.size() < 2; });
  if (programs.empty())
    return Error(input, ": has no program with two stages\n",
                 "add --xla_dump_hlo_as_proto --xla_dump_hlo_pass_re=.* to XLA_FLAGS, and "
                 "drop --xla_dump_hlo_unoptimized_snapshots");
  if (args.All("INPUT").size() > 1) RETURN_IF_ERROR(RequireOneProgram(input, programs));
  if (has_own_inputs || programs.size() == 1) return programs;
  leave_out(", which has no snapshot",
            [](const Program& program) { return program.snapshots.empty(); });
  if (!programs.empty()) return programs;
  return LacksSnapshots(input);
}

absl::Status RunBisect(const Arguments& args, Report& report) {
  std::vector<Gap> left_out;
  ASSIGN_OR_RETURN(const std::vector<Program> programs, ProgramsToBisect(args, left_out));
  for (const Program& program : programs) {
    if (&program != programs.data()) report.Line();
    report.Continue(BisectProgram(args, program, report), program.Title());
    report.EndInput();
    if (const int64_t others = std::ssize(program.snapshots) - 1;
        others > 0 && !*HasOwnInputs(args))
      left_out.push_back(
          {Gap::Kind::kSkipped, Cat(Count(others, "other snapshot"), " of ", program.Title())});
  }
  for (Gap& gap : left_out) report.Add(std::move(gap));
  return absl::OkStatus();
}

const Registration<Command> kBisect({
    .name = "bisect",
    .question = Question::kNumbers,
    .summary = "Find the compiler pass that changes a program's result",
    .examples = {"xlatool bisect /tmp/dump", "xlatool bisect /tmp/dump --module 4 --random 1",
                 "xlatool bisect /tmp/dump --module jit_step x.npy weights.npz --rtol 1e-3"},
    .parameters = {Positionals("INPUT",
                               "A dump folder or one of its snapshots, and then any files of "
                               "arguments"),
                   RandomOption(),
                   Option("atol", "X", "Values match if |a - b| <= atol + rtol * |b|"),
                   Option("rtol", "X", "See --atol"), FlushFlag(), RoundingChipOption(),
                   ChipFileOption(), MaxIterationsOption(), MaxMemoryOption(), MaxSecondsOption(),
                   ModuleOption(), FrameOption(), LibraryOption()},
    .reads_files = true,
    .is_question = true,
    .details = "Each stage runs on the same arguments, by default those of the program's first "
               "snapshot. Without --atol and --rtol, a result may differ by as much as rounding in "
               "the program's types can explain. The exit status is 1 if a stage or the recorded "
               "result differs, and 2 if a stage is damaged or only the first one runs.",
    .run = RunBisect,
});

}  // namespace
}  // namespace xlatool
