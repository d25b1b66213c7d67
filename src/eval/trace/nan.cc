#include "eval/trace/nan.h"

#include <algorithm>
#include <array>
#include <map>

#include "eval/lanes/map.h"
#include "eval/tensor/copy.h"
#include "eval/tensor/views.h"
#include "eval/trace/chain_flow.h"
#include "eval/trace/flow.h"

namespace xlatool::eval {
namespace {

// Which births matter is known only at the end. The first of each step is explained as it happens,
// which mostly spares a second run.
using Births = std::map<int64_t, Birth>;  // By position.
constexpr size_t kMostEarlyBirths = 256;

// A label in the results.
struct Arrival {
  Label label = kNoLabel;
  size_t result = 0;
  Index index;
};

Traced TakeLabels(Tensor& operand) {
  const std::shared_ptr<Mark> mark = std::move(operand.mark);
  Traced traced{operand};
  if (mark) {
    traced.labels = static_cast<Labels&>(*mark);
  } else {
    static const Tensor kNone = UniformLabels(kNoLabel, {});
    traced.labels.tensor = Broadcast(kNone, operand.dims);
  }
  return traced;
}

bool IsAllNan(const Tensor& array) {
  const Tensor is_number = Dense(Apply({Op::kCompare}, {array, array}, &Types().pred));
  return std::ranges::count(std::span(is_number.data.get(), is_number.count()), 1) == 0;
}

class NanTracer : public Observer {
 public:
  // If a position is wanted, the run is cancelled once that has been explained.
  NanTracer(Interpreter& interpreter, Births& births, std::optional<int64_t> wanted)
      : module_(interpreter.module()),
        flow_(module_, interpreter.planner()),
        births_(births),
        wanted_(wanted) {}

  const Arrival& arrival(LabelKind kind) const { return arrivals_[static_cast<size_t>(kind)]; }

  void Argument(Tensor& array, size_t leaf, std::optional<int64_t> device) override {
    const int64_t position = std::exchange(next_position_, next_position_ + array.count());
    if (!HasNonFinite(array)) return;
    Record(SettleArray(array, UniformLabels(kNoLabel, array.dims), position), position,
           [&](int64_t offset) {
             Birth birth = BirthAt(array, offset);
             birth.argument = leaf;
             birth.device = device;
             birth.cause = "it is in an argument";
             return birth;
           });
  }

  void Compute(const Step& step, Call& call) override {
    if (IsAllFinite(step, call)) return;
    const Op op = module_.At(step.where.place).op();
    std::vector<Traced> operands;
    operands.reserve(call.operands.size());
    for (Tensor& operand : call.operands) operands.push_back(TakeLabels(operand));
    if (!step.chain && Flow::UpdatesInPlace(op)) operands[0].values.data.reset();
    step.Compute(call);

    const int64_t position = next_position_;
    next_position_ += PositionsOf(step, call);
    LabelSummary summary;
    if (step.chain) {
      summary = FollowChain(*step.chain, operands, call.results, position);
    } else if (op == Op::kConstant) {
      summary = LabelConstant(step, call.results, position);
    } else {
      summary = FollowInstruction(step, operands, call, position);
    }
    Record(summary, position, [&](int64_t offset) {
      return ExplainStep(module_, step, operands, call, position, offset);
    });
  }

  bool WantsSteps(std::span<const Tensor> results) override {
    return std::ranges::any_of(results, [](const Tensor& result) { return HasNonFinite(result); });
  }

  void Result(const Tensor& array, size_t leaf, std::optional<int64_t> /*device*/) override {
    if (!array.mark) return;
    const Labels& labels = static_cast<Labels&>(*array.mark);
    for (size_t kind = 0; kind < arrivals_.size(); ++kind) {
      const Label low = MakeLabel(static_cast<LabelKind>(kind), 0);
      const Label high =
          std::min(arrivals_[kind].label, MakeLabel(static_cast<LabelKind>(kind + 1), 0));
      if (labels.least >= high || labels.greatest < low) continue;
      const Label least = LeastLabel(labels.tensor, low, high);
      if (least == kNoLabel) continue;
      const Tensor distinct = Dense(WithoutRepeats(labels.tensor));
      const Label* const all = distinct.As<Label>();
      arrivals_[kind] = {
          least, leaf, Unravel(std::find(all, all + distinct.count(), least) - all, distinct.dims)};
    }
  }

 private:
  // Computes a step that cannot give a NaN or an infinity, and needs no positions.
  bool IsAllFinite(const Step& step, Call& call) {
    const auto is_inexact = [](const Shape* shape) { return shape->type->is_inexact(); };
    const bool is_empty = step.kind == Step::Kind::kZeros;
    if (!is_empty &&
        (step.needs == Needs::kNetwork || std::ranges::any_of(step.shapes, is_inexact)))
      return false;
    step.Compute(call);
    for (Tensor& result : call.results) result.mark.reset();
    return true;
  }

  static int64_t PositionsOf(const Step& step, const Call& call) {
    if (step.chain) return std::ssize(step.chain->operations()) * call.results[0].count();
    int64_t count = 0;
    for (const Tensor& result : call.results) count += result.count();
    return count;
  }

  // A constant in a loop is labelled once.
  LabelSummary LabelConstant(const Step& step, std::span<Tensor> results, int64_t position) {
    const auto [known, is_new] = constants_.try_emplace(step.where.place);
    LabelSummary summary;
    for (Tensor& array : results) {
      if (is_new && HasNonFinite(array)) summary.Add(MarkAsConstant(array, position));
      if (is_new) known->second.push_back(array.mark);
      array.mark = known->second[&array - results.data()];
      position += array.count();
    }
    return summary;
  }

