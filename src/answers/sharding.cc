#include "answers/sharding.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "answers/profile.h"
#include "answers/widened.h"
#include "core/lists.h"
#include "document/result_names.h"
#include "dump/profiles.h"
#include "hlo/ir/launch.h"
#include "hlo/ir/placeholders.h"

namespace xlatool {
namespace {

class ShardingAnalysis {
 public:
  ShardingAnalysis(const Module& module, const std::string& path, const Module* input,
                   const ShardingQuestion& question)
      : module_(module),
        input_(IsPartitioned(module) ? input : &module),
        question_(question),
        sources_(module, question.frame),
        answer_{.title = module.name, .module = module.name, .path = path} {}

  absl::StatusOr<ShardingAnswer> Run() {
    answer_.layout = DeviceLayoutOf(module_, input_);
    answer_.is_partitioned = IsPartitioned(module_) || answer_.layout.partitions == 1;
    RETURN_IF_ERROR(AddArrays());
    ASSIGN_OR_RETURN(transfers_, TransfersOf(sources_.calls()));
    RETURN_IF_ERROR(AddStepTime());
    AddCollectives();
    AddMeasuredTimes();
    AddLines();
    if (expected_) AddClashes();
    AddCaveats();
    return std::move(answer_);
  }

 private:
  // The traffic of a compiled module can be told even if its first stage cannot be followed.
  absl::Status Propagate(const std::vector<std::string>& result_names) {
    auto expected = ExpectedMoves::Of(*input_, question_.frame, answer_.layout, result_names);
    if (expected.ok()) {
      expected_ = *std::move(expected);
    } else if (input_ == &module_) {
      return expected.status();
    } else {
      Skip(
          Cat("what set the shardings of ", module_.name, " (", MessageOf(expected.status()), ")"));
    }
    return absl::OkStatus();
  }

  absl::Status AddArrays() {
    const std::vector<std::string> names = ResultNames(module_, answer_.path);
    if (input_) RETURN_IF_ERROR(Propagate(names));
    if (!expected_) {
      ASSIGN_OR_RETURN(answer_.arrays, PlaceArrays(&module_, nullptr, answer_.layout, names));
      return absl::OkStatus();
    }
    const PropagatedModule propagated = expected_->propagated();
    ASSIGN_OR_RETURN(answer_.arrays, PlaceArrays(input_ == &module_ ? nullptr : &module_,
                                                 &propagated, answer_.layout, names));
    return absl::OkStatus();
  }

  absl::Status AddStepTime() {
    if (transfers_.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const ProgramCost cost, CostOfProgram(module_));
    if (std::string note = NoteOnWidenedCost(cost, answer_.path); !note.empty())
      answer_.notes.push_back(std::move(note));
    if (!question_.chips) return absl::OkStatus();
    std::optional<Chip> chip = question_.chips->For(answer_.path);
    if (!chip && question_.profile) chip = question_.chips->For(question_.profile->chip());
    if (!chip) return absl::OkStatus();
    std::ranges::move(NotesOnNetwork(transfers_, *chip), back_inserter(answer_.notes));
    if (chip->link_bytes_per_second <= 0) return absl::OkStatus();
    answer_.chip = chip;
    if (std::string note = NoteOnOtherBackend(answer_.path, &module_, *chip); !note.empty())
      answer_.notes.push_back(std::move(note));
    if (!answer_.is_partitioned || !chip->has_peaks()) return absl::OkStatus();
    answer_.step = StepTimeOf(cost, LeastTimesOf(module_, cost, *chip).Total(), transfers_, *chip);
    return absl::OkStatus();
  }

  void AddCollectives() {
    for (const Transfer& transfer : transfers_) {
      std::vector<ExplainedPart> parts =
          ExplainTransfer(transfer, sources_, answer_.layout, expected_.get());
      ExplainedCollective collective{
          .instruction = std::string(module_.At(transfer.where.place).name),
          .kind = OpcodeOf(transfer.kind).name,
          .is_overlapped = transfer.is_overlapped,
          .traffic = TrafficOfTransfer(transfer),
          .cause = MainCause(parts),
          .because = AllReasons(parts),
          .parts = std::move(parts)};
      if (transfer.groups && !transfer.groups->are_pairs())
        collective.group_size = transfer.groups->size();
      if (const Mesh* mesh = answer_.layout.mesh.get(); mesh && transfer.groups) {
        if (const std::optional<Axes> touched = transfer.groups->AxesTouchedIn(*mesh))
          collective.axes = mesh->NamesTouching(*touched);
      }
      answer_.collectives.push_back(std::move(collective));
    }
  }

