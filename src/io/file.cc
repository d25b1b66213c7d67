#include "io/file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>

#include "core/log.h"
#include "core/number_text.h"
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

// A stream that is opened again has nothing left, and so stands for what it gave at first.
Bytes OrAsBefore(Bytes bytes) {
  static std::mutex mutex;
  static std::map<std::string, Bytes> by_name;
  const std::scoped_lock lock(mutex);
  const auto [kept, is_new] = by_name.try_emplace(bytes.name(), bytes);
  return bytes.empty() ? kept->second : bytes;
}

// Nothing for a path that exists on disk, be it an archive.
std::optional<ArchivePath> BelowArchive(const std::string& path) {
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

// Owns its descriptor.
class StreamFile : public DescriptorSink {
 public:
  using DescriptorSink::DescriptorSink;
  StreamFile(const StreamFile&) = delete;
  ~StreamFile() override {
    if (descriptor_ >= 0) close(descriptor_);
  }
};

// The named temporary file that is being written, if any. Outputs are written one at a time.
std::atomic<const char*> unfinished_file = nullptr;

void RemoveOnInterrupt(const char* path) {
  unfinished_file = path;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const auto handler = [](int received) {
      if (const char* unfinished = unfinished_file) unlink(unfinished);
      std::signal(received, SIG_DFL);
      std::raise(received);
    };
    // It is ignored under nohup, and a command may want to finish what it writes.
    if (const auto old = std::signal(number, handler); old != SIG_DFL) std::signal(number, old);
  }
}

// The data goes to a file without a name where the file system has those, so that not even a
// kill leaves anything behind; elsewhere, as on NFS, to a hidden file beside the target.
class AtomicFile final : public StreamFile {
 public:
  AtomicFile(std::string name, fs::path target, OldInput old_input)
      : StreamFile(-1, std::move(name)), target_(std::move(target)), old_input_(old_input) {}
  ~AtomicFile() override {
    if (!temporary_.empty()) unlink(temporary_.c_str());
    unfinished_file = nullptr;
  }

  absl::Status Open(const struct stat* old) {
    if (Exists("/proc/self/fd")) {
      descriptor_ = open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    }
    const auto create = [&](const char* path) {
      descriptor_ = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, old ? 0600 : 0666);
      return descriptor_ >= 0;
    };
    if (descriptor_ < 0 && !ClaimTemporaryName(create)) return SystemError(name_, "cannot create");
    replaces_ = old != nullptr;
    if (!old) return absl::OkStatus();
    // Only root can give a file away, and some file systems have no permissions.
    if (fchown(descriptor_, old->st_uid, old->st_gid) != 0) {
      std::ignore = fchown(descriptor_, static_cast<uid_t>(-1), old->st_gid);
    }
    fchmod(descriptor_, old->st_mode & 07777);
    return absl::OkStatus();
  }

 private:
  template <class Create>
  bool ClaimTemporaryName(Create create) {
    for (int attempt = 0;; ++attempt) {
      const fs::path path = target_.parent_path() / Cat(".xlatool-", getpid(), "-", attempt);
      if (create(path.c_str())) {
        temporary_ = path;
        RemoveOnInterrupt(temporary_.c_str());
        return true;
      }
      if (errno != EEXIST) return false;
    }
  }

  // What has to reach the disk sets out while the rest is still being made.
  absl::Status Drain(std::string_view data) override {
    RETURN_IF_ERROR(StreamFile::Drain(data));
    if (replaces_) sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
    return absl::OkStatus();
  }

  absl::Status Close() override {
    // The old content may be the only copy, so the new one reaches the disk first.
    if (replaces_ && fdatasync(descriptor_) != 0 && errno != EINVAL)
      return SystemError(name_, "cannot write");
    if (replaces_ && old_input_ == OldInput::kKeepAsBackup && IsInput(target_))
      RETURN_IF_ERROR(KeepBackup(name_));
    const auto link = [self = Cat("/proc/self/fd/", descriptor_)](const char* path) {
      return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
    };
    if ((temporary_.empty() && !ClaimTemporaryName(link)) ||
        close(std::exchange(descriptor_, -1)) != 0 ||
        rename(temporary_.c_str(), target_.c_str()) != 0) {
      return SystemError(name_, "cannot write");
    }
    unfinished_file = nullptr;
    temporary_.clear();
    return absl::OkStatus();
  }

  fs::path target_, temporary_;
  OldInput old_input_;
  bool replaces_ = false;
};

