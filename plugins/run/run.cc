// `xlatool run`.
#include "answers/values.h"
#include "check.h"
#include "cli/comparing.h"
#include "cli/files.h"
#include "cli/programs.h"
#include "cli/stats_record.h"
#include "core/log.h"
#include "eval/kernels/custom_call.h"
#include "traces.h"

namespace xlatool {
namespace {

absl::Status CheckRunOptions(const Arguments& args) {
  const bool checks = args.IsOn("check");
  ASSIGN_OR_RETURN(const bool has_own_inputs, In("run", HasOwnInputs(args)));
  if (checks + args.Has("value") + args.Has("trace") > 1)
    return Error("run: give only one of --check, --value and --trace");
  if (checks && has_own_inputs) return Error("run: --check needs the recorded arguments");
  if (HasTolerance(args) && !checks) return Error("run: a tolerance is for --check");
  if (args.IsOn("exact") && !checks) return Error("run: --exact is for --check");
  if (args.IsOn("exact") && HasTolerance(args)) return Error("run: --exact takes no tolerance");
  if (args.IsOn("all") && args.Get("trace") != "nan") return Error("run: --all is for --trace nan");
  if (args.IsOn("all") && args.Has("output")) return Error("run: --all writes no file");
  if (args.Has("iteration") && !args.Has("value")) return Error("run: --iteration is for --value");
  if (args.Has("to") && !args.Has("output")) return Error("run: --to is for -o");
  if (args.Has("output") && args.Has("trace") && args.Get("trace") != "nan")
    return Error("run: --trace ", args.Get("trace"), " writes no file");
  return args.Has("output") ? OutputFormat(args, "npz").status() : absl::OkStatus();
}

// Returns the runs that the options ask for: one on the user's own arguments, or the recorded ones.
absl::StatusOr<std::vector<RecordedRun>> RunsOf(const Arguments& args,
                                                const std::vector<Program>& programs) {
  const std::string& input = args.All("INPUT")[0];
  if (programs[0].is_lone_file()) return {{{&programs[0], input}}};
  if (*HasOwnInputs(args)) {
    RETURN_IF_ERROR(RequireOneProgram(input, programs));
    if (args.Has("stage")) return {{{&programs[0], programs[0].FirstStage().path}}};
    return {{RunnableStageOf(programs[0])}};
  }
  std::vector<RecordedRun> runs = RunsInOrder(programs);
  if (runs.empty()) return LacksSnapshots(input);
  const bool needs_one = args.Has("value") || (args.Has("output") && !args.Has("trace"));
  if (needs_one && runs.size() > 1)
    return Error(input, ": holds ", runs.size(), " runs\nname the snapshot of one, such as ",
                 runs[0].path);
  return runs;
}

absl::Status ReportResults(const Arguments& args, const Replay& replay, Report& report) {
  std::optional<Index> iterations;
  if (args.Has("iteration")) {
    ASSIGN_OR_RETURN(iterations, args.Integers("iteration"));
  }
  ASSIGN_OR_RETURN(ComputedValues values, args.Has("value")
                                              ? ComputeValue(replay, args.Get("value"), iterations)
                                              : ComputeResults(replay));
  if (args.Has("output")) {
    for (const std::string& note : values.notes) Note(note);
    return WriteResults(args, replay.path(), std::move(values.parts), report);
  }
  ASSIGN_OR_RETURN(const std::vector<ArrayStats> arrays, StatsOfArrays(Arrays(values.parts)));
  report.Write(Description().Notes(values.notes).AddLines(StatsTable(replay.path(), arrays)));
  return absl::OkStatus();
}

absl::Status ReportReplay(const Arguments& args, const Replay& replay, Report& report) {
  if (args.Get("trace") == "precision") return ReportPrecision(args, replay, report);
  if (args.IsOn("check")) return ReportCheck(args, replay, report);
  // Values are no verdict, so it goes without saying that --random made up their arguments.
  if (replay.has_made_up_constants()) {
    for (const Gap& gap : replay.MadeUp()) report.Add(gap);
  }
  if (args.Get("trace") == "values") return ReportValues(args, replay, report);
  return ReportResults(args, replay, report);
}

absl::Status RunOnce(const Arguments& args, const RecordedRun& run, Report& report) {
  ASSIGN_OR_RETURN(const ReplayOptions options, ReplayOptionsFrom(args));
  ASSIGN_OR_RETURN(const Replay replay, Replay::Open(options, run));
  const absl::Status status = ReportReplay(args, replay, report);
  // No result carries the notes then, and they may explain the failure.
  if (!status.ok()) {
    for (const std::string& note : replay.notes()) Note(note);
  }
  return status;
}

// If one of the program's own checks failed, reports that as a finding. Returns any other error.
absl::Status ReportFailedCheck(const absl::Status& outcome, Report& report) {
  if (outcome.code() != eval::kCheckFailed) return outcome;
  const std::string text = MessageOf(outcome);
  Description description;
  for (const std::string_view line : Split(text, '\n')) description.Show(std::string(line));
  report.Write(description.Add("failed_check", text));
  report.Conclude({.has_finding = true});
  return absl::OkStatus();
}

absl::Status RunRun(const Arguments& args, Report& report) {
  RETURN_IF_ERROR(CheckRunOptions(args));
  ASSIGN_OR_RETURN(const std::vector<Program> programs, ProgramsOf(args, args.All("INPUT")[0]));
  if (args.IsOn("dry-run")) return ReportDryRun(args, programs, report);
  if (args.Has("engine")) return ReportOnDevices(args, programs, report);
  ASSIGN_OR_RETURN(const std::vector<RecordedRun> runs, RunsOf(args, programs));
  const auto add_left_out = [&] {
    if (!*HasOwnInputs(args)) AddProgramsWithoutRuns(programs, report);
  };
  if (args.Get("trace") == "nan") {
    add_left_out();
    const auto trace = args.IsOn("all") ? ReportAllNans : ReportFirstNan;
    return ReportFailedCheck(trace(args, runs, report), report);
  }
  for (const RecordedRun& run : runs) {
    if (!run.program->is_lone_file()) report.Line(Cat(run.path, ":"), Tone::kHeading);
    report.Continue(ReportFailedCheck(RunOnce(args, run, report), report), run.path);
    report.EndInput();
  }
  add_left_out();
  return absl::OkStatus();
}

const Registration<Command> kRun({
    .name = "run",
    .question = Question::kNumbers,
    .summary = "Run a program without XLA, and find the line that makes a NaN",
    .examples = {"xlatool run /tmp/dump --trace nan", "xlatool run snapshot.pb --check",
                 "xlatool run snapshot.pb --trace precision",
                 "xlatool run module.hlo x.npy w.npy -o results.npz",
                 "xlatool run module.hlo --random 1 --value dot.3"},
    .parameters =
        {Positionals("INPUT",
                     "A snapshot, a module or a dump folder, and then any files of arguments"),
         Option("output", "PATH", "Write the results there, and do not show them", 'o'),
         Option("to", "FORMAT", "The format of PATH; by default from its extension, else npz"),
         RandomOption(),
         Option("trace", "nan|values|precision",
                "Find where a NaN or an infinity in the results is born, show the statistics of "
                "every instruction, or rank them by the error that they add"),
         Flag("all",
              "With --trace nan, list every place where one is born, also if it is discarded"),
         Option("value", "INSTRUCTION",
                "Take the last value of that instruction, or of a line such as model.py:12, as the "
                "result"),
         Option("iteration", "I,J",
                "With --value, its value in these iterations of the loops around it, from 0"),
         Flag("check",
              "Compare with the recorded result, which may differ by what rounding explains"),
         Flag("exact", "With --check, allow no difference"),
         Option("atol", "X", "With --check, values match if |a - b| <= atol + rtol * |b|"),
         Option("rtol", "X", "See --atol"),
         UlpsOption(),
         FlushFlag(),
         RoundingChipOption(),
         ChipFileOption(),
         MaxIterationsOption(),
         MaxMemoryOption(),
         MaxSecondsOption(),
         Flag("dry-run", "Only say whether it can run here, and about how long that takes"),
         Option("engine", "FD",
                "Trace on devices, through this socket; the Python package sets it"),
         ModuleOption(),
         StageOption(),
         FrameOption(),
         LibraryOption()},
    .reads_files = true,
    .is_question = true,
    .details = "Arrays go to parameters by name or label, else in order. A dump's snapshots run in "
               "the order in which they were recorded. "
               "The exit status is 1 if --check finds a difference, if --trace nan finds a NaN or "
               "an infinity, or if a check in the program fails.",
    .run = RunRun,
});

}  // namespace
}  // namespace xlatool
