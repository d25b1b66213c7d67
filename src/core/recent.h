// Remembers some of the latest results of a function, in a table that stays in the CPU's cache.

#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "absl/hash/hash.h"

namespace xlatool {

template <class Key, class Value>
class Recent {
 public:
  // Null if it has been forgotten, or was never kept.
  const Value* Find(const Key& key) const {
    if (slots_.empty()) return nullptr;
    const auto& slot = slots_[SlotOf(key)];
    return slot && slot->first == key ? &slot->second : nullptr;
  }

  // The first few are not kept, so that a small job makes no table.
  void Keep(const Key& key, Value value) {
    if (++offers_ < kLeastOffers) return;
    slots_.resize(kSlots);
    slots_[SlotOf(key)].emplace(key, std::move(value));
  }

 private:
  static constexpr size_t kSlots = 2048, kLeastOffers = 32;

  static size_t SlotOf(const Key& key) { return absl::Hash<Key>()(key) % kSlots; }

  std::vector<std::optional<std::pair<Key, Value>>> slots_;
  size_t offers_ = 0;
};

}  // namespace xlatool
