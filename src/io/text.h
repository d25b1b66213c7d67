// The one place that deals with text as people save it. Parsers see UTF-8 with `\n`.

#pragma once

#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "io/source.h"

namespace xlatool {

struct DecodedText {
  Bytes bytes;
  // A log can hold a few control characters, and so can a binary message with long names.
  bool could_be_binary = false;
};

// The bytes as plain text, or nothing if they are binary. A byte order mark goes, UTF-16 is
// converted, and line ends become `\n`; outside quotes, unusual spaces become plain ones and
// terminal codes go. Lines keep their numbers.
absl::StatusOr<std::optional<DecodedText>> DecodeText(const Bytes& bytes);

// Opens a file that has to be text, compressed or not.
absl::StatusOr<Bytes> OpenTextFile(const std::string& path);

// Looks below a title, a shell prompt or a Markdown fence for content that `knows` accepts, and
// tells the user what it skipped. `head` is the start of `text`, and the same holds for the
// arguments of `knows`.
std::optional<Bytes> FindBelowTitle(const Bytes& text, std::string_view head,
                                    absl::FunctionRef<bool(const Bytes&, std::string_view)> knows);

// `text` from its first line that is neither blank nor a `#` comment.
std::string_view SkipComments(std::string_view text);

}  // namespace xlatool
