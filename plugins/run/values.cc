#include "values.h"

#include "cli/programs.h"
#include "core/log.h"
#include "document/messages.h"
#include "document/stats_report.h"
#include "eval/trace/values.h"
#include "shape/text.h"

namespace xlatool {
namespace {

Measured MeasuredOf(const Instruction& instruction, const eval::ValueStats& value) {
  Measured array{.stats = value.stats};
  int32_t leaf = 0;
  ForEachLeaf(instruction.shape->shape, [&](const Shape& shape, const Index& path) {
    if (leaf++ != value.leaf) return;
    array.part.name =
        path.empty() ? std::string(instruction.name) : Cat(instruction.name, PathText(path));
    array.part.value = {shape, value.sizes};
  });
  return array;
}

}  // namespace

absl::StatusOr<std::vector<Part>> ValueOfInstruction(const Arguments& args, const Replay& replay) {
  ASSIGN_OR_RETURN(const Place place,
                   In(replay.path(), FindInstruction(replay.module(), args.Get("value"))));
  std::optional<Index> iterations;
  if (args.Has("iteration")) {
    ASSIGN_OR_RETURN(iterations, args.Integers("iteration"));
  }
  ASSIGN_OR_RETURN(const auto interpreter, replay.Prepare({.only = {place}}));
  ASSIGN_OR_RETURN(auto values,
                   In(replay.path(), eval::CaptureValues(*interpreter, {{place, iterations}})));
  eval::CapturedValue& value = values.at(place);
  const std::string_view name = replay.module().At(place).name;
  if (value.by_device.empty()) {
    if (iterations)
      return Error(replay.path(), ": ", name, " does not run in iteration ",
                   Join(*iterations, ","));
    return Error(replay.path(), ": ", name,
                 " has no value: its branch or its loop does not run, it holds no array, or it is "
                 "applied to single elements");
  }
  if (value.runs > 1)
    Note(name, " runs ", Grouped(value.runs), " times; this is its last value",
         value.iterations.empty() ? "" : ", of iteration ", Join(value.iterations, ","));
  std::vector<Part> parts;
  for (auto& [device, literal] : value.by_device)
    parts.push_back({NameOnDevice("result", device), "", std::move(literal)});
  return parts;
}

absl::Status ReportValues(const Arguments& args, const Replay& replay, Report& report) {
  ASSIGN_OR_RETURN(const auto interpreter, replay.Prepare({.all = true}));
  ASSIGN_OR_RETURN(const std::vector<eval::ValueStats> values,
                   In(replay.path(), eval::TraceValues(*interpreter)));
  const Sources sources(replay.module(), FrameChoiceFrom(args));
  Table table = StatsTable("SOURCE");
  for (const eval::ValueStats& value : values) {
    const Site site = SiteOf(replay.module(), value.where.place);
    const Blame blame = sources.Of(value.where.place, value.where.Callers());
    Measured array = MeasuredOf(site.instruction, value);
    const std::optional<Index>& first_bad = value.first_bad_iterations;
    if (report.json()) {
      report.Row(StatsRow(replay.path(), array)
                     .Add("instruction", site.instruction.name)
                     .Add("opcode", site.instruction.opcode->name)
                     .Add("computation", site.computation.name)
                     .Add("source", NullIfEmpty(blame.line.ToString()))
                     .Add("runs", value.runs)
                     .Add("first_bad_iterations", first_bad));
      continue;
    }
    array.part.label = sources.Label(blame);
    AddStatsLine(
        array, table,
        first_bad && !first_bad->empty() ? Cat(", from iteration ", Join(*first_bad, ",")) : "");
  }
  report.Write(table);
  return absl::OkStatus();
}

}  // namespace xlatool
