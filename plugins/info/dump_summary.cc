#include "dump_summary.h"

#include <algorithm>
#include <map>

#include "hlo/diff.h"
#include "hlo/source.h"
#include "shape/text.h"

namespace xlatool {
namespace {

struct Summary {
  const DumpProgram* program;
  std::optional<int64_t> instructions, peak_bytes;
  bool is_estimate = false;
  std::optional<int64_t> recompiles;  // The id of the compilation before with the same name.
  std::string difference;
};

// Falls back on an earlier stage if the last cannot be read.
void Measure(Summary& summary, Report& report) {
  const DumpStage last = summary.program->LastStage().value_or(DumpStage()),
                  first = summary.program->FirstStage().value_or(last);
  for (const DumpStage& stage : {last, first}) {
    const absl::StatusOr<Document> document = OpenStage(stage);
    const absl::StatusOr<MemoryProfile> profile =
        document.ok() ? ProfileDocument(*document, stage.assignment_path) : document.status();
    if (profile.ok()) {
      summary = {summary.program, (*OnlyModule(*document))->instruction_count(),
                 profile->peak_bytes, profile->is_estimate};
      return;
    }
    report.Continue(profile.status());
    if (first.path == last.path) return;
  }
}

// The arguments come first, as they are what usually makes a framework compile again.
absl::StatusOr<std::string> Difference(const Module& before, const Module& after) {
  const Computation &a = before.entry_computation(), &b = after.entry_computation();
  if (a.parameters.size() != b.parameters.size())
    return Cat(a.parameters.size(), " arguments became ", b.parameters.size());
  std::vector<std::string> changed;
  for (size_t i = 0; i < a.parameters.size(); ++i) {
    const Instruction &x = a.instructions[a.parameters[i]], &y = b.instructions[b.parameters[i]];
    const std::string old_shape = ShapeText(x.shape->shape), new_shape = ShapeText(y.shape->shape);
    const std::string label = OpNameOf(y).empty() ? "" : Cat(" (", OpNameOf(y), ")");
    if (old_shape != new_shape)
      changed.push_back(Cat("argument ", i, label, " went from ", old_shape, " to ", new_shape));
  }
  if (!changed.empty())
    return Cat(changed[0],
               changed.size() > 1 ? Cat(", and ", changed.size() - 1, " more changed") : "");
  ASSIGN_OR_RETURN(const ProgramDiff diff, DiffPrograms(before, after));
  if (diff.changes.empty()) return "the program is the same";
  const ProgramChange& first = diff.changes[0];
  return Cat("same arguments, but ", Count(static_cast<int64_t>(diff.changes.size()), "change"),
             ", first ", first.name.empty() ? first.computation : first.name,
             first.source.empty() ? "" : " at ", first.source);
}

std::string Difference(const DumpProgram& before, const DumpProgram& after) {
  const DumpStage a_stage = before.FirstStage().value_or(DumpStage()),
                  b_stage = after.FirstStage().value_or(DumpStage());
  const absl::StatusOr<Document> a = OpenStage(a_stage), b = OpenStage(b_stage);
  return (a.ok() && b.ok() ? Difference(**OnlyModule(*a), **OnlyModule(*b))
          : a.ok()         ? b.status()
                           : a.status())
      .value_or("one of the two cannot be read");
}

std::string StagesText(const DumpProgram& program) {
  std::vector<std::string> words;
  int64_t passes = 0;
  for (const DumpStage& stage : program.stages) {
    if (IsDigit(stage.name[0])) {
      ++passes;
    } else {
      words.emplace_back(stage.name == "before_optimizations"          ? "before"
                         : stage.name.ends_with("after_optimizations") ? "after"
                                                                       : stage.name);
    }
  }
  if (passes > 0) words.push_back(Cat(passes, " per pass"));
  return words.empty() ? "-" : Join(words, ", ");
}

Json RowOf(const std::string& folder, const Summary& summary) {
  const DumpProgram& program = *summary.program;
  Json::Array stages;
  for (const DumpStage& stage : program.stages) stages.emplace_back(stage.name);
  Json row;
  row.Add("module", program.name)
      .Add("id", program.id)
      .Add("stages", std::move(stages))
      .Add("snapshots", program.snapshots)
      .Add("path", folder);
  row.Add("instructions", summary.instructions).Add("peak_bytes", summary.peak_bytes);
  row.Add("basis", !summary.peak_bytes   ? Json()
                   : summary.is_estimate ? "estimate"
                                         : "buffer-assignment");
  return row.Add("recompiles", summary.recompiles)
      .Add("difference", NullIfEmpty(summary.difference));
}

}  // namespace

void SummarizeDump(const std::string& folder, const std::vector<DumpProgram>& programs,
                   Report& report) {
  std::vector<Summary> summaries;
  std::map<std::string, std::vector<size_t>> by_name;
  for (const DumpProgram& program : programs) {
    Summary& summary = summaries.emplace_back(Summary{&program});
    Measure(summary, report);
    std::vector<size_t>& same = by_name[program.name];
    if (!same.empty()) {
      summary.recompiles = programs[same.back()].id;
      summary.difference = Difference(programs[same.back()], program);
    }
    same.push_back(summaries.size() - 1);
  }
  std::vector<Summary> sorted = summaries;
  std::stable_sort(sorted.begin(), sorted.end(), [](const Summary& a, const Summary& b) {
    return std::tie(a.peak_bytes, a.instructions) > std::tie(b.peak_bytes, b.instructions);
  });
  Table table({">ID", "MODULE", ">INSTRUCTIONS", ">PEAK MEMORY", ">SNAPSHOTS", "STAGES"});
  const size_t shown =
      report.style().terminal ? report.RowsToShow(sorted.size(), 30) : sorted.size();
  for (size_t i = 0; i < sorted.size(); ++i) {
    const Summary& summary = sorted[i];
    report.Row(RowOf(folder, summary));
    if (i >= shown) continue;
    table.Add({Cat(summary.program->id), summary.program->ShortName(),
               summary.instructions ? Grouped(*summary.instructions) : "?",
               summary.peak_bytes
                   ? Cat(summary.is_estimate ? "about " : "", HumanBytes(*summary.peak_bytes))
                   : "?",
               Cat(summary.program->snapshots.size()), StagesText(*summary.program)});
  }
  if (shown < sorted.size())
    table.Add({"", Cat("(", sorted.size() - shown, " smaller; --full lists them)")}, Color::kDim);
  report.Write(table);
  for (const auto& [name, same] : by_name) {
    if (same.size() == 1) continue;
    report.Line(Cat(programs[same[0]].ShortName(), " was compiled ", same.size(), " times:"),
                Color::kYellow);
    const size_t listed = report.RowsToShow(same.size(), 5);
    for (size_t i = 1; i < listed; ++i)
      report.Line(Cat("  ", programs[same[i - 1]].id, " to ", programs[same[i]].id, ": ",
                      summaries[same[i]].difference));
    if (listed < same.size())
      report.Line(Cat("  and ", same.size() - listed, " more"), Color::kDim);
  }
}

}  // namespace xlatool
