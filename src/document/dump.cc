#include "document/dump.h"

#include <algorithm>

#include "core/number_text.h"
#include "document/dump_files.h"
#include "document/open.h"
#include "io/file.h"

namespace xlatool {
namespace {

bool Matches(const Program& program, const std::string& pattern) {
  const std::optional<int64_t> id = ParseInteger(pattern);
  return (id && std::ranges::count(program.ids, *id) > 0) || MatchesGlob(pattern, program.name) ||
         (!program.build.empty() && MatchesGlob(pattern, Cat(program.name, ".", program.build)));
}

// By the names that tables show.
bool MatchesLoosely(const Program& program, const std::string& pattern) {
  return MatchesGlob(pattern, program.ShortName()) ||
         MatchesGlob(pattern, FunctionName(program.name)) ||
         MatchesGlob(pattern, JoinPath(program.subfolder, program.ShortName()));
}

}  // namespace

Stage Program::FirstStage() const { return stages.empty() ? LastStage() : stages.front(); }

Stage Program::LastStage() const {
  return stages.empty() ? Stage{"snapshot", snapshots.front()} : stages.back();
}

std::optional<Stage> Program::FindStage(const std::string& text) const {
  if (is_lone_file()) return FirstStage();
  const std::vector<std::string> patterns = {
      text, Cat(text, "_optimizations"), Cat("*_", text, "_optimizations"), Cat("*", text, "*")};
  for (const std::string& pattern : patterns) {
    for (auto stage = stages.rbegin(); stage != stages.rend(); ++stage) {
      if (MatchesGlob(pattern, stage->name)) return *stage;
    }
  }
  return std::nullopt;
}

std::string Program::Title() const {
  if (is_lone_file()) return "";
  return Cat(subfolder, subfolder.empty() ? "" : "/", ShortName(), " (", id(), ")");
}

absl::StatusOr<std::vector<Program>> ListPrograms(const std::string& folder) {
  std::vector<Program> programs;
  for (const std::string& subfolder : ListSubfolders(folder)) {
    const std::string path = subfolder.empty() ? folder : JoinPath(folder, subfolder);
    ASSIGN_OR_RETURN(const std::vector<std::string> files, ListFiles(path));
    const int64_t first_run = programs.empty() ? 0 : programs.back().run + 1;
    for (Program& program : GroupDumpFiles(files)) {
      program.folder = path;
      program.subfolder = subfolder;
      program.run += first_run;
      programs.push_back(std::move(program));
    }
  }
  if (!programs.empty()) return programs;
  return Error(folder, ": has no files named module_NNNN.* with a program in them\n",
               "XLA writes those under --xla_dump_to=DIR");
}

absl::StatusOr<std::vector<Program>> MatchPrograms(std::vector<Program> programs,
                                                   const std::string& folder,
                                                   const std::string& pattern) {
  if (pattern.empty()) return programs;
  for (const auto matches : {Matches, MatchesLoosely}) {
    const auto is_wanted = [&](const Program& program) { return matches(program, pattern); };
    if (std::ranges::none_of(programs, is_wanted)) continue;
    std::erase_if(programs, std::not_fn(is_wanted));
    return programs;
  }
  std::vector<std::string> names, titles;
  for (const Program& program : programs) {
    names.push_back(program.ShortName());
    titles.push_back(program.Title());
  }
  return Error(folder, ": has no program named ", Quote(pattern), DidYouMean(pattern, names),
               "\nit has: ", Sample(titles));
}

std::optional<Program> ProgramOfFile(const std::string& path) {
  const std::optional<DumpFileName> own = ParseDumpFileName(BaseName(path));
  if (!own) return std::nullopt;
  const std::string folder(DirectoryName(path));
  std::vector<std::string> files = ListFiles(folder).value_or(std::vector<std::string>());
  // Only files that can be of the same program, so that no other is opened.
  std::erase_if(files, [&](const std::string& file) {
    const std::optional<DumpFileName> name = ParseDumpFileName(BaseName(file));
    if (!name) return true;
    if (name->role == DumpRole::kSnapshot) return BaseName(file) != BaseName(path);
    return own->id ? name->id != own->id : name->module != own->module;
  });
  for (Program& program : GroupDumpFiles(files)) {
    const bool is_own =
        own->role == DumpRole::kSnapshot
            ? !program.snapshots.empty()
            : program.time == own->time && (own->module.empty() || program.name == own->module);
    program.folder = folder;
    if (is_own) return std::move(program);
  }
  return std::nullopt;
}

absl::Status NoSuchStage(const std::string& folder, const std::vector<Program>& programs,
                         const std::string& text) {
  std::vector<std::string> names;
  for (const Program& program : programs) {
    for (const Stage& stage : program.stages) {
      if (std::ranges::count(names, stage.name) == 0) names.push_back(stage.name);
    }
  }
  return Error(folder, ": no stage has ", Quote(text), " in its name", DidYouMean(text, names),
               names.empty() ? "" : "\nit has: ", Sample(names));
}

absl::StatusOr<Document> OpenStage(const Stage& stage) {
  ASSIGN_OR_RETURN(Document document, OpenDocument(stage.path, stage.options));
  RETURN_IF_ERROR(OnlyModule(document).status());
  return document;
}

absl::StatusOr<Document> OpenModules(const Stage& stage) {
  ASSIGN_OR_RETURN(Document document, OpenDocument(stage.path, stage.options));
  ASSIGN_OR_RETURN(const std::vector<Module>* modules, document.modules.Get());
  if (modules->empty()) return OnlyModule(document).status();
  return document;
}

}  // namespace xlatool
