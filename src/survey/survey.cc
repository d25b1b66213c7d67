#include "survey/survey.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "core/log.h"
#include "hlo/ir/launch.h"
#include "hlo/sharding/device_counts.h"
#include "report/units.h"
#include "survey/change.h"

namespace xlatool {
namespace {

absl::StatusOr<std::pair<Version, Version>> VersionsOf(const std::vector<Contents>& inputs) {
  Version earlier, later;
  for (const Contents& input : inputs) {
    const bool is_profile = !input.profiles.empty();
    const auto slot = is_profile ? &Version::profile : &Version::programs;
    if (earlier.*slot)
      return Error(input.path, ": is a third ", is_profile ? "profile" : "dump or module",
                   "\ngive one, or two to see the change; for a job's hosts, give their folder");
    earlier.*slot = std::exchange(later.*slot, &input);
  }
  if (earlier.programs && earlier.programs->is_dump() != later.programs->is_dump())
    return Error(earlier.programs->path, ": cannot be compared with ", later.programs->path,
                 "\ngive two dumps or two files");
  return std::pair(earlier, later);
}

absl::StatusOr<Measurement> MeasureLongestProgram(const Contents& contents,
                                                  const SurveyOptions& options) {
  Measurement result;
  ASSIGN_OR_RETURN(result.profile,
                   TimeOfProfiles(contents.profiles, options.module, options.frame));
  const ProfileTimes& times = result.profile.times;
  if (times.instructions.empty()) return NothingRan(contents.path, times);
  result.profile.ChooseChip(options.chips);
  std::map<const ProfiledProgram*, double> totals;
  for (const InstructionTime& time : times.instructions) totals[time.program] += time.self_ps;
  result.program = std::ranges::max_element(times.programs, {}, [&](const auto& program) {
                     return totals[program.get()];
                   })->get();
  const ProgramName& name = result.program->name();
  for (Sample<TimeFigures>& sample : result.profile.Samples({})) {
    if (sample.attribution.program != name.name || sample.attribution.program_id != name.id)
      continue;
    result.total += sample.figures;
    result.samples.push_back(std::move(sample));
  }
  ASSIGN_OR_RETURN(result.steps, StepsOfProfiles(contents.profiles));
  return result;
}

// Whether the module is the compilation that was profiled. One function is often compiled several
// times, for other shapes or after an edit. If the profile lacks the module, the name must suffice.
bool RanAs(const Module& module, const ProfiledProgram& profiled) {
  if (module.name != profiled.name().name || !IsOptimized(module)) return false;
  const Module* const ran = profiled.module();
  if (!ran) return true;
  const auto is_in_profile = [&](const Instruction& instruction) {
    const std::optional<Place> place = profiled.Find(instruction.name);
    return place && ran->At(*place).shape->text == instruction.shape->text;
  };
  return ran->instruction_count() == module.instruction_count() &&
         std::ranges::all_of(module.entry_computation().instructions, is_in_profile);
}

class Surveyor {
 public:
  Surveyor(const Version& version, const SurveyOptions& options)
      : version_(version), options_(options) {}

  absl::StatusOr<Survey> Run() && {
    if (version_.profile) {
      ASSIGN_OR_RETURN(survey_.measurement, MeasureLongestProgram(*version_.profile, options_));
    }
    RETURN_IF_ERROR(CheckAndChoose());
    if (!survey_.subject && !survey_.measurement) return survey_.check.failures[0].error;
    if (!survey_.subject && version_.programs) return SurveyProfileAlone();
    survey_.gaps = survey_.check.failures;
    survey_.warnings = survey_.check.warnings;
    if (survey_.measurement) AddMeasurement(*survey_.measurement);
    if (survey_.subject) AddAnswers(*survey_.subject);
    if (version_.programs) TraceSnapshots(*version_.programs);
    return std::move(survey_);
  }

