// The one place that deals with what pasting adds to text: line ends, odd spaces, terminal codes,
// titles, fences and the prefixes of loggers.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "io/source.h"

namespace xlatool {

struct CleanText {
  Bytes bytes;
  // Where in `bytes` the first byte outside quotes is that is not UTF-8.
  std::optional<uint64_t> first_stray_byte;
};

// Line ends become `\n`. Outside quotes, unusual spaces become plain ones and terminal codes go.
// Lines keep their numbers.
absl::StatusOr<CleanText> CleanPastedText(const Bytes& text);

// Looks below a title, a shell prompt or a Markdown fence for content that `knows` accepts, and
// tells the user what it skipped. `head` is the start of `text`, and the same holds for the
// arguments of `knows`.
std::optional<Bytes> FindBelowTitle(const Bytes& text, std::string_view head,
                                    absl::FunctionRef<bool(const Bytes&, std::string_view)> knows);

// Overwrites with spaces what a logger put before each line of the content in [start, end), which
// keeps all offsets. Lines without that prefix go too, unless they `may_belong` to the content.
// Returns whether there was a prefix.
bool BlankLogPrefixes(std::string& text, size_t start, size_t end,
                      absl::FunctionRef<bool(std::string_view)> may_belong);

// Content that was pasted as a string of Python or JSON.
struct UnescapedString {
  std::string text;
  // Where each of its bytes comes from, and last where the string ends.
  std::vector<size_t> origins;
};

// From `start`, which is inside the string, to `quote` or the end of the line.
UnescapedString UnescapeString(std::string_view text, size_t start, char quote);

// `text` from its first line that is neither blank nor a `#` comment.
std::string_view SkipComments(std::string_view text);

}  // namespace xlatool
