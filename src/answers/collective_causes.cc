#include "answers/collective_causes.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/lists.h"
#include "hlo/analysis/signature.h"
#include "hlo/cost/combined.h"
#include "hlo/cost/traffic.h"
#include "hlo/flow/argument_trace.h"
#include "hlo/flow/op_name.h"
#include "hlo/ir/launch.h"
#include "shape/leaves.h"
#include "shape/size.h"

namespace xlatool {
namespace {

// Two shardings clash, and two axes of each may have an origin of their own.
constexpr size_t kMostReasons = 4;

// Whether the op_name ends in one of JAX's collective primitives.
bool NamesCollective(std::string_view op_name) {
  constexpr std::string_view kPrimitives[] = {
      "all_gather",     "all_to_all",    "pbroadcast",
      "pmax",           "pmin",          "ppermute",
      "psend",          "psum",          "ragged_all_to_all",
      "reduce_scatter", "unreduced_psum"};
  const std::string_view primitive = PrimitiveOfOp(op_name);
  return std::ranges::any_of(kPrimitives,
                             [&](std::string_view name) { return primitive.starts_with(name); });
}

int64_t ElementsInLeaves(const Shape& shape) {
  int64_t count = 0;
  for (const Shape* leaf : LeavesOf(shape)) count += leaf->is_unbounded() ? 0 : Product(leaf->dims);
  return count;
}

class TransferExplainer {
 public:
  TransferExplainer(const Transfer& transfer, const Sources& sources, const DeviceLayout& layout,
                    ExpectedMoves* expected)
      : transfer_(transfer),
        sources_(sources),
        site_(SiteOf(sources.module(), transfer.work.place)),
        expected_(expected) {
    if (!transfer.groups) return;
    if (!layout.mesh || layout.mesh->devices.empty()) axes_ = transfer.groups->SpannedAxes();
    if (!axes_ && layout.mesh) axes_ = transfer.groups->AxesTouchedIn(*layout.mesh);
  }

  std::vector<ExplainedPart> Explain() {
    const std::vector<CollectivePart> combined =
        PartsOfCollective(sources_.module(), transfer_.work.place);
    const auto operands = static_cast<int64_t>(site_.instruction.operands.size());
    if (combined.empty() || IsExplicit(ClueOf(transfer_.work, {})))
      return {ExplainOperands(transfer_.work, Sequence(0, operands))};
    std::vector<ExplainedPart> parts;
    for (int64_t i = 0; const CollectivePart& part : combined) {
      parts.push_back(ExplainOperands(PlaceWithLine(part.place, i), {i}));
      parts.back().share = part.share;
      ++i;
    }
    std::ranges::stable_sort(parts, std::greater(), &ExplainedPart::share);
    return parts;
  }

 private:
  // Within a wrapper an operand is only a parameter, so the operand of the start stands in for it.
  Where PlaceWithLine(Place part, int64_t operand) const {
    const Instruction& start = sources_.module().At(transfer_.where.place);
    if (part != transfer_.work.place || start.op() != Op::kAsyncStart ||
        start.operands.size() != site_.instruction.operands.size())
      return {part, transfer_.work.caller};
    return {{transfer_.where.place.computation, start.operands[operand]}, transfer_.where.caller};
  }

  MoveClue ClueOf(const Where& blamed, const Index& operands) const {
    MoveClue clue{transfer_.kind, sources_.Of(blamed), axes_, 0};
    for (const int64_t operand : operands)
      clue.elements += ElementsInLeaves(site_.operand_shape(operand));
    return clue;
  }