 private:
  absl::Status CheckAndChoose() {
    std::vector<Contents> inputs;
    for (const Contents* input : {version_.programs, version_.profile}) {
      if (!input) continue;
      inputs.push_back(*input);
      survey_.paths.push_back(input->path);
    }
    // A dump that does not name its chip, as a TPU's, ran on that of the profile.
    if (survey_.measurement && version_.programs && version_.programs->programs.ok() &&
        !options_.chips.For(version_.programs->programs->back().LastStage().path))
      options_.chips.named = survey_.measurement->profile.chip;
    const CheckOptions options{.module = options_.module,
                               .frame = options_.frame,
                               .chips = options_.chips,
                               .on_program = [&](const Subject& subject) { Consider(subject); }};
    ASSIGN_OR_RETURN(survey_.check, Check(inputs, options));
    return absl::OkStatus();
  }

  auto MeritOf(const Subject& subject) const {
    const bool has_profiled_id =
        survey_.measurement &&
        std::ranges::count(subject.program.ids, survey_.measurement->program->name().id) > 0;
    return std::tuple(has_profiled_id, subject.written_cost.total.flops,
                      subject.memory.spaces[0].profile.peak_bytes);
  }

  void Consider(const Subject& subject) {
    ++survey_.program_count;
    if (survey_.measurement && !RanAs(subject.memory.input(), *survey_.measurement->program))
      return;
    if (!survey_.subject || MeritOf(subject) > MeritOf(*survey_.subject)) survey_.subject = subject;
  }

  // Times beside the memory and flops of another compilation would mislead.
  absl::StatusOr<Survey> SurveyProfileAlone() {
    ASSIGN_OR_RETURN(Survey alone, Surveyor({.profile = version_.profile}, options_).Run());
    std::ranges::copy(survey_.check.failures, back_inserter(alone.gaps));
    alone.gaps.push_back({Gap::Kind::kSkipped, Cat(version_.programs->path, ", which lacks ",
                                                   alone.title, " as it ran in the profile")});
    return alone;
  }

  void AddMeasurement(const Measurement& measurement) {
    constexpr double kNotableShare = 0.01;
    const ProfileTimes& times = measurement.profile.times;
    survey_.title = measurement.program->name().name;
    std::ranges::copy(measurement.profile.notes, back_inserter(survey_.notes));
    std::ranges::copy(times.gaps, back_inserter(survey_.gaps));
    const double total = times.total_ps(), others = total - measurement.total.self_ps;
    if (others >= kNotableShare * total)
      survey_.notes.push_back(Cat("The lines leave out ", Percentage(others, total),
                                  " of the profile's time, which is not this program's. "
                                  "`xlatool profile` shows all."));
    if (!survey_.subject)
      Skip(Cat("the memory, flops and traffic of ", survey_.title, ", which need its module"));
  }

  void AddAnswers(const Subject& subject) {
    const Document& document = subject.memory.memory.document;
    const Module& module = subject.memory.input();
    survey_.title = subject.program.is_lone_file() ? module.name : subject.program.Title();
    if (survey_.program_count > 1)
      survey_.notes.push_back(Cat("Of ", survey_.program_count, " programs, this one ",
                                  survey_.measurement ? "took longest" : "has the most flops",
                                  ". --module picks another. The findings are of them all."));
    std::ranges::copy(subject.memory.notes, back_inserter(survey_.notes));
    survey_.cost = Keep(CostOfModule(document, 0, options_.frame, subject.chip), "the flops");
    if (survey_.cost) std::ranges::copy(survey_.cost->notes, back_inserter(survey_.notes));

    const ShardingQuestion question{options_.frame,
                                    std::make_shared<const ChipChoice>(options_.chips)};
    if (ImpliedDeviceCounts(module).total() == 1 && subject.partitions == 1) return;
    const Module* const written = IsPartitioned(subject.module()) ? nullptr : &subject.module();
    survey_.sharding =
        Keep(ShardingOfModule(module, document.path, written, question), "the shardings");
    if (!survey_.sharding) return;
    survey_.sharding_sources.emplace(module, options_.frame);
    std::ranges::copy(survey_.sharding->notes, back_inserter(survey_.notes));
    std::ranges::copy(survey_.sharding->gaps, back_inserter(survey_.gaps));
  }

