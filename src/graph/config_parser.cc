#include "graph/config_parser.h"

#include "core/registry.h"
#include "io/text.h"

namespace xlatool {

absl::StatusOr<GraphConfig> ReadConfigFile(const std::string& path) {
  ASSIGN_OR_RETURN(const Bytes bytes, OpenTextFile(path));
  ASSIGN_OR_RETURN(const std::string text, bytes.ReadAll());
  const ConfigParser* best = nullptr;
  int best_score = 0;
  std::vector<std::string_view> names;
  for (const ConfigParser& parser : Registry<ConfigParser>::All()) {
    if (!parser.score) continue;
    names.push_back(parser.name);
    if (const int score = parser.score(text); score > best_score) {
      best = &parser;
      best_score = score;
    }
  }
  if (!best)
    return bytes.ErrorAtText(
        0, Cat("not an import configuration\nthe known forms are: ", Join(names, ", ")));
  return best->parse(bytes);
}

}  // namespace xlatool
