#include "document/dump.h"

#include <algorithm>
#include <map>

#include "core/number_text.h"
#include "document/open.h"
#include "io/file.h"
#include "io/text.h"
#include "message/view.h"

namespace xlatool {
namespace {

enum class Role : uint8_t { kOther, kProto, kText, kAssignment, kSnapshot, kOptions };

// `[MICROSECONDS.]module_NNNN.MODULE.SUFFIX`, where MODULE can hold dots or be missing.
struct FileName {
  int64_t id = 0;
  std::string module, stage;
  Role role = Role::kOther;
};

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

std::optional<FileName> ParseFileName(std::string_view name) {
  ConsumeSuffix(name, ".gz");
  if (const size_t dot = name.find('.'); IsNumber(name.substr(0, dot)))
    name.remove_prefix(std::min(dot + 1, name.size()));
  if (!ConsumePrefix(name, "module_") || !Contains(name, ".")) return std::nullopt;
  FileName file;
  // The older client puts the module's name where the id belongs.
  if (const auto id = ParseInteger(name.substr(0, name.find('.')))) {
    file.id = *id;
    name.remove_prefix(name.find('.'));
  }
  const size_t run = std::min(name.rfind(".snapshot."), name.rfind(".execution_"));
  if (run != std::string_view::npos && (name.ends_with(".pb") || name.ends_with("snapshot.txt"))) {
    file.role = Role::kSnapshot;
    name = name.substr(0, run);
  } else {
    file.role = ConsumeSuffix(name, ".debug_options")           ? Role::kOptions
                : ConsumeSuffix(name, ".hlo.pb")                ? Role::kProto
                : ConsumeSuffix(name, "-buffer-assignment.txt") ? Role::kAssignment
                : ConsumeSuffix(name, ".txt")                   ? Role::kText
                                                                : Role::kOther;
  }
  ConsumePrefix(name, ".");
  const std::vector<std::string_view> parts = Split(name, '.');
  const bool staged = file.role != Role::kSnapshot && file.role != Role::kOptions;
  const size_t start = staged ? StageStart(parts) : parts.size();
  file.module = Join(std::span(parts).first(start), ".");
  file.stage = Join(std::span(parts).subspan(start), ".");
  return file.role == Role::kOther || (staged && file.stage.empty()) ? std::nullopt
                                                                     : std::optional(file);
}

int StageRank(std::string_view stage) {
  return stage == "before_optimizations"          ? 0
         : IsDigit(stage[0])                      ? 1
         : stage.ends_with("after_optimizations") ? 3
                                                  : 2;
}

void AddFile(const FileName& file, const std::string& path, DumpProgram& program) {
  if (file.role == Role::kSnapshot) return program.snapshots.push_back(path);
  if (file.role == Role::kOptions) {
    program.debug_options = path;
    return;
  }
  auto stage = std::find_if(program.stages.begin(), program.stages.end(),
                            [&](const DumpStage& known) { return known.name == file.stage; });
  if (stage == program.stages.end()) stage = program.stages.insert(stage, {file.stage});
  if (file.role == Role::kAssignment) stage->assignment_path = path;
  if (file.role == Role::kProto || (file.role == Role::kText && stage->path.empty()))
    stage->path = path;
}

}  // namespace

std::optional<DumpStage> DumpProgram::LastStage(const std::string& pattern) const {
  for (auto stage = stages.rbegin(); stage != stages.rend(); ++stage) {
    if (MatchesGlob(pattern, stage->name)) return *stage;
  }
  return pattern == "*" && !snapshots.empty() ? std::optional(DumpStage{"snapshot", snapshots[0]})
                                              : std::nullopt;
}

std::optional<DumpStage> DumpProgram::FirstStage() const {
  return stages.empty() ? LastStage() : stages[0];
}

absl::StatusOr<std::vector<DumpProgram>> ListPrograms(const std::string& folder,
                                                      const std::string& pattern) {
  ASSIGN_OR_RETURN(const std::vector<std::string> paths, ListFiles(folder));
  std::map<std::pair<int64_t, std::string>, DumpProgram> found;
  for (const std::string& path : paths) {
    if (const std::optional<FileName> file = ParseFileName(BaseName(path)))
      AddFile(*file, path, found[{file->id, file->module}]);
  }
  std::vector<DumpProgram> programs;
  std::vector<std::string> names;
  for (auto& [key, program] : found) {
    std::tie(program.id, program.name) = key;
    std::erase_if(program.stages, [](const DumpStage& stage) { return stage.path.empty(); });
    std::sort(program.stages.begin(), program.stages.end(),
              [](const DumpStage& a, const DumpStage& b) {
                return std::pair(StageRank(a.name), a.name) < std::pair(StageRank(b.name), b.name);
              });
    if (!program.LastStage()) continue;
    names.push_back(program.name);
    if (pattern.empty() || MatchesGlob(pattern, program.name) ||
        ParseInteger(pattern) == program.id)
      programs.push_back(std::move(program));
  }
  if (!programs.empty()) return programs;
  if (names.empty())
    return Error(folder,
                 ": has no files named module_NNNN.* with a program in them\nXLA writes those "
                 "under --xla_dump_to=DIR");
  return Error(folder, ": has no program named ", Quote(pattern), DidYouMean(pattern, names));
}

absl::StatusOr<Document> OpenStage(const DumpStage& stage) {
  ASSIGN_OR_RETURN(Document document, OpenDocument(stage.path, {.quiet = true}));
  RETURN_IF_ERROR(OnlyModule(document).status());
  return document;
}

absl::StatusOr<MemoryProfile> ProfileDocument(const Document& document,
                                              const std::string& assignment_path) {
  ASSIGN_OR_RETURN(const Module* module, OnlyModule(document));
  std::optional<Assignment> assignment;
  if (document.type &&
      (document.type->name == "xla.HloProto" || document.type->name == "xla.HloSnapshot")) {
    ASSIGN_OR_RETURN(const Message* message, document.message.Get());
    Window window(message->bytes);
    const MessageView view(window, BuiltinType(document.type->name));
    const Bytes proto =
        (view.type().Find("hlo") ? view.Child("hlo") : view).Payload("buffer_assignment");
    if (!proto.empty()) {
      ASSIGN_OR_RETURN(assignment, ReadAssignmentProto(proto, *module));
    }
  }
  if (!assignment && !assignment_path.empty()) {
    ASSIGN_OR_RETURN(const Bytes text, OpenTextFile(assignment_path));
    ASSIGN_OR_RETURN(assignment, ReadAssignmentText(text, *module));
  }
  return ProfileMemory(*module, assignment ? &*assignment : nullptr);
}

}  // namespace xlatool
