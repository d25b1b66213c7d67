#include "memory/placement.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace xlatool {
namespace {

using Kind = Handover::Kind;

// Sets of values that share an address.
class Buffers {
 public:
  struct Buffer {
    int64_t start, end;
    bool is_read_only;  // A constant, or an argument that is not donated.
  };

  explicit Buffers(const std::vector<LiveValue>& values) : leaders_(values.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
    for (const LiveValue& value : values)
      buffers_.push_back(
          {value.start, value.end, value.is_constant || (value.is_argument && !value.is_donated)});
  }

  ValueId LeaderOf(ValueId value) {
    while (leaders_[value] != value) value = leaders_[value] = leaders_[leaders_[value]];
    return value;
  }

  const Buffer& Of(ValueId value) { return buffers_[LeaderOf(value)]; }

  // The leader of `to` leads both.
  void Join(ValueId from, ValueId to) {
    const Buffer a = Of(from), b = Of(to);
    leaders_[LeaderOf(from)] = LeaderOf(to);
    buffers_[LeaderOf(to)] = {std::min(a.start, b.start), std::max(a.end, b.end),
                              a.is_read_only || b.is_read_only};
  }

 private:
  std::vector<ValueId> leaders_;
  std::vector<Buffer> buffers_;
};

class Placer {
 public:
  explicit Placer(const Liveness& liveness) : liveness_(liveness), buffers_(liveness.values) {}

  // What XLA must share comes first, so that what it may share cannot get in the way.
  Buffers Run() {
    ForEachHandover(Kind::kCarried,
                    [&](const Handover& handover) { buffers_.Join(handover.from, handover.to); });
    JoinInPlace();
    JoinReturned();
    ForEachHandover(Kind::kOptional, [&](const Handover& handover) {
      if (buffers_.Of(handover.from).end == handover.step &&
          buffers_.Of(handover.to).start == handover.step && taken_.insert(handover.from).second)
        buffers_.Join(handover.from, handover.to);
    });
    return std::move(buffers_);
  }

 private:
  template <class Use>
  void ForEachHandover(Kind kind, Use use) {
    for (const Handover& handover : liveness_.handovers) {
      const LiveValue &from = liveness_.values[handover.from], &to = liveness_.values[handover.to];
      if (handover.kind == kind && from.space == to.space &&
          !buffers_.Of(handover.from).is_read_only)
        use(handover);
    }
  }

  // Where the operand is needed afterwards, or by another result, XLA works on a copy.
  void JoinInPlace() {
    ForEachHandover(Kind::kInPlace, [&](const Handover& handover) {
      if (liveness_.values[handover.from].end <= handover.step &&
          taken_.insert(handover.from).second)
        buffers_.Join(handover.from, handover.to);
    });
  }

  // The elements of one loop stay apart, even if its body swaps them or returns one value twice.
  void JoinReturned() {
    std::set<ValueId> elements;
    int64_t loop_step = -1;
    ForEachHandover(Kind::kReturned, [&](const Handover& handover) {
      if (std::exchange(loop_step, handover.step) != handover.step)
        elements = ElementsOf(handover.step);
      if (!elements.contains(buffers_.LeaderOf(handover.from)))
        buffers_.Join(handover.from, handover.to);
    });
  }

  std::set<ValueId> ElementsOf(int64_t loop_step) {
    std::set<ValueId> leaders;
    for (const auto& element : std::ranges::equal_range(liveness_.loop_elements, loop_step, {},
                                                        &Liveness::LoopElement::step))
      leaders.insert(buffers_.LeaderOf(element.result));
    return leaders;
  }

  const Liveness& liveness_;
  Buffers buffers_;
  std::set<ValueId> taken_;  // Values whose address a later one has got.
};

}  // namespace

void PlaceValues(Liveness& liveness) {
  Buffers buffers = Placer(liveness).Run();
  for (ValueId id = 0; id < std::ssize(liveness.values); ++id)
    liveness.values[id].allocation = buffers.LeaderOf(id);
}

}  // namespace xlatool
