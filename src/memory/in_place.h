// Which results of an instruction can take an operand's memory, by XLA's rules.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "hlo/ir/module.h"

namespace xlatool {

// A part of an instruction's value, within one computation.
struct ValuePart {
  int32_t instruction;
  Index path;

  bool operator==(const ValuePart&) const = default;
};

struct InPlace {
  Index result_path;
  size_t operand;
  Index operand_path;
  // XLA always shares these, and copies the operand first if it is still needed. The others it
  // shares only with an operand that dies there.
  bool is_required;
};

// It points into the module.
class InPlaceRules {
 public:
  explicit InPlaceRules(const Module& module) : module_(module) {}

  std::vector<InPlace> Of(Place place) const;

  // Where a value is made: back through tuples, bitcasts and the loops that leave it alone.
  ValuePart Definition(int32_t computation, ValuePart part) const;

  // Whether a loop's body returns the element at `path` as it got it.
  bool IsUnchangedBy(const Instruction& loop, const Index& path) const;

 private:
  ValuePart Definition(int32_t computation, ValuePart part, int& budget) const;
  bool IsUnchangedBy(const Instruction& loop, const Index& path, int& budget) const;
  std::vector<InPlace> Required(Place place, int depth) const;
  void AddFusedUpdates(const Instruction& fusion, int depth, std::vector<InPlace>& pairs) const;
  std::vector<bool> ElementwiseOperands(const Instruction& instruction) const;

  const Module& module_;
};

}  // namespace xlatool
