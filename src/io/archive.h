// Tar and zip archives. Their members are held in one nameless temporary file, so no name from an
// archive reaches the disk.

#pragma once

#include <map>
#include <string>

#include "io/source.h"

namespace xlatool {

// The files by their paths, which have no `.`, `..` or empty parts.
using Members = std::map<std::string, Bytes, std::less<>>;

enum class ArchiveKind : uint8_t { kNone, kTar, kZip };

// A tar may be compressed with gzip, zstd, xz or bzip2. Only its start is read.
ArchiveKind KindOfArchive(const Bytes& bytes);

// All members together are within --max-temp.
absl::StatusOr<Members> ReadArchive(const Bytes& bytes);

// The same, with each member empty. For a zip, that is quick.
absl::StatusOr<Members> ListArchive(const Bytes& bytes);

}  // namespace xlatool
