#include "document/contents.h"

#include "document/open.h"
#include "io/file.h"

namespace xlatool {

absl::StatusOr<std::vector<Program>> Contents::Matching(const std::string& pattern) const {
  if (!programs.ok() || document) return programs;
  return MatchPrograms(*programs, path, pattern);
}

absl::StatusOr<std::vector<std::string>> Contents::Files() const {
  if (document) return std::vector{*document};
  return ListFiles(path);
}

Contents ListContents(const std::string& path, const ReadOptions& options) {
  const FileAndPart target = SplitPart(path);
  if (!target.part && IsDumpFolder(target.file))
    return {target.file, std::nullopt, ListPrograms(target.file)};
  return {path, path, std::vector{Program{.stages = {{.path = path, .options = options}}}}};
}

std::optional<Stage> CompilerInputOf(const Program& program) {
  if (!program.is_lone_file()) return program.FirstStage();
  const std::optional<Program> whole = ProgramOfFile(SplitPart(program.FirstStage().path).file);
  return whole ? std::optional(whole->FirstStage()) : std::nullopt;
}

}  // namespace xlatool
