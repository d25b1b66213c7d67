#include "memory/slots.h"

namespace xlatool {
namespace {

void AddParts(const Shape& shape, Index& index, std::vector<Outline::Part>& parts) {
  const size_t own = parts.size();
  parts.push_back({&shape, index});
  for (int64_t i = 0; shape.is_tuple() && i < std::ssize(shape.children); ++i) {
    index.push_back(i);
    AddParts(shape.children[i], index, parts);
    index.pop_back();
  }
  parts[own].size = parts.size() - own;
}

}  // namespace

Outline::Outline(const Shape& shape) {
  Index index;
  AddParts(shape, index, parts);
}

Slots Slots::At(std::span<const int64_t> path) const {
  if (parts.empty() || path.empty()) return *this;
  Index wanted = parts[0].index;
  wanted.insert(wanted.end(), path.begin(), path.end());
  // Pre-order sorts the parts by their indices.
  const auto found = std::ranges::lower_bound(parts, wanted, {}, &Outline::Part::index);
  if (found == parts.end() || found->index != wanted) return {};
  const size_t offset = found - parts.begin();
  return {start + offset, parts.subspan(offset, found->size)};
}

Slots SlotTable::Add(const SharedShape& shape) {
  std::unique_ptr<Outline>& outline = outlines_[&shape];
  if (!outline) outline = std::make_unique<Outline>(shape.shape);
  const Slots slots{values_.size(), outline->parts};
  values_.resize(values_.size() + slots.size(), kNoValue);
  return slots;
}

void SlotTable::Copy(const Slots& from, const Slots& to) {
  if (from.size() != to.size()) return;
  for (size_t i = 0; i < from.size(); ++i) Set(to, i, Get(from, i));
}

}  // namespace xlatool
