// What libarchive reads: tar and zip archives, and single files in xz or zstd. An archive's members
// are held in one nameless temporary file, so no name from it reaches the disk.

#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/sink.h"
#include "io/source.h"

namespace xlatool {

// Maps the path of each member to its content. The paths have no `.`, `..` or empty components.
using Members = std::map<std::string, Bytes, std::less<>>;

// Whether macOS or Windows has added this file, such as `._x.npy` or `Thumbs.db`.
bool IsSystemExtra(std::string_view path);

enum class ArchiveKind : uint8_t { kNone, kTar, kZip };

// Detects the kind from the start of `bytes`. A tar may be compressed with gzip, zstd, xz or bzip2.
ArchiveKind KindOfArchive(const Bytes& bytes);

// Extracts all members. Together they must fit within --max-temp.
absl::StatusOr<Members> ReadArchive(const Bytes& bytes);

// Like ReadArchive, but leaves each member empty. For a zip, this decompresses nothing.
absl::StatusOr<Members> ListArchive(const Bytes& bytes);

// These three read a single file in xz or zstd. io/compression.h adds gzip to them.
bool IsXzOrZstd(const Bytes& bytes);
absl::StatusOr<Bytes> ReadXzOrZstd(const Bytes& bytes);
std::string HeadOfXzOrZstd(const Bytes& bytes, size_t size);

struct ZipEntry {
  std::string name;
  Bytes data;
};

// Returns the entries of a zip in order, except links, under their names as written. An
// uncompressed entry stays a range of `zip`. Checksums are verified at once, except that an
// uncompressed entry over 64 MiB is verified when all of it has been read.
absl::StatusOr<std::vector<ZipEntry>> ReadZip(const Bytes& zip);

// Writes the entries uncompressed. The same entries always give the same bytes.
absl::Status WriteZip(const std::vector<ZipEntry>& entries, Sink& out);

}  // namespace xlatool
