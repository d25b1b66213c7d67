// The one place that deals with encodings and line ends. Parsers see UTF-8 with `\n`.

#pragma once

#include <optional>

#include "io/source.h"

namespace xlatool {

// The bytes as plain text, or nothing if they are binary. A byte order mark goes, UTF-16 is
// converted, and line ends become `\n`; outside quotes, no-break spaces become spaces and
// terminal colour codes go. Lines keep their numbers.
absl::StatusOr<std::optional<Bytes>> DecodeText(const Bytes& bytes);

// Opens a file that has to be text, compressed or not.
absl::StatusOr<Bytes> OpenTextFile(const std::string& path);

}  // namespace xlatool
