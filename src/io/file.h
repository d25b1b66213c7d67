// Files and folders by path. For reading, `ARCHIVE/` is a folder too.

#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/sink.h"
#include "io/source.h"

namespace xlatool {

// Opens a file, or stdin for "-". What cannot seek, such as a pipe, is spooled.
absl::StatusOr<Bytes> OpenFile(const std::string& path);

// Only a file on disk that can seek. Nothing of it is read yet.
absl::StatusOr<Bytes> OpenRegularFile(const std::string& path);

// What becomes of an output's old content if this process has read it.
enum class OldInput : uint8_t { kKeepAsBackup, kDiscard };

// A sink that replaces `path` in one step when it is finished, and otherwise leaves no trace.
// It follows symbolic links and keeps the permissions of the file that it replaces.
// A device, a pipe or a path such as /dev/fd/3 is written directly.
absl::StatusOr<std::unique_ptr<Sink>> CreateFile(const std::string& path,
                                                 OldInput old_input = OldInput::kKeepAsBackup);

absl::Status WriteFile(const std::string& path, const Bytes& data);
absl::Status WriteFile(const std::string& path, std::string data);

absl::Status RemoveFile(const std::string& path);

bool Exists(const std::string& path);
bool IsDirectory(const std::string& path);
// Whether CreateFile would write it directly, so that a second output would follow the first.
bool IsStream(const std::string& path);
bool IsTerminal(const std::string& path);
bool IsSameFile(const std::string& a, const std::string& b);
// False if either cannot be read.
bool HaveSameBytes(const std::string& a, const std::string& b);
absl::Status CreateDirectories(const std::string& path);

// The paths of the files directly in `directory`, sorted.
absl::StatusOr<std::vector<std::string>> ListFiles(const std::string& directory);

// "" and the relative paths of all folders below `directory` that can be read, sorted. Symbolic
// links and hidden folders are not entered.
std::vector<std::string> ListSubfolders(const std::string& directory);

std::string JoinPath(std::string_view directory, std::string_view name);
std::string_view BaseName(std::string_view path);
// "." for a path without a folder.
std::string_view DirectoryName(std::string_view path);
std::string AbsolutePath(const std::string& path);

}  // namespace xlatool
