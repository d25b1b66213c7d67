#include "check/check.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "answers/profile.h"
#include "core/lists.h"

namespace xlatool {
namespace {

// Measured time comes before bytes, since it is what the user waits for.
auto RankOf(const Finding& finding) {
  return std::tuple(Registry<Rule>::Find(finding.rule)->is_fatal, finding.seconds, finding.bytes);
}

class Checker {
 public:
  Checker(const CheckOptions& options, bool applies_rules)
      : options_(options),
        applies_rules_(applies_rules),
        job_{.frame = options.frame, .budget = options.budget} {}

  absl::Status AddPrograms(const Contents& contents) {
    ASSIGN_OR_RETURN(const std::vector<Program> programs, contents.Matching(options_.module));
    for (size_t i = 0; contents.is_dump() && i < programs.size(); ++i) {
      if (i == 0 || programs[i].folder != programs[i - 1].folder) job_.dumps.emplace_back();
      job_.dumps.back().push_back(programs[i]);
    }
    for (const Program& program : programs) AddProgram(program, programs.size() > 1);
    return absl::OkStatus();
  }

  // A profile's programs are only the compiled ones, so those of a dump or a file go first.
  absl::Status AddProfile(const Contents& contents) {
    ASSIGN_OR_RETURN(const ProfileAnswer profile,
                     TimeOfProfiles(contents.profiles, "", options_.frame));
    ASSIGN_OR_RETURN(StepsAnswer steps, StepsOfProfiles(contents.profiles));
    job_.profiles.push_back(std::move(steps));
    AddTimes(profile);
    if (!contents.programs.ok()) {
      answer_.unchecked.push_back(Cat("the programs, which ", contents.path, " does not hold"));
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const std::vector<Program> programs, contents.Matching(options_.module));
    const std::vector<std::string> known = answer_.programs;
    for (const Program& program : programs) {
      if (std::ranges::count(known, program.name) == 0) AddProgram(program, programs.size() > 1);
    }
    return absl::OkStatus();
  }

  CheckAnswer Finish() && {
    for (const Rule& rule : Registry<Rule>::All()) {
      if (rule.of_job)
        Apply(rule, "the job", [&](Findings& findings) { return rule.of_job(job_, findings); });
    }
    for (Finding& finding : answer_.findings) {
      const auto measured = seconds_.find({finding.at.program, finding.at.source()});
      if (!finding.seconds && measured != seconds_.end()) finding.seconds = measured->second;
    }
    std::ranges::stable_sort(answer_.findings, std::greater(), RankOf);
    DropRepeats();
    answer_.figures = std::move(job_.figures);
    return std::move(answer_);
  }

 private:
  void AddProgram(const Program& program, bool is_among_others) {
    const absl::StatusOr<Subject> subject = SubjectOf(program, options_.frame, options_.chips);
    if (!subject.ok())
      return answer_.failures.push_back(FailedGap(subject.status(), program.Name()));
    AddOnce(answer_.programs, subject->module().name);
    for (const std::string& warning : subject->memory.memory.warnings)
      AddOnce(answer_.warnings, warning);
    const bool is_eager_op = is_among_others && IsEagerCall(subject->module());
    for (const Rule& rule : Registry<Rule>::All()) {
      if ((is_eager_op && !rule.is_fatal) || (!rule.of_memory && !rule.of_program)) continue;
      Apply(rule, program.Name(), [&](Findings& findings) {
        if (rule.of_memory) rule.of_memory(subject->memory, findings);
        return rule.of_program ? rule.of_program(*subject, findings) : absl::OkStatus();
      });
    }
    if (options_.on_program) options_.on_program(*subject);
    if (!options_.wants_figures && !options_.budget.is_set()) return;
    absl::StatusOr<ProgramFigures> figures = FiguresOf(*subject);
    if (!figures.ok())
      return answer_.failures.push_back(FailedGap(figures.status(), program.Name()));
    figures->is_eager_op = is_eager_op;
    AddFigures(*std::move(figures), job_.figures);
  }

