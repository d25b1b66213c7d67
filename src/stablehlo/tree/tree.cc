#include "stablehlo/tree/tree.h"

#include <algorithm>

#include "core/failure.h"
#include "literal/element.h"

namespace xlatool::stablehlo {

Attribute* Tree::Add(Attribute attribute) {
  int64_t parts = 1;
  for (const Entry& entry : attribute.entries) {
    attribute.depth = std::max(attribute.depth, entry.value->depth + 1);
    parts += entry.value->parts;
  }
  const bool is_location = attribute.kind >= Attribute::Kind::kUnknownLocation;
  if (const int limit = is_location ? kMaxLocationNesting : kMaxNesting; attribute.depth > limit)
    Throw(PastLimit("this is nested more than ", limit, " levels deep"));
  if (parts > kMaxAttributeParts)
    Throw(PastLimit("this has more than ", Grouped(kMaxAttributeParts), " parts"));
  attribute.parts = static_cast<int32_t>(parts);
  return &attributes_.emplace_back(std::move(attribute));
}

const Attribute* Tree::Integer(int64_t value, std::string_view type) {
  return Add({Attribute::Kind::kInteger, types.Named(type), value});
}

const Attribute* Tree::Number(const Type* type, uint64_t bits) {
  const ElementType& element = *type->element;
  if (element.is_integer())
    return Add({Attribute::Kind::kInteger, type, IntegerValue(element, bits)});
  return Add(
      {.kind = Attribute::Kind::kFloat, .type = type, .real = FloatValue(element.format, bits)});
}

const Attribute* Tree::Integers(Index numbers) {
  return Add({.kind = Attribute::Kind::kIntegers, .numbers = std::move(numbers)});
}

const Attribute* Tree::Text(Attribute::Kind kind, std::string_view text) {
  return Add({.kind = kind, .text = text});
}

const Attribute* Tree::Dictionary(Entries entries) {
  std::ranges::stable_sort(entries, {}, &Entry::name);
  return Add({.kind = Attribute::Kind::kDictionary, .entries = std::move(entries)});
}

ValueId Tree::Define(const Type* type) {
  if (value_count() == INT32_MAX) Throw(PastLimit("there are too many values"));
  value_types_.push_back(type);
  is_used_.push_back(false);
  return value_count() - 1;
}

absl::Status Tree::ErrorAt(uint64_t offset, const absl::Status& error) const {
  if (!is_text) return source.ErrorAtByte(offset, error);
  return WithCode(error.code(), source.ErrorAtText(offset, MessageOf(error)));
}

}  // namespace xlatool::stablehlo
