#include "replay.h"

#include "cli/files.h"
#include "core/log.h"

namespace xlatool {

absl::StatusOr<bool> HasOwnInputs(const Arguments& args) {
  const bool has_files = args.All("INPUT").size() > 1;
  if (has_files && args.Has("random")) return Error("give arrays or --random, not both");
  return has_files || args.Has("random");
}

absl::Status LacksSnapshots(const std::string& input) {
  return Error(input,
               ": has no snapshots\nXLA writes them under --xla_dump_hlo_snapshots; or name "
               "files of arrays, or give --random SEED");
}

absl::StatusOr<ReplayOptions> ReplayOptionsFrom(const Arguments& args) {
  ReplayOptions options{.argument_files = {args.All("INPUT").begin() + 1, args.All("INPUT").end()},
                        .makes_up_constants = args.IsOn("allow-loss"),
                        .run = {.flushes_subnormals = args.IsOn("flush-subnormals")}};
  if (args.Has("stage")) options.stage = args.Get("stage");
  if (args.Has("chip")) {
    ASSIGN_OR_RETURN(const ChipChoice choice, ChipChoiceFrom(args));
    options.run.f32_products = choice.named->f32_products;
  }
  if (args.Has("random")) {
    ASSIGN_OR_RETURN(options.seed, args.Integer("random", 0));
  }
  ASSIGN_OR_RETURN(options.run.max_iterations,
                   args.Integer("max-iterations", eval::kDefaultMaxIterations));
  ASSIGN_OR_RETURN(options.max_seconds, args.Real("max-seconds", options.max_seconds));
  if (args.Has("max-memory")) {
    ASSIGN_OR_RETURN(options.run.max_memory, args.Size("max-memory"));
  }
  return options;
}

absl::StatusOr<Replay> OpenReplay(const Arguments& args, const RecordedRun& run,
                                  bool needs_arguments) {
  ASSIGN_OR_RETURN(ReplayOptions options, ReplayOptionsFrom(args));
  options.needs_arguments = needs_arguments;
  ASSIGN_OR_RETURN(Replay replay, Replay::Open(options, run));
  for (const std::string& note : replay.notes()) Note(note);
  return replay;
}

absl::Status WriteResults(const Arguments& args, const std::string& path, std::vector<Part> results,
                          Report& report) {
  ASSIGN_OR_RETURN(const Format* format, OutputFormat(args, "npz"));
  Document document = DocumentOf(std::move(results));
  document.path = path;
  return WriteDocument(document, *format, {}, args.Get("output"), report);
}

}  // namespace xlatool
