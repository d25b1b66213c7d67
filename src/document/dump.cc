#include "document/dump.h"

#include <algorithm>
#include <map>

#include "core/number_text.h"
#include "document/dump_names.h"
#include "document/open.h"
#include "io/file.h"
#include "io/text.h"
#include "message/view.h"

namespace xlatool {
namespace {

int StageRank(std::string_view stage) {
  return stage == "before_optimizations"          ? 0
         : IsDigit(stage[0])                      ? 1
         : stage.ends_with("after_optimizations") ? 3
                                                  : 2;
}

void AddFile(const DumpFileName& file, const std::string& path, DumpProgram& program) {
  if (file.role == DumpRole::kSnapshot) return program.snapshots.push_back(path);
  if (file.role == DumpRole::kOptions) {
    program.debug_options = path;
    return;
  }
  auto stage = std::find_if(program.stages.begin(), program.stages.end(),
                            [&](const DumpStage& known) { return known.name == file.stage; });
  if (stage == program.stages.end()) stage = program.stages.insert(stage, {file.stage});
  if (file.role == DumpRole::kAssignment) stage->assignment_path = path;
  if (file.role == DumpRole::kProto || (file.role == DumpRole::kText && stage->path.empty()))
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
  // A file without an id goes to the first compilation of its name, so those with one come first.
  std::map<std::string, int64_t> first_ids;
  for (const bool with_id : {true, false}) {
    for (const std::string& path : paths) {
      const std::optional<DumpFileName> file = ParseDumpFileName(BaseName(path));
      if (!file || file->id.has_value() != with_id) continue;
      const int64_t first = first_ids.try_emplace(file->module, file->id.value_or(0)).first->second;
      AddFile(*file, path, found[{file->id.value_or(first), file->module}]);
    }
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
