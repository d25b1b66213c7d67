#include "document/dump_names.h"

#include <algorithm>

#include "core/number_text.h"
#include "core/strings.h"

namespace xlatool {
namespace {

bool IsNumber(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), IsDigit);
}

// Where the stage starts among the dotted parts, or their number if they end in none.
size_t StageStart(const std::vector<std::string_view>& parts) {
  const std::string_view last = parts.back();
  // "sm_8.0_gpu_after_optimizations" has a dot of its own.
  if (last.ends_with("after_optimizations"))
    return parts.size() - (parts.size() > 1 && parts[parts.size() - 2].starts_with("sm_") ? 2 : 1);
  if (last == "before_optimizations") return parts.size() - 1;
  for (size_t i = parts.size() - std::min<size_t>(parts.size(), 2); i-- > 0;) {
    if (parts[i].size() == 4 && IsNumber(parts[i])) return i;
  }
  return parts.size() -
         ((last.starts_with("before_") || last.starts_with("after_")) && !Contains(last, "-") ? 1
                                                                                              : 0);
}

}  // namespace

std::optional<DumpFileName> ParseDumpFileName(std::string_view name) {
  ConsumeSuffix(name, ".gz");
  if (const size_t dot = name.find('.'); IsNumber(name.substr(0, dot)))
    name.remove_prefix(std::min(dot + 1, name.size()));
  if (!ConsumePrefix(name, "module_") || !Contains(name, ".")) return std::nullopt;
  DumpFileName file;
  // TensorFlow's client puts the module's name where the id belongs.
  file.id = ParseInteger(name.substr(0, name.find('.')));
  if (file.id) name.remove_prefix(name.find('.'));
  const size_t run = std::min(name.rfind(".snapshot."), name.rfind(".execution_"));
  if (run != std::string_view::npos && (name.ends_with(".pb") || name.ends_with("snapshot.txt"))) {
    file.role = DumpRole::kSnapshot;
    name = name.substr(0, run);
  } else {
    file.role = ConsumeSuffix(name, ".debug_options")           ? DumpRole::kOptions
                : ConsumeSuffix(name, ".hlo.pb")                ? DumpRole::kProto
                : ConsumeSuffix(name, "-buffer-assignment.txt") ? DumpRole::kAssignment
                : ConsumeSuffix(name, ".txt")                   ? DumpRole::kText
                                                                : DumpRole::kOther;
  }
  ConsumePrefix(name, ".");
  const std::vector<std::string_view> parts = Split(name, '.');
  const bool staged = file.role != DumpRole::kSnapshot && file.role != DumpRole::kOptions;
  const size_t start = staged ? StageStart(parts) : parts.size();
  file.module = Join(std::span(parts).first(start), ".");
  file.stage = Join(std::span(parts).subspan(start), ".");
  return file.role == DumpRole::kOther || (staged && file.stage.empty()) ? std::nullopt
                                                                         : std::optional(file);
}

}  // namespace xlatool
