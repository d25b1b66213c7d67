// Runs the user's own commands, on files in a folder that goes away.

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/status.h"

namespace xlatool {

struct ShellOutcome {
  // 128 plus the signal's number if one ended it. Nothing if it was stopped.
  std::optional<int> status;
  double seconds = 0;
};

// Its stdin is empty, and its stdout and stderr go to the file `log`. It is stopped at the limit or
// when this program is interrupted. Nothing that it started outlives it.
absl::StatusOr<ShellOutcome> RunShell(const std::string& command, const std::string& log,
                                      double most_seconds);

// A new folder in $TMPDIR. It is removed with all that it holds.
class TempFolder {
 public:
  static absl::StatusOr<std::unique_ptr<TempFolder>> Create();
  TempFolder(const TempFolder&) = delete;
  ~TempFolder();

  const std::string& path() const { return path_; }

 private:
  explicit TempFolder(std::string path) : path_(std::move(path)) {}

  std::string path_;
};

}  // namespace xlatool
