// `run --trace values`.
#include "answers/values.h"

#include <cmath>

#include "cli/programs.h"
#include "cli/stats_record.h"
#include "core/log.h"
#include "eval/precision/rounding.h"
#include "literal/element.h"
#include "traces.h"

namespace xlatool {
namespace {

// Says how near the largest magnitude comes to the largest finite number of its type, and whether
// it is below the smallest normal one, where digits are lost.
void AddNearnessToLimits(const ArrayStats& array, Record& row) {
  constexpr Column kOfLimit{
      .key = "of_limit", .title = "OF LIMIT", .unit = Unit::kError, .drop_order = 3};
  const ElementType& type = array.part.value.type();
  const std::optional<Stats::Summary>& finite = array.stats.finite;
  if (!type.is_inexact() || !finite) {
    row.Add(kOfLimit, Json()).Add({"subnormal"}, false);
    return;
  }
  const auto largest = static_cast<double>(std::max(std::abs(finite->min), std::abs(finite->max)));
  const bool is_subnormal = largest > 0 && largest < eval::SmallestNormal(type);
  row.Add(kOfLimit, largest / LargestFinite(type));
  // Far from both limits, the figure would only distract.
  constexpr double kLeastShown = 1e-3;
  if (largest / LargestFinite(type) < kLeastShown)
    row.cells.back().text = is_subnormal ? "subnormal" : "";
  row.Add({"subnormal"}, is_subnormal);
}

}  // namespace

void WriteValues(const std::string& path, const std::vector<eval::ValueStats>& values,
                 const Sources& sources, const std::vector<std::string>& notes, Report& report) {
  for (const std::string& note : notes) Note(note);
  // There is a row for every instruction, so they are not all kept.
  for (const eval::ValueStats& value : values) {
    const Site site = SiteOf(sources.module(), value.where.place);
    const Blame blame = sources.Of(value.where);
    const std::optional<Index>& first_bad = value.first_bad_iterations;
    const std::string remark =
        first_bad && !first_bad->empty() ? Cat(", from iteration ", Join(*first_bad, ",")) : "";
    const ArrayStats array = StatsWithName(sources.module(), value);
    Record row = StatsRecord(path, array, sources.Label(blame), remark);
    AddNearnessToLimits(array, row);
    report.AddRow(row.Add({"instruction"}, site.instruction.name)
                      .Add({"opcode"}, site.instruction.opcode->name)
                      .Add({"computation"}, site.computation.name)
                      .Add({"source"}, blame.line.ToString())
                      .Add({"runs"}, value.runs)
                      .Add({"first_bad_iterations"}, first_bad)
                      .Add({"notes"}, notes));
  }
  report.EndRows();
}

absl::Status ReportValues(const Arguments& args, const Replay& replay, Report& report) {
  ASSIGN_OR_RETURN(const auto trace, TraceAllValues(replay));
  WriteValues(replay.path(), trace.value, Sources(replay.module(), FrameChoiceFrom(args)),
              trace.notes, report);
  return absl::OkStatus();
}

}  // namespace xlatool