  Traffic TrafficOfTransfer(const Transfer& transfer) const {
    Traffic traffic{transfer.SentBytes() * transfer.runs, transfer.runs,
                    transfer.is_in_unknown_loop};
    if (transfer.is_overlapped == true) traffic.overlapped_bytes = traffic.sent_bytes;
    if (transfer.is_overlapped == false) traffic.blocking_bytes = traffic.sent_bytes;
    if (answer_.chip) traffic.least = LeastTimeOfTransfer(transfer, transfer.runs, *answer_.chip);
    return traffic;
  }

  void AddMeasuredTimes() {
    if (!question_.profile || transfers_.empty()) return;
    const auto times = MeasureTransfers(module_, transfers_, *question_.profile);
    if (!times)
      return Skip(Cat("the times of ", module_.name,
                      ", which did not run in the profile as it is compiled here"));
    answer_.has_profile = true;
    int64_t missing = 0;
    for (size_t i = 0; i < times->size(); ++i) {
      Traffic& traffic = answer_.collectives[i].traffic;
      traffic.measured = (*times)[i];
      if (traffic.measured) traffic.measured_bytes = traffic.sent_bytes;
      missing += !traffic.measured;
    }
    if (missing > 0)
      Skip(Cat("the time of ", Count(missing, "collective"), " of ", module_.name,
               " with no event of its own in the profile"));
  }

  void AddLines() {
    using Key = std::tuple<std::string, std::string_view, std::optional<std::vector<std::string>>,
                           std::optional<int64_t>, CollectiveCause>;
    std::map<Key, size_t> numbers;
    for (const ExplainedCollective& collective : answer_.collectives) {
      answer_.total.AddShare(collective.traffic, 1);
      answer_.total.runs += collective.traffic.runs;
      std::set<size_t> counted;
      for (const ExplainedPart& part : collective.parts) {
        const Key key{part.source.empty() ? part.short_source : part.source, collective.kind,
                      collective.axes, collective.group_size, part.cause};
        const auto [number, is_new] = numbers.try_emplace(key, answer_.lines.size());
        if (is_new)
          answer_.lines.push_back({part.source, part.short_source, collective.kind, collective.axes,
                                   collective.group_size, part.cause});
        TrafficLine& line = answer_.lines[number->second];
        line.traffic.AddShare(collective.traffic, part.share);
        if (counted.insert(number->second).second) line.traffic.runs += collective.traffic.runs;
        for (size_t i = 0; i < part.because.size(); ++i) {
          if (std::ranges::count(line.because, part.because[i]) > 0) continue;
          line.because.push_back(part.because[i]);
          line.shortly_because.push_back(part.shortly_because[i]);
        }
      }
    }
    std::ranges::stable_sort(answer_.lines, std::greater(),
                             [](const TrafficLine& line) { return line.traffic.sent_bytes; });
  }

  // A move, with what is known of its cost.
  struct WeighedMove {
    const Move* move;
    double bytes, runs;
  };

  std::vector<WeighedMove> ClashingMoves() {
    std::vector<WeighedMove> moves;
    for (const ExplainedCollective& collective : answer_.collectives) {
      for (const ExplainedPart& part : collective.parts) {
        if (part.move && part.cause == CollectiveCause::kReshard)
          moves.push_back({&expected_->moves()[*part.move],
                           collective.traffic.sent_bytes * part.share, collective.traffic.runs});
      }
    }
    if (answer_.is_partitioned) return moves;
    for (const Move& move : expected_->moves()) {
      if (move.kind == Move::Kind::kSum) {
        ++answer_.expected_sums;
      } else if (expected_->GathersArgument(move)) {
        ++answer_.expected_gathers;
      } else {
        moves.push_back({&move, move.bytes * move.runs, move.runs});
      }
    }
    return moves;
  }

