// Zip archives, through minizip.

#pragma once

#include <string>
#include <vector>

#include "io/sink.h"
#include "io/source.h"

namespace xlatool {

struct ZipEntry {
  std::string name;
  Bytes data;
};

// A stored entry stays where it is, and has its checksum verified unless it is over 64 MiB.
// Compressed entries are spooled, and always verified.
absl::StatusOr<std::vector<ZipEntry>> ReadZip(const Bytes& archive);

// Without compression.
absl::Status WriteZip(const std::vector<ZipEntry>& entries, Sink& out);

}  // namespace xlatool
