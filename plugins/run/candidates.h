// The files that `hlo reduce` gives to the user's test.

#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/command.h"
#include "document/format.h"
#include "io/shell.h"
#include "isolate/specimen.h"

namespace xlatool {

// How a specimen is stored.
struct FileForm {
  const Format* format;
  const MessageType* type = nullptr;  // The least that wraps the module, if there is a message.
};

// That of the input, as far as it can be written and can hold the arguments.
absl::StatusOr<FileForm> FormLike(const Document& input, bool has_arguments);

// With unique names.
absl::Status WriteSpecimen(const Specimen& specimen, const FileForm& form, const std::string& path,
                           Report& report);

class TestCommand {
 public:
  // Without a limit, it follows from the time that the original takes.
  static absl::StatusOr<TestCommand> Create(const std::string& command, const FileForm& form,
                                            std::optional<double> most_seconds);

  // An error, with the end of what the command printed, unless it passes.
  absl::Status RequirePass(const Specimen& original, Report& report);
  absl::StatusOr<bool> Passes(const Specimen& candidate, Report& report);

  int64_t timeouts() const { return timeouts_; }

 private:
  absl::StatusOr<ShellOutcome> Run(const Specimen& specimen, Report& report) const;
  std::string LogPath() const;
  std::string EndOfLog() const;

  std::unique_ptr<TempFolder> folder_;
  std::string command_, path_;
  FileForm form_;
  std::optional<double> most_seconds_;
  int64_t timeouts_ = 0;
};

}  // namespace xlatool
