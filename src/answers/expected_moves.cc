#include "answers/expected_moves.h"

#include <algorithm>

#include "core/lists.h"
#include "hlo/analysis/signature.h"
#include "hlo/cost/network.h"
#include "hlo/flow/argument_trace.h"
#include "hlo/flow/op_name.h"
#include "shape/size.h"
#include "shape/text.h"

namespace xlatool {
namespace {

// How much each sign counts towards a match. XLA gives a collective the source of the operation
// that needs it, or else of one nearby. A match needs the same line, or else the same size.
constexpr int kSameLine = 8, kProducersLine = 5, kSameSize = 4, kSameKind = 4, kSameAxes = 3,
              kSamePass = 2, kSamePrimitive = 1;

bool IsUsualKind(const Move& move, const MoveClue& clue) {
  if (move.kind == Move::Kind::kSum) return clue.adds_up();
  if (move.kind == Move::Kind::kCrossing) return clue.kind == Op::kCollectivePermute;
  return clue.kind == (move.only_gathers() ? Op::kAllGather : Op::kAllToAll);
}

// Collects, for each line, the axes of the arrays that it reads or makes, once for each origin.
class LineAxesCollector : public CallTree::Visitor {
 public:
  LineAxesCollector(const Sources& sources, const Propagation& propagation)
      : sources_(sources), propagation_(propagation) {}

  bool Enter(const Where& /*call*/, size_t /*callee*/) override { return true; }
  void Leave(const Where& /*call*/, size_t /*callee*/) override {}
  void Visit(const Where& where) override {
    const Site site = SiteOf(sources_.module(), where.place);
    if (RunsCallees(site.instruction) || site.instruction.op() == Op::kTuple ||
        site.instruction.op() == Op::kGetTupleElement || site.instruction.op() == Op::kParameter)
      return;
    Axes& known = axes_by_line[sources_.Of(where).line.ToString()];
    for (const int32_t operand : site.instruction.operands)
      Add({{where.place.computation, operand}, where.caller}, known);
    Add(where, known);
  }

  std::map<std::string, Axes> axes_by_line;

 private:
  void Add(const Where& where, Axes& known) const {
    constexpr size_t kMostAxesOfLine = 32;
    for (const Sharding& sharding : propagation_.ShardingsOf(where)) {
      for (const MeshAxis& axis : sharding.AllAxes()) {
        const auto is_same = [&](const MeshAxis& other) {
          return other.origin == axis.origin && other.stride == axis.stride;
        };
        if (known.size() < kMostAxesOfLine && std::ranges::none_of(known, is_same))
          known.push_back(axis);
      }
    }
  }

