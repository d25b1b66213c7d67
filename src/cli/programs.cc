#include "cli/programs.h"

#include "cli/files.h"
#include "core/log.h"
#include "hlo/ir/launch.h"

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

void AddProgramsWithoutRuns(const std::vector<Program>& programs, Report& report) {
  for (const Program& program : programs) {
    if (program.is_lone_file() || !program.snapshots.empty()) continue;
    const absl::StatusOr<Document> document = OpenStage(program.LastStage());
    if (document.ok() && DeviceCountsOf(**OnlyModule(*document)).total() > 1) {
      report.Continue(Error(program.Title(), ": runs on several devices, and has no snapshot\n",
                            "XLA writes one under --xla_dump_hlo_unoptimized_snapshots; or save "
                            "its arguments, and name their file"),
                      program.Title());
    } else {
      report.Add({Gap::Kind::kSkipped, Cat(program.Title(), ", which has no snapshot")});
    }
  }
}

FrameChoice FrameChoiceFrom(const Arguments& args) {
  FrameChoice choice{args.Get("frame") == "innermost", args.All("library")};
  for (const std::string_view entry : args.All("source-name")) {
    const size_t sign = entry.rfind('=');
    choice.file_names[entry.substr(0, sign)] = entry.substr(sign + 1);
  }
  return choice;
}

ProgramChoice ProgramChoiceFrom(const Arguments& args) {
  ProgramChoice choice{.module = args.Get("module"), .frame = FrameChoiceFrom(args)};
  if (args.Has("stage")) choice.stage = args.Get("stage");
  return choice;
}

absl::Status RequireOneProgram(const std::string& path, const std::vector<Program>& programs) {
  if (programs.size() == 1) return absl::OkStatus();
  std::vector<std::string> titles;
  for (const Program& program : programs) titles.push_back(program.Title());
  return Error(path, ": holds ", programs.size(), " programs: ", FirstFew(titles),
               "\npick one with --module");
}

}  // namespace xlatool
