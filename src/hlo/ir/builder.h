// Makes and edits modules. Until Finish a module may break its invariants, apart from the range of
// its positions. Finish checks them, and works out all that follows from the instructions.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "hlo/ir/module.h"

namespace xlatool {

class ComputationBuilder {
 public:
  struct Replacement {
    int32_t old_value, new_value;
  };

  ComputationBuilder() = default;
  explicit ComputationBuilder(Computation start);

  // Its root and its parameters are not set yet.
  const Computation& computation() const { return computation_; }
  const Instruction& operator[](int32_t position) const {
    return computation_.instructions[position];
  }
  int32_t size() const { return static_cast<int32_t>(computation_.instructions.size()); }

  void Reserve(size_t instructions);
  // These return the new instruction's position.
  int32_t Add(Instruction instruction);
  // It gets the number after the highest so far.
  int32_t AddParameter(std::string_view name, const SharedShape* shape);
  Instruction& Edit(int32_t position) { return computation_.instructions[position]; }

  // By default it is the last instruction.
  int32_t root() const { return root_.value_or(size() - 1); }
  void SetRoot(int32_t position) { root_ = position; }
  void SetThread(std::string_view thread) { computation_.execution_thread = thread; }

  // All that used or waited for an old value gets the new one, except the new one itself. So does
  // the root.
  void ReplaceUses(std::span<const Replacement> replacements);

  // Keeps only what the root is computed from, and closes the gaps in the parameters' numbers. What
  // is left is stored in `order`, which lists at least that; by default as it is now.
  void Prune(std::vector<int32_t> order = {});
  // The same, but all parameters stay.
  void PruneBody();

  Computation Take(std::string_view name) &&;

 private:
  void KeepOnly(const std::vector<int32_t>& needed, std::vector<int32_t> order);

  Computation computation_;
  std::optional<int32_t> root_;
  int64_t next_parameter_ = 0;
};

class ModuleBuilder {
 public:
  explicit ModuleBuilder(Module start = {});

  // For the name, the entry and the like. Add and Prune change which computations there are.
  Module& module() { return module_; }
  ModuleStorage& storage() { return *module_.storage; }
  // The module's own copy.
  xla::HloModuleProto& header() { return *header_; }

  // Returns its position. The name is copied.
  int32_t Add(ComputationBuilder computation, std::string_view name);

  // Keeps only the entry and what it calls, callees first. Positions change.
  void Prune();

  // Gives the ids and the unique names that XLA's parser would. In a scheduled module, a
  // computation without a schedule runs in the order of storage.
  absl::StatusOr<Module> Finish() &&;

  // The same, for a module whose ids, names and schedules are to stay as they are.
  absl::StatusOr<Module> FinishAsStored() &&;

 private:
  Module module_;
  std::shared_ptr<xla::HloModuleProto> header_;
};

}  // namespace xlatool
