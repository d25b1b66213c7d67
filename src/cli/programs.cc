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

}  // namespace xlatool