  static LabelSummary MarkAsConstant(Tensor& array, int64_t position) {
    // Each kind of constant follows the kind of its births.
    constexpr Label kToConstant = MakeLabel(LabelKind::kConstantNan, 0);
    const LabelSummary summary = SettleArray(array, UniformLabels(kNoLabel, array.dims), position);
    Labels& labels = static_cast<Labels&>(*array.mark);
    for (Label& label :
         std::span(labels.tensor.As<Label>(), WithoutRepeats(labels.tensor).count())) {
      if (label != kNoLabel) label += kToConstant;
    }
    labels.least += kToConstant;
    labels.greatest += kToConstant;
    return summary;
  }

  LabelSummary FollowInstruction(const Step& step, std::span<Traced> operands, Call& call,
                                 int64_t position) {
    const bool is_marked = std::ranges::any_of(operands, &Traced::is_marked);
    if (flow_.OnlyMoves(step, operands)) {
      if (is_marked) MoveLabels(step, operands, call);
      return {};
    }
    // Other devices may have labels to pass on, and wait for this one.
    Tensors inherited;
    if (step.needs == Needs::kNetwork) inherited = flow_.Inherited(step, operands, call);
    LabelSummary summary;
    for (size_t i = 0; i < call.results.size(); position += call.results[i++].count()) {
      Tensor& result = call.results[i];
      if (!HasNonFinite(result) || Flood(step, operands, result)) continue;
      if (is_marked && inherited.empty()) inherited = flow_.Inherited(step, operands, call);
      const bool inherits = !inherited.empty() && inherited[i].type;
      summary.Add(SettleArray(
          result, inherits ? inherited[i] : UniformLabels(kNoLabel, result.dims), position));
    }
    return summary;
  }

  void MoveLabels(const Step& step, std::span<Traced> operands, Call& call) {
    const auto labels = std::make_shared<Labels>();
    for (const Traced& operand : operands) {
      labels->least = std::min(labels->least, operand.labels.least);
      labels->greatest = std::max(labels->greatest, operand.labels.greatest);
    }
    labels->tensor = std::move(flow_.Inherited(step, operands, call)[0]);
    call.results[0].mark = labels;
  }

  // Once a NaN has spread, most products and sums have a factor that is nothing else.
  bool Flood(const Step& step, std::span<const Traced> operands, Tensor& result) const {
    const Op op = module_.At(step.where.place).op();
    const Label flood = FloodLabel(operands);
    if (flood == kNoLabel || (op != Op::kDot && op != Op::kConvolution) || !IsAllNan(result))
      return false;
    Attach(result, {}, {flood, flood});
    return true;
  }

  template <class Explain>
  void Record(const LabelSummary& summary, int64_t position, Explain explain) {
    if (wanted_) {
      if (*wanted_ >= next_position_) return;
      births_[*wanted_] = explain(*wanted_ - position);
      Fail(absl::CancelledError());
    }
    for (const Label label : {summary.first_nan, summary.first_infinity}) {
      if (label != kNoLabel && births_.size() < kMostEarlyBirths)
        births_[PositionOf(label)] = explain(PositionOf(label) - position);
    }
  }

  const Module& module_;
  Flow flow_;
  Births& births_;
  std::optional<int64_t> wanted_;
  int64_t next_position_ = 0;
  std::map<Place, std::vector<std::shared_ptr<Mark>>> constants_;
  std::array<Arrival, 4> arrivals_;  // The earliest of each kind.
};

absl::StatusOr<Birth> BirthOf(Label label, Interpreter& interpreter, Births& births) {
  const int64_t position = PositionOf(label);
  if (!births.contains(position)) {
    NanTracer tracer(interpreter, births, position);
    const absl::Status status = interpreter.Run(&tracer).status();
    if (!absl::IsCancelled(status))
      return status.ok() ? Error("a second run went otherwise") : status;
  }
  return births[position];
}

absl::StatusOr<std::optional<Finding>> Find(const Arrival& arrival, Interpreter& interpreter,
                                            Births& births) {
  if (arrival.label == kNoLabel) return std::nullopt;
  Finding finding{.result = arrival.result,
                  .result_index = arrival.index,
                  .is_approximate = (arrival.label & kApproximateBit) != 0};
  ASSIGN_OR_RETURN(finding.birth, BirthOf(arrival.label, interpreter, births));
  if (finding.birth.infinity != kNoLabel) {
    ASSIGN_OR_RETURN(finding.infinity, BirthOf(finding.birth.infinity, interpreter, births));
  }
  return finding;
}

}  // namespace

absl::StatusOr<NanTrace> TraceNans(Interpreter& interpreter) {
  Births births;
  NanTracer tracer(interpreter, births, std::nullopt);
  NanTrace trace;
  ASSIGN_OR_RETURN(trace.results, interpreter.Run(&tracer));
  const Arrival &born = tracer.arrival(LabelKind::kNan),
                &infinity = tracer.arrival(LabelKind::kInfinity);
  const Arrival& constant = tracer.arrival(LabelKind::kConstantNan);
  // A constant NaN is the origin only if there is no other.
  const Arrival& nan = born.label == kNoLabel && infinity.label == kNoLabel ? constant : born;
  if (PositionOf(infinity.label) < PositionOf(nan.label)) {
    ASSIGN_OR_RETURN(trace.origin, Find(infinity, interpreter, births));
    ASSIGN_OR_RETURN(trace.later_nan,
                     Find(born.label == kNoLabel ? constant : born, interpreter, births));
  } else {
    ASSIGN_OR_RETURN(trace.origin, Find(nan, interpreter, births));
  }
  if (!trace.origin) {
    ASSIGN_OR_RETURN(trace.constant,
                     Find(tracer.arrival(LabelKind::kConstantInfinity), interpreter, births));
  }
  return trace;
}

}  // namespace xlatool::eval
