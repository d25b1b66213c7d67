#include "cli/programs.h"

#include "cli/files.h"
#include "core/log.h"

namespace xlatool {

absl::StatusOr<Contents> ContentsOf(const Arguments& args, const std::string& path) {
  ASSIGN_OR_RETURN(const ReadOptions options, ReadOptionsFrom(args));
  Contents contents = ListContents(path, options);
  WarnOfIdleModule(args, contents);
  return contents;
}

void WarnOfIdleModule(const Arguments& args, const Contents& contents) {
  if (args.Has("module") && !contents.is_dump())
    Warn(contents.path, ": --module is for dumps; in a file, FILE:module.N picks a module");
}

absl::StatusOr<std::vector<Program>> ProgramsOf(const Arguments& args, const std::string& path) {
  ASSIGN_OR_RETURN(const Contents contents, ContentsOf(args, path));
  return contents.Matching(args.Get("module"));
}

std::optional<Stage> ChosenStage(const Program& program, const Arguments& args) {
  return args.Has("stage") ? program.FindStage(args.Get("stage")) : program.LastStage();
}

void NoteLargestOf(size_t shown, size_t count, Report& report) {
  if (shown >= count) return;
  report.Paragraph(Cat("This is the largest of ", count,
                       " programs. --module picks another, and --full shows all."),
                   Color::kDim);
}

absl::Status RequireOneProgram(const std::string& path, const std::vector<Program>& programs) {
  if (programs.size() == 1) return absl::OkStatus();
  std::vector<std::string> titles;
  for (const Program& program : programs) titles.push_back(program.Title());
  return Error(path, ": holds ", programs.size(), " programs: ", Sample(titles),
               "\npick one with --module");
}

}  // namespace xlatool
