// `xlatool info`: what files hold.
#include "cli/files.h"
#include "cli/programs.h"
#include "document/open.h"
#include "summaries.h"

namespace xlatool {
namespace {

absl::Status ReportFileSummary(const Document& document, const std::string& pattern,
                               DuplicateFinder& duplicates, Report& report) {
  if (document.single_use) {
    report.Write(DescribeSingleUseFile(document));
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const FileSummary summary, SummarizeFile(document, pattern));
  report.Write(DescribeFile(document, summary, duplicates.Add(document, summary), report));
  return absl::OkStatus();
}

// With a pattern, only the programs that match are shown, each with its arguments.
absl::Status ReportDumpSummary(const Contents& contents, const std::string& pattern,
                               Report& report) {
  ASSIGN_OR_RETURN(const std::vector<Program> chosen, contents.Matching(pattern));
  const DumpSummary dump = SummarizeDump(*contents.programs, chosen);
  for (const Gap& gap : dump.gaps) report.Add(gap);
  Description description = DescribeDump(dump, report);
  if (!pattern.empty()) {
    for (const Program& program : chosen) {
      const absl::StatusOr<Document> document = OpenStage(program.FirstStage());
      if (!document.ok()) continue;
      const ModuleSummary module = SummarizeModule(**OnlyModule(*document), document->path);
      description.Show(Cat(program.Title(), ", ", program.FirstStage().name, ":"), Tone::kHeading)
          .AddPart("", DescribeSignature(module, report));
    }
  }
  report.Write(description);
  return absl::OkStatus();
}

absl::Status RunInfo(const Arguments& args, Report& report) {
  ASSIGN_OR_RETURN(const ReadOptions options, ReadOptionsFrom(args));
  DuplicateFinder duplicates;
  const auto describe = [&](const std::string& path) -> absl::Status {
    ASSIGN_OR_RETURN(const Document document, OpenDocument(path, options));
    return ReportFileSummary(document, args.Get("module"), duplicates, report);
  };
  for (const std::string& input : args.All("PATH")) {
    const Contents contents = ListContents(input);
    if (contents.document) {
      report.Continue(describe(*contents.document), input);
      continue;
    }
    const absl::StatusOr<std::vector<Program>>& programs = contents.programs;
    if (programs.ok())
      report.Continue(ReportDumpSummary(contents, args.Get("module"), report), input);
    if (programs.ok() && (programs->front().subfolder.empty() || args.Has("module"))) continue;
    // In a folder that is no dump itself, each file is described. If its subfolders are dumps, a
    // file that cannot be read is no error, because it need not be XLA's.
    const std::vector<std::string> paths = contents.Files().value_or(std::vector<std::string>());
    if (paths.empty()) report.Continue(programs.status(), input);
    for (const std::string& path : paths) {
      if (const absl::Status status = describe(path); !programs.ok()) report.Continue(status, path);
    }
  }
  return absl::OkStatus();
}

const Registration<Command> kInfo({
    .name = "info",
    .question = Question::kContents,
    .summary = "Say what files hold, and which are duplicates",
    .examples = {"xlatool info snapshot.pb", "xlatool info /tmp/dump",
                 "xlatool info /tmp/dump --module jit_train_step"},
    .parameters = {Positionals("PATH", "A file, a SavedModel, or a dump as a folder or an archive"),
                   ModuleOption()},
    .reads_files = true,
    .is_question = true,
    .run = RunInfo,
});

}  // namespace
}  // namespace xlatool
