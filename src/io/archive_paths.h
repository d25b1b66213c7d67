// Paths that lead into an archive, such as `dump.tar.gz/run/module_0000.f.txt`. Through these, the
// functions of file.h take an archive for a folder.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/archive.h"

namespace xlatool {

class ArchivePath {
 public:
  // Nothing unless the path is an archive on disk, or lies below one. Each archive is read once.
  static std::optional<ArchivePath> Of(const std::string& path);

  bool is_whole() const { return inner_.empty(); }
  bool is_zip() const;
  // In an archive that cannot be read, every path counts as a file, whose opening says why.
  bool IsFile() const;
  bool IsFolder() const;
  absl::StatusOr<Bytes> Open() const;

  // The paths of all files below this one, relative to it and sorted.
  absl::StatusOr<std::vector<std::string_view>> AllFiles() const;
  // The names of the files directly in it.
  absl::StatusOr<std::vector<std::string_view>> OwnFiles() const;

 private:
  struct Archive;

  ArchivePath(Archive& archive, std::string inner) : archive_(&archive), inner_(std::move(inner)) {}
  std::string Prefix() const { return is_whole() ? "" : inner_ + "/"; }

  Archive* archive_;
  std::string inner_;
};

}  // namespace xlatool
