#include "cli/programs.h"

#include "cli/files.h"

namespace xlatool {

absl::StatusOr<Contents> ContentsOf(const Arguments& args, const std::string& path) {
  ASSIGN_OR_RETURN(const ReadOptions options, ReadOptionsFrom(args));
  return ListContents(path, options);
}

absl::StatusOr<std::vector<Program>> ProgramsOf(const Arguments& args, const std::string& path) {
  ASSIGN_OR_RETURN(const Contents contents, ContentsOf(args, path));
  return contents.Matching(args.Get("module"));
}

absl::Status RequireOneProgram(const std::string& path, const std::vector<Program>& programs) {
  if (programs.size() == 1) return absl::OkStatus();
  std::vector<std::string> titles;
  for (const Program& program : programs) titles.push_back(program.Title());
  return Error(path, ": holds ", programs.size(), " programs: ", Sample(titles),
               "\npick one with --module");
}

}  // namespace xlatool
