// Named attributes, read as the values that a conversion needs. Each fails with the attribute's
// name if that is missing or of another kind.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "stablehlo/tree/attribute.h"

namespace xlatool::stablehlo {

class Fields {
 public:
  explicit Fields(const Entries& entries) : entries_(&entries) {}
  // Those of a dictionary or a struct. Null has none.
  static Fields Of(const Attribute* attribute);

  const Entries& entries() const { return *entries_; }
  // Null if there is none.
  const Attribute* Find(std::string_view name) const { return FindEntry(*entries_, name); }
  const Attribute& Get(std::string_view name) const;

  Index Integers(std::string_view name) const;
  // Empty if the attribute is missing.
  Index AnyIntegers(std::string_view name) const;
  // There are `count` of them. If the attribute is missing, each is `otherwise`.
  Index Integers(std::string_view name, size_t count, int64_t otherwise) const;
  int64_t Integer(std::string_view name, std::optional<int64_t> otherwise = {}) const;
  double Real(std::string_view name, std::optional<double> otherwise = {}) const;
  bool Flag(std::string_view name, bool otherwise = false) const;
  // A string, a symbol, an enumerator or a foreign attribute.
  std::string_view Text(std::string_view name,
                        std::optional<std::string_view> otherwise = {}) const;
  // The enumerator's place among `names`.
  int Choice(std::string_view name, Enumerators names) const;
  // Empty if the attribute is missing.
  const Entries& List(std::string_view name) const;

 private:
  const Entries* entries_;
};

// The place of an enumerator among `names`. `attribute` is for the error.
int ChoiceOf(std::string_view word, Enumerators names, std::string_view attribute);

// For a field of a proto that has to be text.
std::string Utf8Text(std::string_view text);

}  // namespace xlatool::stablehlo