  // The moves of one line between the same specs are one clash, as those of unrolled layers, or a
  // reshard and its gradient. So are all crossings of a line.
  void AddClashes() {
    std::map<std::vector<std::string>, size_t> numbers;
    std::vector<std::pair<Clash, WeighedMove>> clashes;
    for (const WeighedMove& weighed : ClashingMoves()) {
      Clash clash = expected_->Describe(*weighed.move);
      std::vector<std::string> key = {clash.short_source};
      if (!clash.is_crossing)
        key.insert(key.end(), {std::min(clash.from.spec, clash.to.spec),
                               std::max(clash.from.spec, clash.to.spec)});
      const auto [number, is_new] = numbers.try_emplace(std::move(key), clashes.size());
      if (is_new) clashes.emplace_back(std::move(clash), WeighedMove{weighed.move, 0, 0});
      clashes[number->second].second.bytes += weighed.bytes;
      clashes[number->second].second.runs += weighed.runs;
    }
    std::ranges::stable_sort(clashes, std::greater(),
                             [](const auto& one) { return one.second.bytes; });
    for (auto& [clash, weighed] : clashes) {
      clash.runs = weighed.runs;
      if (answer_.is_partitioned) clash.sent_bytes = weighed.bytes;
      if (answer_.clashes.size() < kMostAdvisedClashes) expected_->AddAdvice(*weighed.move, clash);
      if (!clash.is_searched && !clash.advice) clash.advice = EarlierAdviceFor(clash);
      answer_.clashes.push_back(std::move(clash));
    }
  }

  // One wrong spec often causes many clashes.
  std::optional<ShardingAdvice> EarlierAdviceFor(const Clash& clash) const {
    for (const Clash& earlier : AtMost(answer_.clashes, kMostAdvisedClashes)) {
      if (!earlier.advice) continue;
      for (const Clash::Side* side : {&clash.from, &clash.to}) {
        if (std::ranges::count(side->set_by, earlier.advice->place) > 0) return earlier.advice;
      }
    }
    return std::nullopt;
  }

  void AddCaveats() {
    std::vector<std::string>& notes = answer_.notes;
    if (!answer_.is_partitioned)
      Skip(Cat("the collectives that the compiler adds when it splits ", module_.name, " among ",
               answer_.layout.partitions, " devices; a dump of the compiled program has them"));
    const auto is_unexplained = [](const ExplainedCollective& collective) {
      return collective.cause != CollectiveCause::kExplicit && collective.because.empty();
    };
    if (!input_ && std::ranges::any_of(answer_.collectives, is_unexplained))
      notes.emplace_back(
          "The names of axes, and what set each sharding, are only in the stage "
          "before_optimizations. Give a dump that has it.");
    if (IsPartitioned(module_) && !IsOptimized(module_) && !transfers_.empty())
      notes.emplace_back(
          "This is before optimization, which will combine collectives, turn some "
          "all-reduces into reduce-scatters, and decide what overlaps.");
    if (std::ranges::any_of(transfers_,
                            [](const Transfer& one) { return one.certain_runs < one.runs; }))
      notes.emplace_back("The collectives in all branches of a conditional count.");
    if (std::ranges::count(transfers_, Op::kRaggedAllToAll, &Transfer::kind) > 0)
      notes.emplace_back("A ragged all-to-all counts as if its whole buffer were in use.");
    if (const std::string missing = DescribeMissingParts(module_); !missing.empty())
      notes.push_back(Cat("The excerpt lacks ", missing, "."));
  }

  void Skip(std::string what) { answer_.gaps.push_back({Gap::Kind::kSkipped, std::move(what)}); }

