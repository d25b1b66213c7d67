#include "replay.h"

#include "cli/files.h"
#include "core/log.h"
#include "document/binding.h"

namespace xlatool {
namespace {

absl::StatusOr<eval::RunOptions> RunOptionsFrom(const Arguments& args) {
  eval::RunOptions options{.flushes_subnormals = args.IsOn("flush-subnormals")};
  ASSIGN_OR_RETURN(options.max_iterations, args.Integer("max-iterations", options.max_iterations));
  if (args.Has("max-memory")) {
    ASSIGN_OR_RETURN(options.max_memory, args.Size("max-memory"));
  }
  return options;
}

absl::StatusOr<Stage> StageNamed(const std::string& name, const RecordedRun& run) {
  const std::optional<Program> program =
      run.program->is_lone_file() ? ProgramOfFile(run.path) : *run.program;
  if (!program) return Error(run.path, ": lies in no dump, so --stage has nothing to pick from");
  const std::optional<Stage> stage = program->FindStage(name);
  if (!stage) return NoSuchStage(program->folder, {*program}, name);
  return *stage;
}

}  // namespace

absl::StatusOr<bool> HasOwnInputs(const Arguments& args) {
  const bool has_files = args.All("INPUT").size() > 1;
  if (has_files && args.Has("random")) return Error("give arrays or --random, not both");
  return has_files || args.Has("random");
}

absl::StatusOr<Replay> Replay::Open(const Arguments& args, const RecordedRun& run) {
  ASSIGN_OR_RETURN(Replay replay, OpenAsItIs(args, run));
  if (replay.has_inputs()) return replay;
  return Error(replay.path(), ": holds no arguments, and the module takes ",
               Count(std::ssize(ArgumentSlots(replay.module())), "array"),
               "\nname files with them, or give --random SEED");
}

absl::StatusOr<Replay> Replay::OpenAsItIs(const Arguments& args, const RecordedRun& run) {
  Replay replay;
  ASSIGN_OR_RETURN(replay.options_, RunOptionsFrom(args));
  Stage file = run.program->is_lone_file() ? run.program->FirstStage() : Stage();
  file.path = run.path;
  ASSIGN_OR_RETURN(replay.document_, OpenStage(file));
  replay.stage_ = replay.document_;
  ASSIGN_OR_RETURN(replay.module_, OnlyModule(replay.stage_));
  if (args.Has("stage")) {
    ASSIGN_OR_RETURN(const Stage stage, StageNamed(args.Get("stage"), run));
    ASSIGN_OR_RETURN(replay, replay.WithStage(stage));
  }
  RETURN_IF_ERROR(replay.FindInputs(args));
  RETURN_IF_ERROR(replay.FixSymbolicSizes());
  return replay;
}

absl::StatusOr<Replay> Replay::WithStage(const Stage& stage) const {
  Replay replay = *this;
  ASSIGN_OR_RETURN(replay.stage_, OpenStage(stage));
  ASSIGN_OR_RETURN(replay.module_, OnlyModule(replay.stage_));
  return replay;
}

absl::Status Replay::FixSymbolicSizes() {
  if (!module_->with_sizes || !has_inputs()) return absl::OkStatus();
  const std::vector<Shape> shapes =
      ParameterShapesFor(module(), inputs_.seed ? std::vector<Literal>() : inputs_.arrays[0]);
  if (std::ranges::any_of(shapes, &Shape::is_unbounded))
    return Error(path(), ": its arguments have symbolic sizes, which --random cannot choose\n",
                 "name files of arrays, whose sizes are then taken");
  ASSIGN_OR_RETURN(Module sized, module_->with_sizes(shapes));
  stage_.modules = Lazy(std::vector<Module>{std::move(sized)});
  ASSIGN_OR_RETURN(module_, OnlyModule(stage_));
  return absl::OkStatus();
}

absl::Status Replay::FindInputs(const Arguments& args) {
  const std::vector<std::string> files(args.All("INPUT").begin() + 1, args.All("INPUT").end());
  if (args.Has("random")) {
    ASSIGN_OR_RETURN(inputs_.seed, args.Integer("random", 0));
    return absl::OkStatus();
  }
  if (!files.empty()) {
    ASSIGN_OR_RETURN(GivenInputs given, InputsFromFiles(module(), path(), files, {}));
    for (const std::string& note : given.notes) Note(note);
    inputs_ = std::move(given.inputs);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(std::optional<eval::Inputs> recorded, RecordedInputs(document_));
  ASSIGN_OR_RETURN(recorded_, RecordedResult(document_));
  const int64_t wanted = std::ssize(ArgumentSlots(module()));
  if (!recorded && wanted > 0) return absl::OkStatus();
  inputs_ = std::move(recorded).value_or(eval::Inputs{.arrays = {{}}});
  for (const std::vector<Literal>& arrays : inputs_.arrays) {
    if (std::ssize(arrays) != wanted)
      return Error(path(), ": has ", Count(std::ssize(arrays), "argument"),
                   ", but the module takes ", wanted);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<eval::Interpreter>> Replay::Prepare(const eval::Watched& watched,
                                                                   bool flushes_subnormals) const {
  eval::RunOptions options = options_;
  options.watched = watched;
  options.flushes_subnormals |= flushes_subnormals;
  ASSIGN_OR_RETURN(auto interpreter,
                   In(stage_.path, eval::Interpreter::Create(module(), inputs_, options)));
  for (const std::string& note : interpreter->notes()) Note(path(), ": ", note);
  return interpreter;
}

absl::Status WriteResults(const Arguments& args, const std::string& path, std::vector<Part> results,
                          Report& report) {
  ASSIGN_OR_RETURN(const Format* format, OutputFormat(args, "npz"));
  Document document = DocumentOf(std::move(results));
  document.path = path;
  return WriteDocument(document, *format, {}, args.Get("output"), report);
}

}  // namespace xlatool
