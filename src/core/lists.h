// Small operations on lists.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace xlatool {

// Appends `item` unless the list has it. Each call searches the whole list.
template <class Item>
void AddOnce(std::vector<Item>& list, const Item& item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(item);
}

// Returns a view of the first `most` items, or of all if there are fewer.
template <class List>
auto AtMost(const List& list, size_t most) {
  return std::span(list).first(std::min(list.size(), most));
}

}  // namespace xlatool
