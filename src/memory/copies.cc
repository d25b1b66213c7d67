#include "memory/copies.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "hlo/lowering/block.h"

namespace xlatool {
namespace {

// An element of a computation's result. A result that is no tuple has only element 0.
using ResultElement = std::pair<int32_t, size_t>;

class CopyFinder {
 public:
  CopyFinder(const Liveness& liveness, const Module& module)
      : liveness_(liveness), module_(module) {
    for (const AddressReuse& reuse : liveness.reuses) {
      const bool dies = LastUseOf(reuse.from) <= reuse.step;
      if (reuse.kind == AddressReuse::Kind::kInPlace && dies)
        updated_.emplace(reuse.to, reuse.from);
      if (reuse.kind == AddressReuse::Kind::kOptional) can_replace_.emplace(reuse.to, reuse.from);
    }
  }

  std::vector<ResultElement> Run() const {
    std::vector<ResultElement> copies;
    std::map<ValueId, ValueId> state_of_result, donor_of_output;
    for (const AddressReuse& reuse : liveness_.reuses) {
      if (reuse.kind != AddressReuse::Kind::kCarried) continue;
      // The body's parameter comes after the condition's.
      auto& pairs = liveness_.values[reuse.from].is_argument ? donor_of_output : state_of_result;
      pairs[reuse.to] = reuse.from;
    }
    for (const Liveness::LoopElement& element : liveness_.loop_elements) {
      const auto state = state_of_result.find(element.result);
      const Index& index = liveness_.values[element.result].index;
      if (element.result == element.initial || state == state_of_result.end() || index.size() > 1 ||
          !Clashes(state->second, element.written))
        continue;
      const Instruction& loop = module_.At(liveness_.steps[element.step].place);
      copies.emplace_back(loop.callees[kBody], index.empty() ? 0 : index[0]);
    }
    std::set<ValueId> returned;
    for (size_t i = 0; i < liveness_.outputs.size(); ++i) {
      const ValueId id = liveness_.outputs[i].second;
      const LiveValue& value = liveness_.values[id];
      if (value.space != 0) continue;
      const auto donor = donor_of_output.find(id);
      if (value.is_read_only() || !returned.insert(id).second ||
          (donor != donor_of_output.end() && Clashes(donor->second, id)))
        copies.emplace_back(module_.entry, i);
    }
    return copies;
  }

 private:
  int64_t LastUseOf(ValueId id) const { return liveness_.values[id].end; }

  // Whether `old` is still needed when the memory of `next` is first written.
  bool Clashes(ValueId old, ValueId next) const {
    for (auto earlier = updated_.find(next);
         next != old && earlier != updated_.end() && earlier->second < next;
         earlier = updated_.find(next))
      next = earlier->second;
    if (next == old || liveness_.values[old].space != 0) return false;
    const int64_t written = liveness_.values[next].start;
    if (LastUseOf(old) != written) return LastUseOf(old) > written;
    return !can_replace_.contains({next, old});
  }

  const Liveness& liveness_;
  const Module& module_;
  std::map<ValueId, ValueId> updated_;  // The value that each one updates in place.
  std::set<std::pair<ValueId, ValueId>> can_replace_;
};

// Returns false if the result is not an array or a tuple of arrays.
bool CopyResult(Computation& computation, size_t element) {
  std::vector<Instruction>& all = computation.instructions;
  const Shape& result = computation.result_shape();
  const bool is_flat = all[computation.root].op() == Op::kTuple &&
                       std::ranges::all_of(result.children, &Shape::is_array);
  if (!is_flat && !result.is_array()) return false;
  const auto copy = static_cast<int32_t>(all.size());
  std::vector<int32_t>& schedule = *computation.schedule;
  schedule.insert(is_flat ? std::ranges::find(schedule, computation.root) : schedule.end(), copy);
  const int32_t value =
      std::exchange(is_flat ? all[computation.root].operands[element] : computation.root, copy);
  all.push_back(InstructionLike(all[value], Op::kCopy, all[value].shape, {value}));
  return true;
}

}  // namespace

bool InsertCopies(const Liveness& liveness, Module& module) {
  bool has_changed = false;
  for (const auto& [computation, element] : CopyFinder(liveness, module).Run())
    has_changed |= CopyResult(module.computations[computation], element);
  return has_changed;
}

}  // namespace xlatool
