// `xlatool memory`.
#include <algorithm>

#include "chart.h"
#include "cli/files.h"
#include "cli/programs.h"
#include "core/log.h"
#include "document/open.h"
#include "document/result_names.h"
#include "hlo/analysis/lineage.h"
#include "io/file.h"
#include "io/gzip.h"
#include "io/text.h"
#include "pasted_report.h"
#include "subject.h"
#include "totals.h"

namespace xlatool {
namespace {

using Subjects = std::vector<Subject>;

Subject MakeSubject(std::string title, ProgramMemory memory, const Arguments& args) {
  const Module& module = *memory.profile.module;
  const std::string path = memory.document.path;
  return {std::move(title), std::move(memory), Sources(module, FrameChoiceFrom(args)),
          BackendOf(BaseName(path), &module), ResultNames(path)};
}

// Nothing if the program lacks the stage that was asked for.
absl::StatusOr<std::optional<Subject>> Analyze(const Program& program, const Arguments& args) {
  const std::optional<Stage> stage = program.FindStage(args.Get("stage"));
  if (args.Has("stage") && !stage) return std::nullopt;
  ASSIGN_OR_RETURN(ProgramMemory memory, args.Has("stage") ? MemoryOf(*stage) : MemoryOf(program));
  return MakeSubject(program.Title(), std::move(memory), args);
}

// Looks among the nearest compilations of the same function for one with other sizes.
void FindOtherSize(Subject& subject, const Program& program, std::vector<Program> others,
                   const Arguments& args) {
  constexpr size_t kMostTried = 4;
  const std::string function = FunctionName(program.name);
  std::erase_if(others, [&](const Program& other) {
    return FunctionName(other.name) != function ||
           other.LastStage().path == program.LastStage().path;
  });
  std::ranges::stable_sort(
      others, {}, [&](const Program& other) { return std::abs(other.id() - program.id()); });
  for (const Program& candidate : std::span(others).first(std::min(others.size(), kMostTried))) {
    std::optional<Subject> other = Analyze(candidate, args).value_or(std::nullopt);
    if (!other || other->profile().is_estimate != subject.profile().is_estimate) continue;
    if (IsAnonymous(function) &&
        !Lineage(*subject.profile().module).IsSameFunction(Lineage(*other->profile().module)))
      continue;
    subject.growth =
        FindGrowth(other->profile(), other->sources, subject.profile(), subject.sources);
    subject.is_the_smaller = subject.growth.input_factor == 0;
    if (subject.is_the_smaller)
      subject.growth =
          FindGrowth(subject.profile(), subject.sources, other->profile(), other->sources);
    if (subject.growth.input_factor == 0) continue;
    subject.other_size = std::make_shared<Subject>(*std::move(other));
    return;
  }
}

// Largest first.
absl::StatusOr<Subjects> AnalyzePrograms(const Contents& contents, const Arguments& args,
                                         Report& report) {
  ASSIGN_OR_RETURN(const std::vector<Program> programs, contents.Matching(args.Get("module")));
  std::vector<std::pair<Subject, const Program*>> found;
  for (const Program& program : programs) {
    absl::StatusOr<std::optional<Subject>> subject = Analyze(program, args);
    report.Continue(subject.status());
    if (subject.ok() && *subject) found.emplace_back(**std::move(subject), &program);
  }
  if (found.empty() && report.exit_status() == 0)
    return NoSuchStage(contents.path, programs, args.Get("stage"));
  std::ranges::stable_sort(
      found, {}, [](const auto& pair) { return -pair.first.profile().main().peak_bytes; });
  Subjects subjects;
  for (auto& [subject, program] : found) {
    if (subjects.empty() || report.json() || report.style().full)
      FindOtherSize(subject, *program, *contents.programs, args);
    subjects.push_back(std::move(subject));
  }
  return subjects;
}

// The module that one of XLA's reports on memory was written with, if its assignment is there too.
std::optional<Subject> AnalyzeBeside(const std::string& path, const Arguments& args) {
  const std::optional<Program> program = ProgramOfFile(path);
  if (!program) return std::nullopt;
  absl::StatusOr<ProgramMemory> memory = MemoryOf(*program);
  if (!memory.ok() || memory->profile.is_estimate) return std::nullopt;
  return MakeSubject(program->Title(), *std::move(memory), args);
}

enum class FileKind : uint8_t { kOther, kAssignment, kUsageText, kUsageProto };

FileKind KindOf(const std::string& path, bool is_text, std::string_view text) {
  if (StartsAsAssignment(text)) return FileKind::kAssignment;
  if (StartsAsUsageReport(text)) return FileKind::kUsageText;
  return !is_text && Contains(BaseName(path), "memory-usage-report") ? FileKind::kUsageProto
                                                                     : FileKind::kOther;
}

absl::Status ExplainAlone(FileKind kind, const Bytes& bytes, Report& report) {
  if (kind == FileKind::kAssignment) {
    ASSIGN_OR_RETURN(const Assignment assignment, ReadAssignmentText(bytes));
    ExplainAssignment(bytes.name(), assignment, report);
  } else {
    ASSIGN_OR_RETURN(const UsageReport usage, kind == FileKind::kUsageText
                                                  ? ReadUsageReportText(bytes)
                                                  : ReadUsageReportProto(bytes));
    ExplainUsage(bytes.name(), usage, report);
  }
  return absl::OkStatus();
}

// Nothing if the file is a report without a module, which is then explained.
absl::StatusOr<Subjects> AnalyzeDocument(const std::string& path, const Arguments& args,
                                         Report& report) {
  ASSIGN_OR_RETURN(const ReadOptions options, ReadOptionsFrom(args));
  const FileAndPart input = SplitPart(path);
  ASSIGN_OR_RETURN(const Bytes file, OpenFile(input.file));
  ASSIGN_OR_RETURN(const Bytes bytes, GunzipIfCompressed(file));
  ASSIGN_OR_RETURN(const std::optional<DecodedText> text, DecodeText(bytes));
  const Bytes plain = text && !input.part ? text->bytes : Bytes();
  ASSIGN_OR_RETURN(const std::string head, plain.Slice(0, kMiB).ReadAll());
  const absl::Status no_chart = Error(bytes.name(), ": a report has no schedule to chart");
  const bool is_text = text && !text->could_be_binary;
  if (const FileKind kind = KindOf(input.file, is_text, head); kind != FileKind::kOther) {
    if (std::optional<Subject> subject = AnalyzeBeside(input.file, args))
      return Subjects{*std::move(subject)};
    if (args.Has("output")) return no_chart;
    RETURN_IF_ERROR(
        ExplainAlone(kind, kind == FileKind::kUsageProto ? bytes : text->bytes, report));
    return Subjects();
  }
  ASSIGN_OR_RETURN(const OomLog log, ReadOomLog(plain));
  const auto explain_log = [&]() -> absl::StatusOr<Subjects> {
    if (args.Has("output")) return no_chart;
    if (!text->encoding_fault.ok()) Warn(text->encoding_fault.message());
    ExplainReports(bytes.name(), log, report);
    return Subjects();
  };
  // A module tells more than an error without a list.
  const bool has_list = std::ranges::any_of(log.reports, [](const OomReport& one) {
    return !one.buffers.empty() && !one.failure.buffer;
  });
  if (!log.reports.empty() && (has_list || !log.has_module)) return explain_log();
  absl::StatusOr<Document> document = ReadDocument(bytes, options);
  if (!log.reports.empty()) {
    if (!document.ok() || !OnlyModule(*document).ok()) return explain_log();
    Note(bytes.name(), ": at line ", log.reports[0].line, " the log also says that it ",
         ShortfallText(log.reports[0].failure));
  }
  if (document.ok() && input.part) document = Select(*document, *input.part);
  RETURN_IF_ERROR(document.status());
  ASSIGN_OR_RETURN(ProgramMemory memory, MemoryOfFile(*document));
  std::string title = memory.profile.module->name;
  return Subjects{MakeSubject(std::move(title), std::move(memory), args)};
}

absl::Status RunMemory(const Arguments& args, Report& report) {
  ASSIGN_OR_RETURN(const Contents contents, ContentsOf(args, args.Get("INPUT")));
  ASSIGN_OR_RETURN(const Subjects subjects, contents.document
                                                ? AnalyzeDocument(*contents.document, args, report)
                                                : AnalyzePrograms(contents, args, report));
  if (subjects.empty()) return absl::OkStatus();
  for (const Subject& subject : subjects) {
    for (const std::string& warning : subject.memory.warnings) Warn(warning);
  }
  const std::string by = args.Has("by") ? args.Get("by") : "source";
  const size_t shown = report.json() || report.style().full ? subjects.size() : 1;
  for (const Subject& subject : std::span(subjects).first(shown)) {
    if (report.json()) {
      Json row = PeakJson(subject, by);
      AddAdviceJson(subject, row);
      report.Row(row);
    } else {
      PrintPeak(subject, by, report);
      PrintAdvice(subject, report);
    }
  }
  if (shown < subjects.size()) {
    report.Paragraph(Cat("This is the largest of ", subjects.size(),
                         " programs. --module picks another, and --full shows all."),
                     Color::kDim);
  }
  if (!args.Has("output")) return absl::OkStatus();
  const SpaceProfile& space = subjects[0].profile().main();
  return WriteFile(args.Get("output"),
                   ChartSvg(space, Heading(subjects[0]), PeakText(subjects[0], space)));
}

const Registration<Command> kMemory({
    .name = "memory",
    .summary = "Show what takes a program's memory, or explain an out-of-memory report",
    .examples = {"xlatool memory /tmp/dump", "xlatool memory module.hlo.pb --by op -o chart.svg",
                 "xlatool memory error.log"},
    .parameters = {Positional("INPUT",
                              "A dump folder, a module, a buffer assignment, a usage report, or a "
                              "log with an out-of-memory error"),
                   Option("by", "source|op|shape",
                          "How to group the buffers that are live at the peak"),
                   ModuleOption(), StageOption(), FrameOption(),
                   Option("output", "CHART.svg", "Also write the chart as SVG", 'o')},
    .reads_files = true,
    .details =
        "It goes on to say which arguments could be donated, which buffers a loop stacks for the "
        "backward pass and, if a dump has the program at two sizes, which grow faster than the "
        "input.",
    .run = RunMemory,
});

}  // namespace
}  // namespace xlatool
