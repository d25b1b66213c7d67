// The first screen: what the program is, its totals, and what is wrong with it.
#include <array>

#include "core/lists.h"
#include "hlo/ir/launch.h"
#include "hlo/sharding/device_counts.h"
#include "io/file.h"
#include "parts.h"

namespace xlatool {
namespace {

std::vector<std::string> FactsAbout(const Survey& survey) {
  constexpr std::array kBackends = {"", " for a CPU", " for a GPU", " for a TPU"};
  std::vector<std::string> facts;
  if (const std::optional<Subject>& subject = survey.subject) {
    const Module& module = subject->memory.input();
    const auto backend = static_cast<size_t>(subject->memory.memory.profile.backend);
    facts = {IsOptimized(module) ? Cat("compiled", kBackends[backend]) : "not yet compiled",
             Cat(Grouped(module.instruction_count()), " instructions"),
             Count(ImpliedDeviceCounts(module).total(), "device")};
    if (survey.sharding && survey.sharding->layout.mesh)
      Append(facts.back(), ": ", survey.sharding->layout.mesh->ToString());
  }
  if (const Chip* const chip = survey.chip(); chip && !chip->name.empty())
    facts.push_back(chip->name);
  if (survey.program_count > 1) facts.push_back(Cat("one of ", survey.program_count, " programs"));
  return facts;
}

Json MemorySummary(const MemoryAnswer& answer) {
  const SpaceProfile& main = answer.spaces[0].profile;
  Json fit;
  if (answer.fit) fit.Add("fits", answer.fit->fits).Add("capacity", answer.fit->capacity_bytes);
  return Json()
      .Add("allocated", main.totals.allocated_bytes)
      .Add("peak", main.peak_bytes)
      .Add("isEstimate", answer.is_estimate())
      .Add("fit", std::move(fit));
}

Json CostSummary(const CostAnswer& answer) {
  const Cost& total = answer.total.cost;
  return Json()
      .Add("flops", total.flops)
      .Add("productFlops", total.matmul_flops)
      .Add("bytes", total.bytes)
      .Add("isFused", IsOptimized(*answer.input))
      .Add("isPartial", total.is_partial)
      .Add("isInUnknownLoop", answer.total.is_in_unknown_loop)
      .Add("least", answer.step ? Json(answer.step->seconds()) : Json());
}

Json TrafficSummary(const ShardingAnswer& answer) {
  return Json()
      .Add("sent", answer.is_partitioned ? Json(answer.total.sent_bytes) : Json())
      .Add("collectives", uint64_t{answer.collectives.size()})
      .Add("isInUnknownLoop", answer.total.is_in_unknown_loop);
}

Json TimeSummary(const Measurement& measurement) {
  Json step;
  if (measurement.has_own_steps()) {
    const StepOfHost& median = measurement.steps.Median();
    step.Add("total", median.total_ps)
        .Add("idle", median.idle_ps)
        .Add("count", uint64_t{measurement.steps.steps.size()});
  }
  return Json().Add("self", measurement.total.self_ps).Add("step", std::move(step));
}

}  // namespace

std::string InputName(std::string_view path) {
  while (path.size() > 1 && ConsumeSuffix(path, "/")) continue;
  return path == "-" ? "stdin" : std::string(BaseName(path));
}

Json PageSummary(const Survey& survey) {
  std::vector<std::string> inputs, notes;
  for (const std::string& path : survey.paths) AddOnce(inputs, InputName(path));
  // Several answers often make the same remark.
  for (const std::string& note : survey.notes) AddOnce(notes, note);
  return Json()
      .Add("title", survey.title)
      .Add("inputs", Join(inputs, " and "))
      .Add("facts", FactsAbout(survey))
      .Add("memory", survey.subject ? MemorySummary(survey.subject->memory) : Json())
      .Add("cost", survey.cost ? CostSummary(*survey.cost) : Json())
      .Add("traffic", survey.sharding ? TrafficSummary(*survey.sharding) : Json())
      .Add("time", survey.measurement ? TimeSummary(*survey.measurement) : Json())
      .Add("notes", notes)
      .Add("warnings", survey.warnings)
      .Add("gaps", GapsText(survey.gaps, SIZE_MAX))
      .Add("rules", Join(survey.check.rules, ", "))
      .Add("unchecked", survey.check.unchecked);
}

Json PageFindings(const Survey& survey, Ledger& ledger) {
  Json::Array findings;
  for (const Finding& finding : survey.check.findings) {
    const Names& at = finding.at;
    findings.emplace_back()
        .Add("rule", finding.rule)
        .Add("program", at.program == survey.module_name() ? "" : at.program)
        .Add("row", at.shows_line ? Json(ledger.RowOfFinding(at)) : Json())
        .Add("label", at.label)
        .Add("place", at.SourceLabel())
        .Add("bytes", finding.bytes)
        .Add("seconds", finding.seconds)
        .Add("message", finding.message)
        .Add("fix", finding.fix)
        .Add("details", finding.details);
  }
  return findings;
}

Json PageNan(const Survey& survey, Ledger& ledger) {
  if (!survey.traced) return {};
  const std::optional<NanRun>& run = survey.traced->found.run;
  Json row;
  if (run && run->origin && !run->origin->birth.argument) {
    const Names names = NamesOf(run->sources, run->origin->birth.blame);
    if (!names.file.empty()) row = ledger.RowOfLine(names);
  }
  return Json()
      .Add("hasFinding", run && run->has_finding())
      .Add("kind", run && run->origin && !run->origin->birth.is_nan ? "infinity" : "NaN")
      .Add("row", std::move(row));
}

}  // namespace xlatool
