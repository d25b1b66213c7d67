#include "io/shell.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <thread>

#include "absl/strings/ascii.h"
#include "io/file.h"
#include "io/interrupt.h"
#include "io/spool.h"

namespace xlatool {
namespace {

// Starts `command` in a process group of its own.
absl::StatusOr<pid_t> SpawnShell(std::string command, const std::string& log) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                   0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::string shell = "/bin/sh", option = "-c";
  char* const words[] = {shell.data(), option.data(), command.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawn(&child, shell.c_str(), &files, &attributes, words, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error == 0) return child;
  errno = error;
  return SystemError(shell, "cannot run");
}

// Does not reap the child, so that its pid cannot be reused by another process yet.
bool HasEnded(pid_t child) {
  siginfo_t ended{};
  return waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid == child;
}

}  // namespace

absl::StatusOr<ShellOutcome> RunShell(const std::string& command, const std::string& log,
                                      double most_seconds) {
  constexpr int kSignalBase = 128;
  constexpr std::chrono::milliseconds kPause(1);
  const auto start = std::chrono::steady_clock::now();
  ASSIGN_OR_RETURN(const pid_t child, SpawnShell(command, log));
  KillOnForcedExit(child);
  ShellOutcome outcome;
  bool has_ended = false;
  while (!has_ended && outcome.seconds < most_seconds && !WasInterrupted()) {
    std::this_thread::sleep_for(kPause);
    has_ended = HasEnded(child);
    outcome.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  kill(-child, SIGKILL);
  KillOnForcedExit(0);
  int status = 0;
  if (waitpid(child, &status, 0) < 0) return SystemError("/bin/sh", "cannot wait for it");
  if (has_ended)
    outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : kSignalBase + WTERMSIG(status);
  return outcome;
}

absl::StatusOr<std::unique_ptr<TempFolder>> TempFolder::Create() {
  std::string path = JoinPath(AbsolutePath(TempDirectory()), "xlatool-XXXXXX");
  if (!mkdtemp(path.data()))
    return SystemError(TempDirectory(), "cannot create a folder (set TMPDIR to move it)");
  const int descriptor = open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  std::unique_ptr<TempFolder> folder(new TempFolder(path, descriptor));
  if (descriptor < 0) return SystemError(path, "cannot open");
  return folder;
}

std::string TempFolder::ShellSafePath() const {
  const auto is_plain = [](char c) { return absl::ascii_isalnum(c) || Contains("/._-", {&c, 1}); };
  return std::ranges::all_of(path_, is_plain) ? path_
                                              : Cat("/proc/", getpid(), "/fd/", descriptor_);
}

void TempFolder::RemoveOnSecondInterrupt(const std::vector<std::string>& names) {
  std::vector<std::string> paths;
  for (const std::string& name : names) paths.push_back(JoinPath(path_, name));
  paths.push_back(path_);
  RemoveOnForcedExit(std::move(paths));
}

TempFolder::~TempFolder() {
  close(descriptor_);
  std::error_code left_behind;
  std::filesystem::remove_all(path_, left_behind);
}

}  // namespace xlatool
