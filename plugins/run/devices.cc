// `run --engine` and `run --dry-run`, with which the Python package traces on the user's devices.
#include "answers/on_devices.h"
#include "cli/nan_trace.h"
#include "cli/programs.h"
#include "engine.h"
#include "report/units.h"
#include "traces.h"

namespace xlatool {
namespace {

// Opens the program as the compiler gets it, without arguments.
absl::StatusOr<Replay> OpenProgramAlone(const Arguments& args,
                                        const std::vector<Program>& programs) {
  const std::string& input = args.All("INPUT")[0];
  RETURN_IF_ERROR(RequireOneProgram(input, programs));
  ASSIGN_OR_RETURN(ReplayOptions options, ReplayOptionsFrom(args));
  options.argument_files.clear();
  options.needs_arguments = false;
  const Program& program = programs[0];
  return Replay::Open(options,
                      {&program, program.is_lone_file() ? input : program.FirstStage().path});
}

}  // namespace

absl::Status ReportOnDevices(const Arguments& args, const std::vector<Program>& programs,
                             Report& report) {
  if (args.Get("trace") != "nan" && args.Get("trace") != "values")
    return Error("run: on devices, there is only --trace nan and --trace values");
  for (const char* option : {"all", "output", "random", "stage", "flush-subnormals"}) {
    if (args.Has(option)) return Error("run: --", option, " is for a replay, and not for devices");
  }
  ASSIGN_OR_RETURN(const int64_t descriptor, args.Integer("engine", 0));
  const std::unique_ptr<Engine> engine =
      EngineAt(static_cast<int>(std::min<int64_t>(descriptor, INT32_MAX)));
  ASSIGN_OR_RETURN(const Replay replay, OpenProgramAlone(args, programs));
  if (args.Get("trace") == "nan") {
    ASSIGN_OR_RETURN(const FirstNan found,
                     FindNanOnDevices(replay, FrameChoiceFrom(args), *engine));
    WriteFirstNan(found, {{&programs[0], replay.path()}}, report);
    return absl::OkStatus();
  }
  const Sources sources(replay.module(), FrameChoiceFrom(args));
  ASSIGN_OR_RETURN(const DeviceValues traced,
                   In(replay.path(), TraceValuesOnDevices(sources, *engine)));
  for (const Gap& gap : traced.gaps) report.Add(gap);
  WriteValues(replay.path(), traced.values, sources, {}, report);
  return absl::OkStatus();
}

absl::Status ReportDryRun(const Arguments& args, const std::vector<Program>& programs,
                          Report& report) {
  ASSIGN_OR_RETURN(const Replay replay, OpenProgramAlone(args, programs));
  const double seconds = EstimatedReplaySeconds(replay.module());
  const std::string obstacle = MessageOf(replay.Prepare().status());
  Description description;
  description.Add("seconds", seconds).Add("obstacle", NullIfEmpty(obstacle));
  if (obstacle.empty())
    description.Say(Cat("By its cost, a replay takes about ", HumanSeconds(seconds), "."));
  for (const std::string_view line : Split(obstacle, '\n')) {
    if (!line.empty()) description.Say(std::string(line));
  }
  report.Write(description);
  report.Conclude({.has_finding = !obstacle.empty()});
  return absl::OkStatus();
}

}  // namespace xlatool
