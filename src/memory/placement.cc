#include "memory/placement.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace xlatool {
namespace {

using Kind = AddressReuse::Kind;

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
      buffers_.push_back({value.start, value.end, value.is_read_only()});
  }

  ValueId LeaderOf(ValueId value) {
    while (leaders_[value] != value) value = leaders_[value] = leaders_[leaders_[value]];
    return value;
  }

  const Buffer& Of(ValueId value) { return buffers_[LeaderOf(value)]; }

  // Merges the two sets. The leader of `to` becomes the leader of both.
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
    ForEachAddressReuse(Kind::kCarried,
                        [&](const AddressReuse& reuse) { buffers_.Join(reuse.from, reuse.to); });
    JoinInPlace();
    JoinReturned();
    ForEachAddressReuse(Kind::kOptional, [&](const AddressReuse& reuse) {
      if (buffers_.Of(reuse.from).end == reuse.step && buffers_.Of(reuse.to).start == reuse.step &&
          taken_.insert(reuse.from).second)
        buffers_.Join(reuse.from, reuse.to);
    });
    return std::move(buffers_);
  }

 private:
  template <class Use>
  void ForEachAddressReuse(Kind kind, Use use) {
    for (const AddressReuse& reuse : liveness_.reuses) {
      const LiveValue &from = liveness_.values[reuse.from], &to = liveness_.values[reuse.to];
      if (reuse.kind == kind && from.space == to.space && !buffers_.Of(reuse.from).is_read_only)
        use(reuse);
    }
  }

  // Where the operand is needed afterwards, or by another result, XLA works on a copy.
  void JoinInPlace() {
    ForEachAddressReuse(Kind::kInPlace, [&](const AddressReuse& reuse) {
      if (liveness_.values[reuse.from].end <= reuse.step && taken_.insert(reuse.from).second)
        buffers_.Join(reuse.from, reuse.to);
    });
  }

  // The elements of one loop stay apart, even if its body swaps them or returns one value twice.
  void JoinReturned() {
    std::set<ValueId> elements;
    int64_t loop_step = -1;
    ForEachAddressReuse(Kind::kReturned, [&](const AddressReuse& reuse) {
      if (std::exchange(loop_step, reuse.step) != reuse.step) elements = ElementsOf(reuse.step);
      if (!elements.contains(buffers_.LeaderOf(reuse.from))) buffers_.Join(reuse.from, reuse.to);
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
  std::set<ValueId> taken_;  // Values whose address a later value has taken.
};

}  // namespace

void PlaceValues(Liveness& liveness) {
  Buffers buffers = Placer(liveness).Run();
  for (ValueId id = 0; id < std::ssize(liveness.values); ++id)
    liveness.values[id].allocation = buffers.LeaderOf(id);
}

}  // namespace xlatool