// The number in /dev/fd/N or /proc/self/fd/N. Opening such a path anew would lose its position.
std::optional<int> DescriptorAt(const fs::path& path) {
  const bool names_descriptor =
      IsSameFile(path.parent_path(), "/dev/fd") || IsSameFile(path.parent_path(), "/proc/self/fd");
  return names_descriptor ? ParseInteger<int>(path.filename().native()) : std::nullopt;
}

// Where a chain of symbolic links ends or reaches a descriptor, even if nothing is there yet.
fs::path FollowLinks(const std::string& path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  fs::path target = fs::absolute(path, error);
  for (int hops = 0; hops < kMostLinks && !DescriptorAt(target) && fs::is_symlink(target, error);
       ++hops) {
    target = target.parent_path() / fs::read_symlink(target, error);
  }
  return target;
}

}  // namespace

absl::StatusOr<Bytes> OpenRegularFile(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat info{};
  if (descriptor < 0 || fstat(descriptor, &info) != 0) return SystemError(path, "cannot open");
  RememberInput(descriptor);
  return FileBytes(descriptor, info.st_size, path);
}

absl::StatusOr<Bytes> OpenFile(const std::string& path) {
  KeepOnOneLine(path);
  if (const std::optional<ArchivePath> member = BelowArchive(path)) return member->Open();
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
  return bytes.ok() && is_used_up ? OrAsBefore(*std::move(bytes)) : bytes;
}

absl::StatusOr<std::unique_ptr<Sink>> CreateFile(const std::string& path, OldInput old_input) {
  if (path.empty()) return Error("the output path is empty");
  if (path == "-") return Error("this output cannot go to stdout\ngive -o a path");
  if (path == "/dev/stdout") return std::make_unique<DescriptorSink>(STDOUT_FILENO, path);
  const fs::path target = FollowLinks(path);
  if (const std::optional<int> descriptor = DescriptorAt(target)) {
    if (fcntl(*descriptor, F_GETFD) < 0) return SystemError(path, "cannot write");
    return std::make_unique<DescriptorSink>(*descriptor, path);
  }
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists ? access(path.c_str(), W_OK) != 0 : errno != ENOENT)
    return SystemError(path, "cannot write");
  if (exists && !S_ISREG(old.st_mode)) {
    const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor < 0) return SystemError(path, "cannot write");
    return std::make_unique<StreamFile>(descriptor, path);
  }
  auto file = std::make_unique<AtomicFile>(path, target, old_input);
  RETURN_IF_ERROR(file->Open(exists ? &old : nullptr));
  return file;
}

absl::Status WriteFile(const std::string& path, std::string data) {
  return WriteFile(path, MemoryBytes(std::move(data)));
}

absl::Status WriteFile(const std::string& path, const Bytes& data) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Sink> sink, CreateFile(path));
  sink->Copy(data);
  return sink->Finish();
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
  if (const std::optional<ArchivePath> member = BelowArchive(path)) return member->IsFolder();
  std::error_code error;
  return fs::is_directory(path, error);
}

bool IsStream(const std::string& path) {
  std::error_code error;
  return path == "/dev/stdout" || DescriptorAt(FollowLinks(path)) || fs::is_other(path, error);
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
  if (!first.ok() || !second.ok() || first->size() != second->size()) return false;
  for (uint64_t at = 0; at < first->size(); at += kMiB) {
    const absl::StatusOr<std::string> piece = first->Slice(at, kMiB).ReadAll();
    if (!piece.ok() || piece != second->Slice(at, kMiB).ReadAll()) return false;
  }
  return true;
}

absl::Status CreateDirectories(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  return error ? Error(path, ": cannot create the folder: ", error.message()) : absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> ListFiles(const std::string& directory) {
  std::vector<std::string> paths;
  if (const std::optional<ArchivePath> archive = ArchivePath::Of(directory)) {
    ASSIGN_OR_RETURN(const std::vector<std::string_view> names, archive->OwnFiles());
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
