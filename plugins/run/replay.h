// A module with its arguments, as the options of `run` give them.

#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/command.h"
#include "document/runs.h"

namespace xlatool {

class Replay {
 public:
  // `run.path` is a snapshot or a module.
  static absl::StatusOr<Replay> Open(const Arguments& args, const RecordedRun& run);

  const std::string& path() const { return document_.path; }
  // Of the file that the module is from.
  const std::string& module_path() const { return stage_.path; }
  const Module& module() const { return *module_; }
  // Only if the arguments are the recorded ones.
  const std::optional<Part>& recorded() const { return recorded_; }

  // The same arguments for another stage of the program.
  absl::StatusOr<Replay> WithStage(const Stage& stage) const;

  // With the limits that the options set.
  absl::StatusOr<std::unique_ptr<eval::Interpreter>> Prepare(const eval::Watched& watched = {},
                                                             bool flushes_subnormals = false) const;

 private:
  absl::Status FindInputs(const Arguments& args);
  absl::Status FixSymbolicSizes();

  Document document_, stage_;
  const Module* module_ = nullptr;
  eval::Inputs inputs_;
  eval::RunOptions options_;
  std::optional<Part> recorded_;
};

// Writes them to --output.
absl::Status WriteResults(const Arguments& args, const std::string& path, std::vector<Part> results,
                          Report& report);

}  // namespace xlatool
