#include "differences.h"

#include "cli/comparing.h"
#include "cli/program_changes.h"
#include "figures.h"

namespace xlatool {
namespace {

// People see each difference in turn, but JSON has one flat list of changes, to which a pair of
// programs adds many entries. So this collects the lists "changes" and "programs" beside the parts.
struct DifferenceLists {
  bool is_of_dumps, is_full;
  std::vector<Description> parts;
  Json::Array changes, programs;

  void AddChange(Description change) {
    changes.push_back(change.ToJson());
    parts.push_back(std::move(change));
  }

  // Adds something that only one side has, where it reads `text`.
  void AddOneSided(std::string_view kind, const std::string& name, const std::string& text,
                   bool is_in_a) {
    changes.push_back(ChangeJson({kind, "", name, "", is_in_a ? text : "", is_in_a ? "" : text}));
  }

  void operator()(const FieldDifference& field) {
    std::string text =
        Cat(field.path, ": ", field.a.value_or("(absent)"), " -> ", field.b.value_or("(absent)"));
    if (field.count > 1) Append(text, ", and ", Grouped(field.count - 1), " more in this list");
    Description change;
    change.Add("kind", "field").Add("path", field.path).Add("a", field.a).Add("b", field.b);
    AddChange(std::move(change.Add("count", field.count).Say(std::move(text))));
  }

  void operator()(const ArrayDifference& array) { AddChange(DescribeArrayDifference(array)); }

  void operator()(const UnpairedProgram& program) {
    AddOneSided("module", program.module, program.title, program.is_in_a);
    const std::string subject =
        is_of_dumps ? Cat(program.title, ":") : Cat("the module ", program.title, " is");
    parts.emplace_back().Say(Cat(subject, " only in ", program.path), Tone::kCaution);
  }

  void operator()(const DebugOptionDifference& option) {
    const auto& [line, is_in_a] = option;
    AddOneSided("debug_options", line.substr(0, line.find(':')), line, is_in_a);
    parts.emplace_back().Say(Cat("debug_options: ", is_in_a ? "- " : "+ ", line),
                             is_in_a ? Tone::kBad : Tone::kGood);
  }

  void operator()(const ProgramDifference& program) {
    const auto& in_dumps = program.in_dumps;
    for (Json& change : ChangesJson(program.diff)) {
      change.Add("module", program.module);
      if (in_dumps) change.Add("stage", in_dumps->stage);
      changes.push_back(std::move(change));
    }
    const OpcodeDeltas& opcodes = program.diff.opcode_deltas;
    Description& part = parts.emplace_back();
    part.Add("module", program.module).Add("opcodes", OpcodeDeltaJson(opcodes));
    std::string heading = program.b_title;
    if (program.a_title != program.b_title) heading = Cat(program.a_title, " to ", heading);
    if (in_dumps) {
      part.Add("id", in_dumps->b_id).Add("a_id", in_dumps->a_id).Add("stage", in_dumps->stage);
      Append(heading, ", ", in_dumps->stage);
    }
    if (!heading.empty()) part.Say(heading + ":", Tone::kHeading);
    Description body;
    if (!opcodes.empty()) body.Say("opcodes: " + OpcodeDeltaText(opcodes));
    body.AddPart("", DescribeFigureDeltas(program.figures))
        .AddPart("", DescribeChanges(program.diff, is_full));
    programs.push_back(part.AddPart("", std::move(body), in_dumps ? 2 : 0).ToJson());
  }

  // People see the first run that differs, and how many others do.
  void operator()(const SnapshotDifferences& snapshots) {
    constexpr size_t kMostArrays = 6;
    Description& part = parts.emplace_back();
    for (const SnapshotDifferences::Run& run : snapshots.runs) {
      std::vector<Description> arrays;
      for (const ArrayDifference& array : run.arrays)
        arrays.push_back(DescribeArrayDifference(array));
      Description change;
      change
          .Say(Cat(snapshots.title, ", snapshot ", run.number + 1, " of ", snapshots.compared_runs,
                   ":"),
               Tone::kHeading)
          .AddList("changes", std::move(arrays), kMostArrays, 2);
      changes.push_back(ChangeJson({"snapshot", "", snapshots.module, "", run.a, run.b})
                            .Add("module", snapshots.module)
                            .Add("stage", Json())
                            .Add("run", uint64_t{run.number})
                            .Add("changes", change.ToJson()["changes"]));
      if (&run == &snapshots.runs.front()) part = std::move(change);
    }
    if (const int64_t later = std::ssize(snapshots.runs) - 1; later > 0)
      part.Say(Cat("  and ", Count(later, "later snapshot")), Tone::kAside);
  }
};

}  // namespace

void ReportDifferences(const Comparison& found, Report& report) {
  constexpr size_t kMostFields = 30;
  DifferenceLists lists{found.is_of_dumps, report.style().full};
  for (const Difference& difference : found.differences) std::visit(lists, difference);
  // Differences in fields are never mixed with others.
  const bool has_fields =
      !found.differences.empty() && std::holds_alternative<FieldDifference>(found.differences[0]);
  Description description;
  description.AddList("", std::move(lists.parts), has_fields ? kMostFields : SIZE_MAX);
  if (found.totals) {
    const Json figures = DescribeFigureDeltas(found.totals->figures).ToJson();
    description.Add("opcodes", OpcodeDeltaJson(found.totals->opcodes))
        .Add("memory", figures["memory"])
        .Add("cost", figures["cost"])
        .Add("traffic", figures["traffic"]);
  }
  if (found.totals || found.is_of_dumps) description.Add("programs", std::move(lists.programs));
  if (found.time) description.AddPart("time", DescribeTimeChange(*found.time));
  ReportComparison(std::move(description), std::move(lists.changes), found.caveats, report);
}

void ReportPasses(const PassComparison& found, bool shows_changes, Report& report) {
  Description description;
  Json::Array changes;
  for (const ProgramPasses& program : found.programs) {
    description.Say(Cat(program.title, ": ", Count(program.stage_count, "stage")), Tone::kHeading);
    for (const auto& [stage, diff] : program.passes) {
      changes.push_back(std::move(Json()
                                      .Add("kind", "pass")
                                      .Add("module", program.module)
                                      .Add("pass", PassOf(stage))
                                      .Add("stage", stage)
                                      .Add("opcodes", OpcodeDeltaJson(diff.opcode_deltas))
                                      .Add("changes", ChangesJson(diff))));
      const std::string_view number =
          PhaseOf(stage) == Phase::kPass ? Split(stage, '.')[0] : "    ";
      description.Say(Cat("  ", number, " ", PassOf(stage), ": ", ChangeSummary(diff, "; ")));
      if (shows_changes) description.AddPart("", DescribeChanges(diff, report.style().full), 4);
    }
  }
  ReportComparison(std::move(description), std::move(changes), found.caveats, report);
}

}  // namespace xlatool