  const Sources& sources_;
  const Propagation& propagation_;
};

}  // namespace

ExpectedMoves::ExpectedMoves(Sources sources, Propagation propagation, DeviceLayout layout,
                             std::vector<std::string> result_names)
    : sources_(std::move(sources)),
      propagation_(std::move(propagation)),
      layout_(std::move(layout)),
      result_names_(std::move(result_names)),
      moves_(propagation_.Moves()) {}

absl::StatusOr<std::unique_ptr<ExpectedMoves>> ExpectedMoves::Of(
    const Module& input, const FrameChoice& frame, const DeviceLayout& layout,
    std::vector<std::string> result_names) {
  Sources sources(input, frame);
  ASSIGN_OR_RETURN(Propagation propagation, Propagation::Run(sources.calls()));
  std::unique_ptr<ExpectedMoves> expected(new ExpectedMoves(
      std::move(sources), std::move(propagation), layout, std::move(result_names)));
  RETURN_IF_ERROR(expected->IndexMoves());
  return expected;
}

absl::Status ExpectedMoves::IndexMoves() {
  for (const Move& move : moves_) {
    const Blame user = BlameOf(move);
    const MoveLabel& label = labels_.emplace_back(MoveLabel{
        user.line.ToString(), sources_.Of(move.producer).line.ToString(),
        PrimitiveOfOp(user.op_name), PassOfOp(user.op_name),
        move.shape->is_unbounded() ? 0 : Product(ShardShape(*move.shape, move.from).dims)});
    const size_t number = labels_.size() - 1;
    moves_by_line_[label.user_line].push_back(number);
    if (label.producer_line != label.user_line)
      moves_by_line_[label.producer_line].push_back(number);
    moves_by_size_[label.elements].push_back(number);
  }
  ASSIGN_OR_RETURN(const std::vector<Transfer> transfers, TransfersOf(sources_.calls()));
  for (const Transfer& transfer : transfers) {
    const Blame blame = sources_.Of(transfer.work);
    written_.emplace(blame.line.ToString(), transfer.kind, PrimitiveOfOp(blame.op_name));
  }
  return absl::OkStatus();
}

// A result or a loop has no line that would help, so the line that made the array stands in.
Blame ExpectedMoves::BlameOf(const Move& move) const {
  const Instruction& user = sources_.module().At(move.user.place);
  const bool is_made_elsewhere = user.op() == Op::kTuple || user.metadata.empty();
  return sources_.Of(is_made_elsewhere ? move.producer : move.user);
}

bool ExpectedMoves::IsWritten(const MoveClue& clue) const {
  return written_.contains(
      {clue.blame.line.ToString(), clue.kind, PrimitiveOfOp(clue.blame.op_name)});
}

std::optional<int> ExpectedMoves::Likeness(const MoveClue& clue, const MoveLabel& own,
                                           size_t number) const {
  const Move& move = moves_[number];
  const MoveLabel& label = labels_[number];
  const std::string& line = own.user_line;
  const bool has_same_line = line == label.user_line && !line.empty();
  if (clue.axes && !Overlap(*clue.axes, move.axes)) return std::nullopt;
  if (move.kind == Move::Kind::kSum && !clue.adds_up()) return std::nullopt;
  // XLA can also slice or join arrays by padding each piece with zeros and adding them up. Any sum
  // of that line is more likely.
  if (move.kind != Move::Kind::kSum && clue.adds_up()) {
    if (move.kind == Move::Kind::kCrossing && has_same_line && !clue.blame.is_inferred) return 0;
    return std::nullopt;
  }
  int likeness = 0;
  if (has_same_line) {
    likeness += kSameLine;
  } else if (line == label.producer_line && !line.empty()) {
    likeness += kProducersLine;
  }
  if (own.elements == label.elements) likeness += kSameSize;
  if (IsUsualKind(move, clue)) likeness += kSameKind;
  if (clue.axes && Without(*clue.axes, move.axes).empty()) likeness += kSameAxes;
  if (own.pass == label.pass) likeness += kSamePass;
  if (own.primitive == label.primitive) likeness += kSamePrimitive;
  return likeness;
}

std::optional<size_t> ExpectedMoves::Match(const MoveClue& clue) {
  const std::string line = clue.blame.line.ToString();
  const MoveLabel own{line, "", PrimitiveOfOp(clue.blame.op_name), PassOfOp(clue.blame.op_name),
                      clue.elements};
  std::optional<size_t> best;
  std::pair<int, int> best_rank;
  const auto consider = [&](const std::vector<size_t>& numbers) {
    for (const size_t number : numbers) {
      const std::optional<int> likeness = Likeness(clue, own, number);
      if (!likeness) continue;
      const std::pair rank(*likeness, -labels_[number].matches);
      if (best && rank <= best_rank) continue;
      best = number;
      best_rank = rank;
    }
  };
  if (!line.empty()) consider(moves_by_line_[line]);
  // A collective that has a line of its own is not taken for the move of another line.
  if (line.empty() || clue.blame.is_inferred || (!best && clue.adds_up()))
    consider(moves_by_size_[clue.elements]);
  if (best) ++labels_[*best].matches;
  return best;
}

std::pair<std::string, std::string> ExpectedMoves::SourceOf(const Move& move) const {
  const Blame blame = BlameOf(move);
  return {blame.line.ToString(), sources_.Label(blame)};
}

bool ExpectedMoves::GathersArgument(const Move& move) const {
  return move.only_gathers() && move.operand != Move::kNoOperand &&
         !ArgumentsInOperand(sources_.calls(), move.user, move.operand).empty();
}

std::string ExpectedMoves::TitleOf(const ShardingOrigin& origin) const {
  const Module& module = sources_.module();
  if (origin.kind == ShardingOrigin::Kind::kArgument) return ArgumentName(module, origin.number);
  if (origin.kind == ShardingOrigin::Kind::kResult) {
    if (origin.number < std::ssize(result_names_) && !result_names_[origin.number].empty())
      return result_names_[origin.number];
    const bool is_one_of_several = module.entry_computation().result_shape().is_tuple();
    return is_one_of_several ? Cat("result.", origin.number) : "result";
  }
  const SourceLine line = sources_.Of(origin.where).line;
  if (line.file.empty()) return std::string(module.At(origin.where.place).name);
  short_titles_[line.ToString()] = sources_.ShortText(line);
  return line.ToString();
}

std::string ExpectedMoves::Shortened(const std::string& reason) const {
  const auto found = short_titles_.find(reason);
  return found == short_titles_.end() ? reason : found->second;
}

std::vector<std::string> ExpectedMoves::TitlesOf(const std::vector<int32_t>& origins) const {
  std::vector<std::string> titles;
  for (const int32_t origin : origins) AddOnce(titles, TitleOf(propagation_.origins()[origin]));
  return titles;
}

std::vector<std::string> ExpectedMoves::Reasons(const Move& move) const {
  std::vector<int32_t> origins = move.origins;
  origins.insert(origins.end(), move.rivals.begin(), move.rivals.end());
  return TitlesOf(origins);
}

std::vector<std::string> ExpectedMoves::ReasonsAt(const MoveClue& clue) {
  if (clue.blame.line.file.empty()) return {};
  if (!axes_by_line_) {
    LineAxesCollector collector(sources_, propagation_);
    sources_.calls().Walk(collector);
    axes_by_line_ = std::move(collector.axes_by_line);
  }
  std::vector<int32_t> origins;
  for (const MeshAxis& axis : (*axes_by_line_)[clue.blame.line.ToString()]) {
    if (axis.origin != MeshAxis::kNone && (!clue.axes || Overlap({axis}, *clue.axes)))
      origins.push_back(axis.origin);
  }
  return TitlesOf(origins);
}

Clash ExpectedMoves::Describe(const Move& move) const {
  const auto side = [&](Sharding sharding, const std::vector<int32_t>& origins) {
    // A program can have several meshes, and the names are those of the place that set the
    // sharding.
    if (!sharding.mesh && origins.size() == 1)
      sharding.mesh = propagation_.origins()[origins[0]].sharding.mesh;
    Clash::Side described{layout_.Text(sharding, move.shape->rank()), TitlesOf(origins)};
    for (const std::string& title : described.set_by)
      described.shortly_set_by.push_back(Shortened(title));
    return described;
  };
  const Blame blame = BlameOf(move);
  Clash clash{.source = blame.line.ToString(),
              .short_source = sources_.Label(blame),
              .operation = std::string(sources_.module().At(move.user.place).opcode->name),
              .shape = ShapeText(*move.shape),
              .is_crossing = move.kind == Move::Kind::kCrossing,
              .from = side(move.from, move.origins),
              .to = side(move.to, move.rivals)};
  if (layout_.mesh) clash.axes = layout_.mesh->NamesTouching(move.axes);
  return clash;
}

void ExpectedMoves::AddAdvice(const Move& move, Clash& clash) {
  if (!search_)
    search_.emplace(sources_.calls(), propagation_, moves_,
                    [this](const ShardingOrigin& origin) { return TitleOf(origin); });
  const std::optional<Remedy> remedy = search_->Find(move);
  clash.is_searched = !search_->has_given_up();
  if (!remedy) return;
  const ShardingOrigin& origin = propagation_.origins()[remedy->origin];
  const std::string place = TitleOf(origin);
  clash.advice = {origin.kind,
                  place,
                  Shortened(place),
                  layout_.Text(origin.sharding, origin.shape->rank()),
                  layout_.Text(remedy->sharding, origin.shape->rank()),
                  remedy->replicates_more};
}

}  // namespace xlatool