  void Apply(const Rule& rule, std::string_view subject,
             absl::FunctionRef<absl::Status(Findings&)> run) {
    Findings findings(rule.name, options_.ignored);
    const auto is_whole_rule = [&](const Ignored& ignored) {
      return ignored.rule == rule.name && ignored.place.empty();
    };
    if (!applies_rules_ || std::ranges::any_of(options_.ignored, is_whole_rule)) return;
    if (const absl::Status status = run(findings); !status.ok())
      answer_.failures.push_back(FailedGap(status, Cat("the rule ", rule.name, " on ", subject)));
    for (const std::string& reason : findings.skipped()) AddOnce(answer_.unchecked, reason);
    if (findings.has_looked()) answer_.rules.insert(rule.name);
    for (Finding& finding : findings.found()) answer_.findings.push_back(std::move(finding));
  }

  // A line's time is that of one device, so that it can be compared with the time of idling.
  void AddTimes(const ProfileAnswer& profile) {
    const auto devices = static_cast<double>(std::max<size_t>(profile.times.devices.size(), 1));
    for (const auto& [attribution, time] : profile.Samples({})) {
      const Names names = NamesOf(attribution);
      if (!names.file.empty())
        seconds_[{names.program, names.source()}] += time.self_ps / kPsPerSecond / devices;
    }
    for (const std::string& warning : profile.times.warnings) AddOnce(answer_.warnings, warning);
  }

  // Hosts and recompilations repeat a function's findings, so one is kept for each rule and place.
  // Findings about the whole job, and those without a place, also differ by their message.
  void DropRepeats() {
    std::set<std::string> seen;
    std::erase_if(answer_.findings, [&](const Finding& finding) {
      const Names& at = finding.at;
      std::string key = Cat(finding.rule, " ", at.program, " ", at.source(), " ", at.label);
      if (Registry<Rule>::Find(finding.rule)->of_job || (at.file.empty() && at.label.empty()))
        Append(key, " ", finding.message);
      return !seen.insert(std::move(key)).second;
    });
  }

  const CheckOptions& options_;
  const bool applies_rules_;
  Job job_;
  CheckAnswer answer_;
  std::map<std::pair<std::string, std::string>, double> seconds_;  // By program and line.
};

}  // namespace

absl::Status CheckOptions::Ignore(std::string_view text) {
  const std::string_view name = text.substr(0, text.find(':'));
  RETURN_IF_ERROR(Registry<Rule>::Get(name, "rule").status());
  ignored.push_back(
      {std::string(name), std::string(text.substr(std::min(name.size() + 1, text.size())))});
  return absl::OkStatus();
}

absl::StatusOr<CheckAnswer> Check(const std::vector<Contents>& inputs,
                                  const CheckOptions& options) {
  Checker checker(options, /*applies_rules=*/true);
  for (const Contents& contents : inputs) {
    if (contents.profiles.empty()) RETURN_IF_ERROR(checker.AddPrograms(contents));
  }
  for (const Contents& contents : inputs) {
    if (!contents.profiles.empty()) RETURN_IF_ERROR(checker.AddProfile(contents));
  }
  return std::move(checker).Finish();
}

absl::StatusOr<std::vector<ProgramFigures>> BaselineAt(const std::string& path,
                                                       const CheckOptions& options) {
  ASSIGN_OR_RETURN(std::optional<std::vector<ProgramFigures>> saved, ReadBaseline(path));
  if (saved) return *std::move(saved);
  // A program's id need not be the same in the baseline.
  const CheckOptions measuring{.frame = options.frame, .wants_figures = true};
  Checker checker(measuring, /*applies_rules=*/false);
  RETURN_IF_ERROR(checker.AddPrograms(ListContents(path)));
  CheckAnswer answer = std::move(checker).Finish();
  if (!answer.failures.empty()) return answer.failures[0].error;
  return std::move(answer.figures);
}

std::vector<Finding> AdviceOn(const MemoryAnswer& memory) {
  constexpr int64_t kPartsOfPeak = 100;
  std::vector<Finding> advice;
  for (const Rule& rule : Registry<Rule>::All()) {
    if (!rule.of_memory) continue;
    Findings findings(rule.name, {},
                      std::min(kLargeBytes, memory.spaces[0].profile.peak_bytes / kPartsOfPeak));
    rule.of_memory(memory, findings);
    advice.insert(advice.end(), findings.found().begin(), findings.found().end());
  }
  std::ranges::stable_sort(advice, std::greater(), RankOf);
  return advice;
}

}  // namespace xlatool