  const Module& module_;
  const Module* input_;
  const ShardingQuestion& question_;
  const Sources sources_;
  std::unique_ptr<ExpectedMoves> expected_;
  std::vector<Transfer> transfers_;
  ShardingAnswer answer_;
};

// Returns the stage that has the user's shardings, if the dump has one and it is not `stage`
// itself.
absl::StatusOr<std::optional<Document>> OpenUnpartitioned(const Program& program,
                                                          const Stage& stage) {
  const std::optional<Stage> first = CompilerInputOf(program);
  if (!first || first->path == stage.path || first->is_optimized()) return std::nullopt;
  ASSIGN_OR_RETURN(Document document, OpenStage(*first));
  if (IsPartitioned(**OnlyModule(document))) return std::nullopt;
  return document;
}

absl::StatusOr<std::shared_ptr<const ProfileTimes>> TimesFor(const Contents& contents,
                                                             const std::string& profile,
                                                             const FrameChoice& frame) {
  const std::vector<std::string> paths =
      profile.empty() ? contents.profiles : FindProfiles(profile);
  if (paths.empty() && !profile.empty())
    return Error(profile, ": there is no profile (.xplane.pb)");
  if (paths.empty()) return nullptr;
  ASSIGN_OR_RETURN(ProfileAnswer answer, TimeOfProfiles(paths, "", frame));
  return std::make_shared<const ProfileTimes>(std::move(answer.times));
}

}  // namespace

void Traffic::AddShare(const Traffic& other, double share) {
  for (const auto figure : {&Traffic::sent_bytes, &Traffic::overlapped_bytes,
                            &Traffic::blocking_bytes, &Traffic::measured_bytes})
    this->*figure += other.*figure * share;
  is_in_unknown_loop |= other.is_in_unknown_loop;
  least += {other.least.link_seconds * share, other.least.network_seconds * share,
            other.least.crosses_hosts};
  if (!other.measured) return;
  MeasuredTime sum = measured.value_or(MeasuredTime());
  sum.seconds += other.measured->seconds * share;
  if (other.measured->exposed_seconds)
    sum.exposed_seconds =
        sum.exposed_seconds.value_or(0) + *other.measured->exposed_seconds * share;
  measured = sum;
}

absl::StatusOr<ShardingAnswer> ShardingOfModule(const Module& module, const std::string& path,
                                                const Module* input,
                                                const ShardingQuestion& question) {
  if (HasSymbolicSizes(module)) return SizesAreSymbolic(path);
  return In(path, ShardingAnalysis(module, path, input, question).Run());
}

absl::StatusOr<Ranking<ShardingAnswer>> ShardingOfInput(const Contents& contents,
                                                        const ProgramChoice& choice,
                                                        const ChipChoice& chips,
                                                        const std::string& profile) {
  ShardingQuestion question{choice.frame, std::make_shared<const ChipChoice>(chips)};
  ASSIGN_OR_RETURN(question.profile, TimesFor(contents, profile, choice.frame));
  Ranker<ShardingAnswer> ranker;
  Ranking<ShardingAnswer> ranking;
  if (question.profile) ranking.gaps = question.profile->gaps;
  const auto add = [&](const Program& program, const Stage& stage) -> absl::Status {
    ASSIGN_OR_RETURN(const Document document, OpenModules(stage));
    ASSIGN_OR_RETURN(const std::vector<Module>* modules, document.modules.Get());
    const absl::StatusOr<std::optional<Document>> first = OpenUnpartitioned(program, stage);
    if (!first.ok())
      ranking.gaps.push_back(FailedGap(first.status(), Cat("the first stage of ", program.Name())));
    const std::optional<Document> input = first.value_or(std::nullopt);
    for (const Module& module : *modules) {
      ASSIGN_OR_RETURN(
          ShardingAnswer answer,
          ShardingOfModule(module, document.path, input ? *OnlyModule(*input) : nullptr, question));
      if (!program.is_lone_file()) answer.title = program.Title();
      double held = 0;
      for (const PlacedArray& array : answer.arrays)
        held += static_cast<double>(array.bytes_per_device);
      ranker.Add({answer.total.sent_bytes, held}, answer, [answer] { return answer; });
    }
    return absl::OkStatus();
  };
  ASSIGN_OR_RETURN(const std::vector<Gap> gaps, ForEachChosenStage(contents, choice, add));
  ranking.gaps.insert(ranking.gaps.end(), gaps.begin(), gaps.end());
  ranking.answers = std::move(ranker).Finish();
  return ranking;
}

}  // namespace xlatool
