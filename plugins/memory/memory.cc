// `xlatool memory`.
#include <algorithm>
#include <map>

#include "chart.h"
#include "cli/files.h"
#include "core/log.h"
#include "document/dump.h"
#include "document/open.h"
#include "hlo/source.h"
#include "io/file.h"
#include "io/gzip.h"
#include "io/text.h"
#include "pasted_report.h"
#include "shape/text.h"

namespace xlatool {
namespace {

struct Subject {
  Document document;
  const Module* module;
  MemoryProfile profile;
  std::string title;
};

absl::StatusOr<Subject> Analyze(Document document, const std::string& assignment_path) {
  ASSIGN_OR_RETURN(const Module* module, OnlyModule(document));
  ASSIGN_OR_RETURN(MemoryProfile profile, ProfileDocument(document, assignment_path));
  return Subject{std::move(document), module, std::move(profile), module->name};
}

std::string NameOf(const LiveValue& value) {
  return Cat(value.instruction->name, value.index.empty() ? "" : PathText(value.index));
}

struct Group {
  std::string key;
  int64_t bytes = 0, count = 0;
  const LiveValue* largest = nullptr;
};

std::vector<Group> Groups(const Subject& subject, const std::string& by) {
  std::map<std::string, Group> groups;
  for (const size_t place : subject.profile.at_peak) {
    const LiveValue& value = subject.profile.liveness.values[place];
    const std::string_view op_name = OpNameOf(*value.instruction);
    std::string key = by == "shape" ? ShapeText(*value.shape)
                      : by == "op"
                          ? std::string(op_name.empty() ? value.instruction->opcode : op_name)
                      : value.is_argument ? "(arguments)"
                                          : SourceOf(*subject.module, *value.instruction);
    if (key.empty()) key = value.instruction->opcode == "constant" ? "(constants)" : "(no source)";
    Group& group = groups.try_emplace(key, Group{key, 0, 0, &value}).first->second;
    group.bytes = AddBytes(group.bytes, value.bytes);
    ++group.count;
  }
  std::vector<Group> sorted;
  sorted.reserve(groups.size());
  for (auto& [key, group] : groups) sorted.push_back(std::move(group));
  std::stable_sort(sorted.begin(), sorted.end(),
                   [](const Group& a, const Group& b) { return a.bytes > b.bytes; });
  return sorted;
}

Json RowOf(const Subject& subject, const std::string& by) {
  const MemoryProfile& profile = subject.profile;
  Json::Array buffers, groups;
  for (const size_t place : profile.at_peak) {
    const LiveValue& value = profile.liveness.values[place];
    Json& buffer = buffers.emplace_back()
                       .Add("bytes", value.bytes)
                       .Add("shape", ShapeText(*value.shape))
                       .Add("instruction", value.instruction->name);
    buffer.Add("source", NullIfEmpty(SourceOf(*subject.module, *value.instruction)))
        .Add("op_name", NullIfEmpty(OpNameOf(*value.instruction)));
    buffer.Add("index", value.index).Add("start", value.start).Add("end", value.end);
  }
  for (const Group& group : Groups(subject, by))
    groups.push_back(
        Json().Add(by, group.key).Add("bytes", group.bytes).Add("buffers", group.count));
  Json row;
  row.Add("module", subject.module->name)
      .Add("path", subject.document.path)
      .Add("basis", profile.is_estimate ? "estimate" : "buffer-assignment");
  row.Add("argument_bytes", profile.argument_bytes)
      .Add("output_bytes", profile.output_bytes)
      .Add("temp_bytes", profile.temp_bytes);
  row.Add("alias_bytes", profile.alias_bytes)
      .Add("peak_bytes", profile.peak_bytes)
      .Add("peak_step", profile.peak_step);
  return row.Add("buffers", std::move(buffers)).Add("groups", std::move(groups));
}

std::string PeakText(const Subject& subject) {
  const Instruction& at = *subject.profile.liveness.steps[subject.profile.peak_step];
  const std::string source = SourceOf(*subject.module, at);
  return Cat("peak ", HumanBytes(subject.profile.peak_bytes), " at ", at.name,
             source.empty() ? "" : Cat(" (", source, ")"));
}

std::string Heading(const Subject& subject) {
  return Cat(subject.title, subject.profile.is_estimate
                                ? ": an estimate, as there is no buffer assignment"
                                : ": from the buffer assignment");
}

void Print(const Subject& subject, const std::string& by, Report& report) {
  const MemoryProfile& profile = subject.profile;
  report.Line(Heading(subject), Color::kBold);
  report.Line(Cat("  arguments ", HumanBytes(profile.argument_bytes), ", outputs ",
                  HumanBytes(profile.output_bytes), ", temporaries ",
                  HumanBytes(profile.temp_bytes), ", aliased ", HumanBytes(profile.alias_bytes)));
  PrintChart(profile, report);
  report.Line(Cat("  ", PeakText(subject), ":"));
  const std::vector<Group> groups = Groups(subject, by);
  const size_t shown = report.RowsToShow(groups.size(), 12);
  Table table({">BYTES", ">SHARE", ">BUFFERS", Upper(by), "LARGEST"});
  Group rest{Cat(groups.size() - shown, " more")};
  const auto add = [&](const Group& group) {
    table.Add(
        {HumanBytes(group.bytes),
         Fixed(100 * static_cast<double>(group.bytes) / static_cast<double>(profile.peak_bytes),
               0) +
             "%",
         Grouped(group.count), group.key,
         group.largest
             ? Cat(ShapeText(*group.largest->shape).substr(0, 40), " ", NameOf(*group.largest))
             : ""});
  };
  for (size_t i = 0; i < groups.size(); ++i)
    i < shown ? add(groups[i])
              : void(rest = {rest.key, AddBytes(rest.bytes, groups[i].bytes),
                             rest.count + groups[i].count});
  if (rest.count > 0) add(rest);
  report.Write(table, "  ");
}

absl::StatusOr<std::vector<Subject>> AnalyzeDump(const Arguments& args, Report& report) {
  ASSIGN_OR_RETURN(const std::vector<DumpProgram> programs,
                   ListPrograms(args.Get("INPUT"), args.Get("module")));
  std::vector<Subject> subjects;
  for (const DumpProgram& program : programs) {
    const DumpStage stage = program.LastStage().value_or(DumpStage());
    const absl::StatusOr<Document> document = OpenStage(stage);
    absl::StatusOr<Subject> subject =
        document.ok() ? Analyze(*document, stage.assignment_path) : document.status();
    report.Continue(subject.status());
    if (subject.ok()) subjects.emplace_back(*std::move(subject)).title = program.Title();
  }
  std::stable_sort(subjects.begin(), subjects.end(), [](const Subject& a, const Subject& b) {
    return a.profile.peak_bytes > b.profile.peak_bytes;
  });
  return subjects;
}

// Nothing if the file is a pasted report, which is then explained.
absl::StatusOr<std::vector<Subject>> AnalyzeFile(const Arguments& args, Report& report) {
  ASSIGN_OR_RETURN(const ReadOptions options, ReadOptionsFrom(args));
  const FileAndPart input = SplitPart(args.Get("INPUT"));
  ASSIGN_OR_RETURN(const Bytes file, OpenFile(input.file));
  ASSIGN_OR_RETURN(const Bytes bytes, GunzipIfCompressed(file));
  ASSIGN_OR_RETURN(const std::optional<DecodedText> text, DecodeText(bytes));
  ASSIGN_OR_RETURN(const std::string all, text && !input.part && text->bytes.size() < kGiB
                                              ? text->bytes.ReadAll(kGiB)
                                              : "");
  std::vector<Subject> subjects;
  if (const OomReport pasted = ReadOomReport(all); !pasted.buffers.empty()) {
    if (args.Has("output")) return Error(bytes.name(), ": a report has no schedule to chart");
    ExplainReport(pasted, report);
    return subjects;
  }
  absl::StatusOr<Document> document = ReadDocument(bytes, options);
  if (!document.ok() && Contains(Lower(all), "out of memory")) {
    return Error(bytes.name(),
                 ": this error lists no buffers\ndump the program with "
                 "XLA_FLAGS=--xla_dump_to=DIR, and run `xlatool memory DIR`");
  }
  if (document.ok() && input.part) document = Select(*document, *input.part);
  RETURN_IF_ERROR(document.status());
  std::string_view stem = input.file;
  const std::string beside = ConsumeSuffix(stem, ".txt") ? Cat(stem, "-buffer-assignment.txt") : "";
  ASSIGN_OR_RETURN(subjects.emplace_back(),
                   Analyze(*std::move(document), Exists(beside) ? beside : ""));
  return subjects;
}

absl::Status RunMemory(const Arguments& args, Report& report) {
  ASSIGN_OR_RETURN(const std::vector<Subject> subjects, IsDumpFolder(args.Get("INPUT"))
                                                            ? AnalyzeDump(args, report)
                                                            : AnalyzeFile(args, report));
  if (subjects.empty()) return absl::OkStatus();
  const std::string by = args.Has("by") ? args.Get("by") : "source";
  const size_t shown = report.json() || report.style().full ? subjects.size() : 1;
  for (size_t i = 0; i < shown; ++i)
    report.json() ? report.Row(RowOf(subjects[i], by)) : Print(subjects[i], by, report);
  if (shown < subjects.size())
    report.Line(Cat("This is the largest of ", subjects.size(),
                    " programs. --module picks another, and --full shows all."),
                Color::kDim);
  if (!args.Has("output")) return absl::OkStatus();
  return WriteFile(args.Get("output"),
                   ChartSvg(subjects[0].profile, Heading(subjects[0]), PeakText(subjects[0])));
}

const Registration<Command> kMemory({
    .name = "memory",
    .summary = "Show what takes a program's memory, or explain an out-of-memory report",
    .examples = {"xlatool memory /tmp/dump", "xlatool memory module.hlo.pb --by op -o chart.svg",
                 "xlatool memory error.log"},
    .parameters = {Positional("INPUT",
                              "A dump folder, a module, or a log with a TPU or GPU report"),
                   Option("by", "source|op|shape",
                          "How to group the buffers that are live at the peak"),
                   Option("module", "NAME",
                          "In a dump folder, the programs with this id or matching this pattern"),
                   Option("output", "CHART.svg", "Also write the chart as SVG", 'o')},
    .reads_files = true,
    .run = RunMemory,
});

}  // namespace
}  // namespace xlatool