  std::vector<RecordedRun> RecordedRunsOf(const std::vector<Program>& programs) const {
    if (!programs[0].is_lone_file()) return RunsInOrder(programs);
    const auto inputs = RecordedInputs(survey_.subject->memory.memory.document);
    if (inputs.ok() && !inputs->has_value()) return {};
    return {{&programs[0], programs[0].FirstStage().path}};
  }

  void TraceSnapshots(const Contents& contents) {
    TracedRuns traced{*contents.Matching(options_.module)};
    traced.runs = RecordedRunsOf(traced.programs);
    if (traced.runs.empty()) return;
    if (options_.max_replay_seconds == 0) return Skip("the trace of NaNs, as --max-seconds is 0");
    const FirstNanOptions options{.replay = {.max_seconds = options_.max_replay_seconds},
                                  .frame = options_.frame,
                                  .on_progress = ShowProgress};
    std::optional<FirstNan> found = Keep(FindFirstNan(traced.runs, options), "the trace of NaNs");
    ClearProgress();
    if (!found) return;
    traced.found = *std::move(found);
    for (Gap& gap : traced.found.gaps) {
      if (gap.kind == Gap::Kind::kFailed) gap = GapOf(gap.error, gap.what);
      survey_.gaps.push_back(gap);
      gap.error = absl::OkStatus();
    }
    const int64_t without_runs = std::ranges::count_if(traced.programs, [](const Program& program) {
      return !program.is_lone_file() && program.snapshots.empty();
    });
    if (without_runs > 0)
      traced.found.gaps.push_back(
          {Gap::Kind::kSkipped, Cat(Count(without_runs, "program"), " without a snapshot")});
    survey_.traced = std::move(traced);
  }

  // Nobody asked for one part in particular, so only damaged input makes it a failure.
  static Gap GapOf(const absl::Status& error, const std::string& what) {
    if (absl::IsInvalidArgument(error)) return FailedGap(error, what);
    return {Gap::Kind::kSkipped, Cat(what, " (", Join(Split(MessageOf(error), '\n'), "; "), ")")};
  }

  template <class Answer>
  std::optional<Answer> Keep(absl::StatusOr<Answer> answer, const std::string& what) {
    if (answer.ok()) return *std::move(answer);
    survey_.gaps.push_back(GapOf(answer.status(), what));
    return std::nullopt;
  }

  void Skip(std::string what) { survey_.gaps.push_back({Gap::Kind::kSkipped, std::move(what)}); }

  const Version version_;
  SurveyOptions options_;
  Survey survey_;
};

}  // namespace

const std::string& Survey::module_name() const {
  return subject ? subject->module().name : measurement->program->name().name;
}

const Chip* Survey::chip() const {
  if (subject && subject->chip) return &*subject->chip;
  return measurement && measurement->profile.chip ? &*measurement->profile.chip : nullptr;
}

std::vector<const Sources*> Survey::AllSources() const {
  std::vector<const Sources*> all;
  if (subject) all = {subject->written.get(), subject->memory.sources.get()};
  if (measurement && measurement->program->sources())
    all.push_back(measurement->program->sources());
  return all;
}

absl::StatusOr<Survey> SurveyOf(const std::vector<Contents>& inputs, const SurveyOptions& options) {
  ASSIGN_OR_RETURN(const auto versions, VersionsOf(inputs));
  const auto& [earlier, later] = versions;
  ASSIGN_OR_RETURN(Survey survey, Surveyor(later, options).Run());
  if (!earlier.programs && !earlier.profile) return survey;
  ASSIGN_OR_RETURN(survey.change, ChangeBetween(earlier, later, survey, options));
  std::ranges::copy(survey.change->comparison.caveats.gaps, back_inserter(survey.gaps));
  return survey;
}

}  // namespace xlatool
