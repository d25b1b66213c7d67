#include "graph/config_parser.h"

#include "core/log.h"
#include "core/registry.h"
#include "io/text.h"

namespace xlatool {

absl::StatusOr<GraphConfig> ReadConfigFile(const std::string& path) {
  ASSIGN_OR_RETURN(const Bytes bytes, OpenTextFile(path));
  ASSIGN_OR_RETURN(const std::string text, bytes.ReadAll());
  constexpr int kMostTitleLines = 20;
  const ConfigParser* best = nullptr;
  int best_score = 0;
  size_t start = 0;
  std::vector<std::string_view> names;
  for (int line = 0; line <= kMostTitleLines; ++line) {
    for (const ConfigParser& parser : Registry<ConfigParser>::All()) {
      if (!parser.score) continue;
      if (line == 0) names.push_back(parser.name);
      if (const int score = parser.score(std::string_view(text).substr(start));
          score > best_score) {
        best = &parser;
        best_score = score;
      }
    }
    if (best) break;
    // What follows a brace is the inside of something else, and not the content below a title.
    const size_t end = text.find_first_of("{\n", start);
    if (end == std::string::npos || text[end] == '{') break;
    start = end + 1;
  }
  if (!best) {
    return bytes.ErrorAtText(
        0, Cat("not an import configuration\nthe known forms are: ", Join(names, ", ")));
  }
  if (start > 0) Note(bytes.name(), ": skipped the text above the content");
  if (Trim(text).empty())
    Warn(bytes.name(), ": the file is empty, so all settings have their defaults");
  const size_t fence = start > 0 ? text.find("\n```", start) : std::string::npos;
  return best->parse(bytes.Slice(0, fence).Slice(start));
}

}  // namespace xlatool
