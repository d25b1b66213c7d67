// Finds the modules in text as it arrives: in logs, Python strings and Markdown.

#pragma once

#include <string_view>
#include <vector>

#include "hlo/ir/module.h"
#include "hlo/text/parser.h"
#include "io/source.h"

namespace xlatool {

// Where the next `HloModule NAME` that looks like a header is, from `from` on; npos if nowhere.
size_t FindHeader(std::string_view text, size_t from);
// The same for a computation or an instruction at the start of a line, or after a log's prefix.
size_t FindBody(std::string_view text, size_t from);

// Empty if there is no HLO in the text. Errors point into the text as it was given.
// With `allow_loss`, the text may lack any name, or be cut short.
absl::StatusOr<std::vector<Module>> ScrapeModules(const Bytes& text, bool allow_loss,
                                                  ParseLog& log);

}  // namespace xlatool
