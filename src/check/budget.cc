// The rule `budget`: a figure passes its limit, or has grown past the slack since the baseline.
#include <algorithm>
#include <map>

#include "check/rule.h"
#include "core/lists.h"
#include "report/units.h"

namespace xlatool {
namespace {

constexpr size_t kMostNamedParts = 5;

// A figure's parts within one function, by their lines' distance from its first. An edit above the
// function leaves those as they are. A part without a line is a function of its own.
struct PartsOfFunction {
  std::map<int64_t, const FigurePart*> by_line;
  double total = 0;

  const FigurePart* At(int64_t distance) const {
    if (by_line.empty()) return nullptr;
    const auto found = by_line.find(by_line.begin()->first + distance);
    return found == by_line.end() ? nullptr : found->second;
  }
};

std::map<std::string, PartsOfFunction> PartsByFunction(const Figure& figure) {
  std::map<std::string, PartsOfFunction> functions;
  for (const FigurePart& part : figure.parts) {
    std::string name = part.title;
    if (!part.at.function.empty() && part.title.ends_with(Cat(":", part.at.line)))
      name = Cat(part.title.substr(0, part.title.rfind(':')), " ", part.at.function);
    functions[name].by_line[part.at.line] = &part;
    functions[name].total += part.value;
  }
  return functions;
}

// Returns the parts that grew, each with its growth as its value, the largest first.
std::vector<FigurePart> GrownParts(const Figure& before, const Figure& after) {
  std::map<std::string, PartsOfFunction> earlier = PartsByFunction(before);
  std::vector<FigurePart> grown;
  for (const auto& [name, now] : PartsByFunction(after)) {
    const PartsOfFunction& then = earlier[name];
    if (now.total <= then.total) continue;
    // With as many lines as before, they are the same lines, however they have moved.
    auto in_order = then.by_line.begin();
    for (const auto& [line, part] : now.by_line) {
      const FigurePart* old = then.At(line - now.by_line.begin()->first);
      if (then.by_line.size() == now.by_line.size()) old = (in_order++)->second;
      const double growth = part->value - (old ? old->value : 0);
      if (growth > 0) grown.push_back({part->at, part->title, growth});
    }
  }
  std::ranges::stable_sort(grown, std::greater(), &FigurePart::value);
  return grown;
}

Finding OverBudget(const ProgramFigures& program, const BudgetKey& key, double excess,
                   const std::vector<FigurePart>& parts, std::string_view sign) {
  Finding finding;
  if (!parts.empty()) finding.at = parts[0].at;
  finding.at.program = program.module;
  if (key.is_bytes) finding.bytes = static_cast<int64_t>(std::min(excess, 0x1p62));
  for (const FigurePart& part : AtMost(parts, kMostNamedParts))
    finding.details.push_back(Cat(part.title, ": ", sign, key.Text(part.value)));
  return finding;
}

absl::Status CheckLimit(const ProgramFigures& program, size_t number, double most,
                        Findings& findings) {
  const BudgetKey& key = kBudgetKeys[number];
  const Figure& figure = program.figures[number];
  if (!figure.total)
    return Error("--max ", key.name, ": that is not known of ", program.module,
                 " before it is compiled\ngive its dump instead");
  if (*figure.total <= most) {
    if (figure.is_partial)
      findings.Skip(Cat("knows only a part of the ", key.name, " of ", program.module,
                        " (`xlatool cost` says which)"));
    return absl::OkStatus();
  }
  Finding finding = OverBudget(program, key, *figure.total - most, figure.parts, "");
  finding.message = Cat(key.subject, " is ", program.is_compiled ? "" : "an estimated ",
                        key.Text(*figure.total), ", and the limit is ", key.Text(most), ".");
  finding.fix = Cat("Start with the largest parts, or raise --max ", key.name, ".");
  findings.Add(std::move(finding));
  return absl::OkStatus();
}

absl::Status CheckGrowth(const ProgramFigures& before, const ProgramFigures& program, double slack,
                         Findings& findings) {
  if (before.is_compiled != program.is_compiled)
    return Error(program.module, " and its baseline cannot be compared, as only one is compiled");
  for (size_t number = 0; number < kBudgetKeys.size(); ++number) {
    const BudgetKey& key = kBudgetKeys[number];
    const Figure &then = before.figures[number], &now = program.figures[number];
    if (!then.total || !now.total) findings.Skip(Cat("cannot compare ", Quote(key.name)));
    if (!then.total || !now.total || *now.total <= *then.total * (1 + slack)) continue;
    const double growth = *now.total - *then.total;
    Finding finding = OverBudget(program, key, growth, GrownParts(then, now), "+");
    finding.message =
        Cat(key.subject, " grew from ", key.Text(*then.total), " to ", key.Text(*now.total));
    if (*then.total > 0) Append(finding.message, ", by ", Percentage(growth, *then.total));
    finding.message += ".";
    finding.fix = "If that is intended, write a new baseline with --save-baseline.";
    findings.Add(std::move(finding));
  }
  return absl::OkStatus();
}

absl::Status CheckBaseline(const Job& job, Findings& findings) {
  const std::vector<ProgramFigures>& baseline = *job.budget.baseline;
  if (baseline.size() == 1 && job.figures.size() == 1)
    return CheckGrowth(baseline[0], job.figures[0], job.budget.slack, findings);
  bool has_compared = false;
  for (const ProgramFigures& program : job.figures) {
    if (program.is_eager_op) continue;
    const auto before = std::ranges::find(baseline, program.module, &ProgramFigures::module);
    if (before == baseline.end()) {
      findings.Skip(Cat("has no baseline for ", program.module));
      continue;
    }
    RETURN_IF_ERROR(CheckGrowth(*before, program, job.budget.slack, findings));
    has_compared = true;
  }
  return has_compared ? absl::OkStatus() : Error("the baseline has none of these programs");
}

absl::Status CheckBudget(const Job& job, Findings& findings) {
  if (!job.budget.is_set()) findings.Pass();
  if (job.budget.is_set() && job.figures.empty()) return Error("there is no program to measure");
  for (const ProgramFigures& program : job.figures) {
    for (size_t number = 0; number < kBudgetKeys.size(); ++number) {
      if (const std::optional<double> most = job.budget.most[number])
        RETURN_IF_ERROR(CheckLimit(program, number, *most, findings));
    }
  }
  return job.budget.baseline ? CheckBaseline(job, findings) : absl::OkStatus();
}

const Registration<Rule> kBudgetRule({.name = "budget", .is_fatal = true, .of_job = CheckBudget});

}  // namespace
}  // namespace xlatool