  // The partitioner's collectives always have a channel, and it makes only these five kinds.
  bool IsExplicit(const MoveClue& clue) const {
    constexpr Op kCompilersKinds[] = {Op::kAllGather, Op::kAllReduce, Op::kAllToAll,
                                      Op::kCollectivePermute, Op::kReduceScatter};
    const Module& module = sources_.module();
    const bool has_partitions =
        DeviceCountsOf(module).partitions > 1 || module.entry_computation().name.ends_with("_spmd");
    if (!IsPartitioned(module) || !has_partitions || !site_.instruction.attributes.channel() ||
        std::ranges::count(kCompilersKinds, clue.kind) == 0)
      return true;
    return NamesCollective(clue.blame.op_name) || (expected_ && expected_->IsWritten(clue));
  }

  ExplainedPart ExplainOperands(const Where& blamed, const Index& operands) {
    const MoveClue clue = ClueOf(blamed, operands);
    ExplainedPart part{clue.blame.line.ToString(), sources_.Label(clue.blame),
                       clue.blame.is_inferred};
    part.blamed = blamed.place;
    if (IsExplicit(clue)) return part;

    part.cause = clue.adds_up() ? CollectiveCause::kReduction : CollectiveCause::kReshard;
    if (!clue.adds_up()) part.because = ArgumentsAmong(operands);
    if (clue.kind == Op::kAllGather && !part.because.empty()) {
      part.cause = CollectiveCause::kArgument;
    } else if (expected_) {
      AddExpectedReasons(clue, part);
    }
    for (const std::string& reason : part.because)
      part.shortly_because.push_back(expected_ ? expected_->Shortened(reason) : reason);
    return part;
  }

  std::vector<std::string> ArgumentsAmong(const Index& operands) const {
    std::set<int64_t> numbers;
    for (const int64_t operand : operands)
      numbers.merge(ArgumentsInOperand(sources_.calls(), transfer_.work, operand));
    std::vector<std::string> names;
    for (const int64_t number : numbers) names.push_back(ArgumentName(sources_.module(), number));
    return names;
  }

  void AddExpectedReasons(const MoveClue& clue, ExplainedPart& part) {
    part.move = expected_->Match(clue);
    if (part.move) {
      const Move& move = expected_->moves()[*part.move];
      if (move.kind != Move::Kind::kSum) part.cause = CollectiveCause::kReshard;
      part.because = expected_->Reasons(move);
      // The line that needs the move is a better guess than that of a neighbour.
      if (auto [line, label] = expected_->SourceOf(move);
          part.is_source_inferred && !line.empty()) {
        part.source = std::move(line);
        part.short_source = LineLabel(label, !label.starts_with('~'));
      }
    }
    if (part.because.empty()) part.because = expected_->ReasonsAt(clue);
    part.because.resize(std::min(part.because.size(), kMostReasons));
  }

  const Transfer& transfer_;
  const Sources& sources_;
  const Site site_;
  ExpectedMoves* expected_;
  std::optional<Axes> axes_;
};

}  // namespace

std::string_view CauseName(CollectiveCause cause) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"explicit", "reduction", "argument", "reshard"});
  return kNames[static_cast<size_t>(cause)];
}

std::vector<ExplainedPart> ExplainTransfer(const Transfer& transfer, const Sources& sources,
                                           const DeviceLayout& layout, ExpectedMoves* expected) {
  return TransferExplainer(transfer, sources, layout, expected).Explain();
}

CollectiveCause MainCause(const std::vector<ExplainedPart>& parts) {
  std::map<CollectiveCause, double> shares;
  for (const ExplainedPart& part : parts) shares[part.cause] += part.share;
  return std::ranges::max_element(shares, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

std::vector<std::string> AllReasons(const std::vector<ExplainedPart>& parts) {
  const CollectiveCause cause = MainCause(parts);
  std::vector<std::string> reasons;
  if (cause == CollectiveCause::kExplicit) return reasons;
  for (const ExplainedPart& part : parts) {
    for (const std::string& reason : part.because) AddOnce(reasons, reason);
  }
  if (cause == CollectiveCause::kReshard) reasons.resize(std::min(reasons.size(), kMostReasons));
  return reasons;
}

}  // namespace xlatool
