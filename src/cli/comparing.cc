#include "cli/comparing.h"

#include "cli/programs.h"

namespace xlatool {

absl::StatusOr<CompareOptions> CompareOptionsFrom(const Arguments& args, const Report& report) {
  constexpr size_t kMostLines = 30;
  CompareOptions options{.frame = FrameChoiceFrom(args)};
  if (!report.style().full) {
    options.most_lines = kMostLines;
    options.width = report.style().width;
  }
  ASSIGN_OR_RETURN(options.tolerance.atol, args.Real("atol", 0));
  ASSIGN_OR_RETURN(options.tolerance.rtol, args.Real("rtol", 0));
  ASSIGN_OR_RETURN(options.tolerance.ulps, args.Integer("ulps", 0));
  return options;
}

void ReportComparison(Comparison result, Json row, Report& report) {
  const auto count = static_cast<int64_t>(result.changes.size());
  row.Add("equal", count == 0 && result.is_complete).Add("changes", std::move(result.changes));
  for (auto& [key, value] : result.extra) row.Add(key, std::move(value));
  report.Row(row.Add("notes", result.notes));
  for (const Comparison::Line& line : result.lines) report.Paragraph(line.text, line.color);
  for (const std::string& note : result.notes)
    report.Paragraph(Cat("note: ", note), Color::kYellow);
  const std::string found = count == 0 ? "no differences" : Count(count, "difference");
  report.Line(Cat(found, result.is_complete ? "" : " in what could be compared"), Color::kBold);
  if (count > 0) report.FoundDifference();
}

}  // namespace xlatool
