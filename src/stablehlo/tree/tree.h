// A StableHLO program as MLIR sees it: ops with operands, attributes and regions. Text and bytecode
// are both read into this, and it is converted to HLO.
//
// Values are numbered in the order in which they are read. So a value is from outside a region
// exactly if its number is below that of the region's first argument.

#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "stablehlo/tree/attribute.h"
#include "stablehlo/tree/ops.h"

namespace xlatool::stablehlo {

using ValueId = int32_t;

struct Operation;

// A region has at most one block.
struct Region {
  ValueId first_argument = 0;
  std::vector<const Attribute*> argument_locations;  // One per argument; null if it has none.
  std::vector<Operation> operations;

  size_t argument_count() const { return argument_locations.size(); }
};

struct Operation {
  std::string_view name;       // As it was written.
  const OpRow* row = nullptr;  // Null if the table lacks it.
  absl::InlinedVector<ValueId, 4> operands;
  ValueId first_result = 0;
  int32_t result_count = 0;
  Entries attributes;  // Including its properties.
  std::vector<Region> regions;
  const Attribute* location = nullptr;
  uint64_t offset = 0;  // The op's offset in Tree::source.

  bool Is(std::string_view row_name) const { return row && row->name == row_name; }
  // Returns the attribute, or null if the op lacks it.
  const Attribute* Find(std::string_view key) const { return FindEntry(attributes, key); }
};

// Owns everything that its ops point to. The functions that add an attribute or a value throw if
// that exceeds a limit on nesting or size (core/failure.h).
class Tree {
 public:
  Tree() = default;
  Tree(const Tree&) = delete;

  Attribute* Add(Attribute attribute);
  const Attribute* Integer(int64_t value, std::string_view type = "i64");
  // Returns the integer or float with those bits. `type` must be a scalar that is not complex.
  const Attribute* Number(const Type* type, uint64_t bits);
  const Attribute* Integers(Index numbers);
  // `text` must live as long as the tree.
  const Attribute* Text(Attribute::Kind kind, std::string_view text);
  const Attribute* Dictionary(Entries entries);
  std::string_view Keep(std::string text) { return strings_.emplace_back(std::move(text)); }

  ValueId Define(const Type* type);
  ValueId value_count() const { return static_cast<ValueId>(value_types_.size()); }
  const Type& TypeOf(ValueId value) const { return *value_types_[value]; }
  // In an excerpt, a value can be defined with a null type until an op states it.
  bool HasType(ValueId value) const { return value_types_[value] != nullptr; }
  void SetType(ValueId value, const Type* type) { value_types_[value] = type; }
  void MarkUsed(ValueId value) { is_used_[value] = true; }
  bool IsUsed(ValueId value) const { return is_used_[value]; }

  // Returns `error` prefixed with the file, and the line or byte of `offset`.
  absl::Status ErrorAt(uint64_t offset, const absl::Status& error) const;

  Bytes content;  // In memory. Names and attributes point into it.
  Bytes source;   // Used for errors. It has the same offsets as `content`.
  bool is_text = false;
  std::string producer;  // The producer that a bytecode file names.
  TypeTable types;
  Region top;
  std::vector<std::string> notes;  // Messages for the user about reading the input.

 private:
  std::deque<Attribute> attributes_;
  std::deque<std::string> strings_;
  std::vector<const Type*> value_types_;
  std::vector<bool> is_used_;
};

}  // namespace xlatool::stablehlo
