#include "io/file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>

#include "core/log.h"
#include "io/archive_paths.h"
#include "io/backup.h"
#include "io/spool.h"

namespace xlatool {
namespace {

namespace fs = std::filesystem;

// Files up to this size are read whole, which keeps few descriptors open over a large folder.
constexpr uint64_t kSmallFile = 256 * kKiB;

absl::StatusOr<Bytes> SpoolStream(int descriptor, const std::string& name) {
  Spool spool(name);
  std::string chunk(kMiB, '\0');
  while (spool.status().ok()) {
    const ssize_t got = read(descriptor, chunk.data(), chunk.size());
    if (got == 0) break;
    if (got > 0) {
      spool.Write({chunk.data(), static_cast<size_t>(got)});
    } else if (!ShouldRetry(descriptor, POLLIN)) {
      return SystemError(name, "cannot read");
    }
  }
  return spool.Take();
}

// A pipe that is opened a second time is empty. In that case, returns what it held the first time.
Bytes ReplayIfDrained(Bytes bytes) {
  static std::mutex mutex;
  static std::map<std::string, Bytes> by_name;
  const std::scoped_lock lock(mutex);
  const auto [kept, is_new] = by_name.try_emplace(bytes.name(), bytes);
  return bytes.empty() ? kept->second : bytes;
}

// Returns nullopt for a path that exists on disk, even if it is itself an archive.
std::optional<ArchivePath> PathInsideArchive(const std::string& path) {
  return access(path.c_str(), F_OK) == 0 ? std::nullopt : ArchivePath::Of(path);
}

std::vector<std::string> SubfoldersIn(const ArchivePath& archive) {
  std::set<std::string> folders = {""};
  for (const std::string_view file : archive.AllFiles().value_or(std::vector<std::string_view>())) {
    const std::string folder(DirectoryName(file));
    if (!Contains("/" + folder, "/.")) folders.insert(folder);
  }
  return {folders.begin(), folders.end()};
}

}  // namespace

absl::StatusOr<Bytes> OpenRegularFile(const std::string& path) {
  // Even opening a named pipe would use up its writer.
  if (std::error_code error; fs::is_other(path, error)) return Error(path, ": not a regular file");
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat info{};
  if (descriptor < 0 || fstat(descriptor, &info) != 0) return SystemError(path, "cannot open");
  RememberInput(descriptor);
  return FileBytes(descriptor, info.st_size, path);
}

absl::StatusOr<Bytes> OpenFile(const std::string& path) {
  EscapeNewlinesInLog(path);
  if (const std::optional<ArchivePath> member = PathInsideArchive(path)) return member->Open();
  const std::string name = path == "-" ? "<stdin>" : path;
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat info{};
  if (descriptor < 0 || fstat(descriptor, &info) != 0) return SystemError(name, "cannot open");
  RememberInput(descriptor);
  if (S_ISREG(info.st_mode) && static_cast<uint64_t>(info.st_size) > kSmallFile &&
      lseek(descriptor, 0, SEEK_CUR) == 0) {
    return FileBytes(descriptor, info.st_size, name);
  }
  absl::StatusOr<Bytes> bytes = SpoolStream(descriptor, name);
  close(descriptor);
  const bool is_used_up = path == "-" || S_ISFIFO(info.st_mode);
  return bytes.ok() && is_used_up ? ReplayIfDrained(*std::move(bytes)) : bytes;
}

absl::Status RemoveFile(const std::string& path) {
  return unlink(path.c_str()) == 0 ? absl::OkStatus() : SystemError(path, "cannot remove");
}

bool Exists(const std::string& path) {
  if (access(path.c_str(), F_OK) == 0) return true;
  const std::optional<ArchivePath> member = ArchivePath::Of(path);
  return member && (member->IsFile() || member->IsFolder());
}

bool IsDirectory(const std::string& path) {
  if (const std::optional<ArchivePath> member = PathInsideArchive(path)) return member->IsFolder();
  std::error_code error;
  return fs::is_directory(path, error);
}

bool IsTerminal(const std::string& path) {
  std::error_code error;
  if (!fs::is_character_file(path, error)) return false;
  const int descriptor = open(path.c_str(), O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool terminal = isatty(descriptor) != 0;
  close(descriptor);
  return terminal;
}

bool IsSameFile(const std::string& a, const std::string& b) {
  std::error_code error;
  return fs::equivalent(a, b, error);
}

bool HaveSameBytes(const std::string& a, const std::string& b) {
  const absl::StatusOr<Bytes> first = OpenFile(a), second = OpenFile(b);
  return first.ok() && second.ok() && HaveSameBytes(*first, *second).value_or(false);
}

absl::Status CreateDirectories(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  return error ? Error(path, ": cannot create the folder: ", error.message()) : absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> ListFiles(const std::string& directory) {
  std::vector<std::string> paths;
  if (const std::optional<ArchivePath> archive = ArchivePath::Of(directory)) {
    ASSIGN_OR_RETURN(const std::vector<std::string_view> names, archive->DirectFiles());
    for (const std::string_view name : names) paths.push_back(JoinPath(directory, name));
    return paths;
  }
  std::error_code error;
  for (fs::directory_iterator entry(directory, error), end; entry != end; entry.increment(error)) {
    std::error_code unreadable;
    if (entry->is_regular_file(unreadable)) paths.push_back(entry->path());
  }
  if (error) return Error(directory, ": cannot list the folder: ", error.message());
  std::sort(paths.begin(), paths.end());
  return paths;
}

std::vector<std::string> ListSubfolders(const std::string& directory) {
  if (const std::optional<ArchivePath> archive = ArchivePath::Of(directory))
    return SubfoldersIn(*archive);
  std::vector<std::string> paths = {""};
  std::error_code error;
  constexpr auto kOptions = fs::directory_options::skip_permission_denied;
  for (fs::recursive_directory_iterator entry(directory, kOptions, error), end; entry != end;
       entry.increment(error)) {
    std::error_code unreadable;
    if (!entry->is_directory(unreadable) || entry->is_symlink(unreadable)) continue;
    if (entry->path().filename().native().starts_with('.') ||
        access(entry->path().c_str(), R_OK) != 0) {
      entry.disable_recursion_pending();
    } else {
      paths.push_back(entry->path().lexically_relative(directory));
    }
  }
  std::ranges::sort(paths);
  return paths;
}

std::string JoinPath(std::string_view directory, std::string_view name) {
  return Cat(directory, directory.ends_with('/') ? "" : "/", name);
}

std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view DirectoryName(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "." : path.substr(0, std::max<size_t>(slash, 1));
}

std::string AbsolutePath(const std::string& path) {
  std::error_code error;
  const fs::path absolute = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : absolute.string();
}

}  // namespace xlatool
