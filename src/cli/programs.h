// The options that commands about programs share, and the programs that those pick.

#pragma once

#include "answers/ranking.h"
#include "cli/command.h"
#include "dump/contents.h"
#include "hlo/flow/source.h"

namespace xlatool {

inline Parameter ModuleOption() {
  return Option("module", "NAME",
                "In a dump folder, the programs with this id or matching this pattern");
}

inline Parameter StageOption() {
  return Option(
      "stage", "TEXT",
      "In a dump folder, the stage with this name, or else the last whose name contains it");
}

inline Parameter FrameOption() {
  return Option(
      "frame", "user|innermost",
      "Which frame of a stack is the source; by default the innermost outside installed packages");
}

inline Parameter LibraryOption() {
  return Option("library", "GLOB",
                "Count these files or folders as installed packages too; can be repeated");
}

FrameChoice FrameChoiceFrom(const Arguments& args);
ProgramChoice ProgramChoiceFrom(const Arguments& args);

// A file is read as InputParameters say.
absl::StatusOr<Contents> ContentsOf(const Arguments& args, const std::string& path);

// Warns that --module has no effect, if it is given with a file on its own.
void WarnOfIdleModule(const Arguments& args, const Contents& contents);
// Returns the programs that --module picks.
absl::StatusOr<std::vector<Program>> ProgramsOf(const Arguments& args, const std::string& path);
// Records what a question about a dump's runs cannot cover. A program without a snapshot is
// skipped, as it may never have run. But it fails if it is for several devices, since XLA's CPU
// writes no snapshot of those.
void AddProgramsWithoutRuns(const std::vector<Program>& programs, Report& report);
absl::Status RequireOneProgram(const std::string& path, const std::vector<Program>& programs);

// Calls `show(answer, is_largest)` for the largest program, or for all under --json and --full.
template <class Answer, class Show>
absl::Status ReportLargest(const Ranking<Answer>& ranking, Report& report, Show show) {
  for (const Gap& gap : ranking.gaps) report.Add(gap);
  const size_t count = ranking.answers.size();
  const size_t shown = report.style().full ? count : std::min<size_t>(count, 1);
  RETURN_IF_ERROR(report.WriteFirst(shown, count, [&](size_t i) -> absl::Status {
    ASSIGN_OR_RETURN(const Answer answer, ranking.answers[i]());
    return show(answer, i == 0);
  }));
  if (shown < count)
    report.Paragraph(Cat("This is the largest of ", count,
                         " programs. --module picks another, and --full shows all."),
                     Tone::kAside);
  return absl::OkStatus();
}

}  // namespace xlatool
