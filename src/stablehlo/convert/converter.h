// What the conversions of one program share: the module, its functions, shapes and names.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "hlo/ir/builder.h"
#include "stablehlo/convert/shardings.h"
#include "stablehlo/convert/stamps.h"
#include "stablehlo/tree/tree.h"

namespace xlatool::stablehlo {

// What is known of a value before the program runs. Sizes are computed from small arrays of
// integers, so the elements of those are followed.
struct Known {
  const SharedShape* shape;
  std::optional<Index> elements;

  auto operator<=>(const Known&) const = default;
};

struct Callee {
  int32_t computation;
  std::vector<Known> results;
};

class Converter {
 public:
  Converter(const Tree& tree, bool has_sizes) : tree(tree), has_sizes(has_sizes) {}

  ModuleStorage& storage() { return builder.storage(); }
  const SharedShape* ShapeOf(const Type& type);
  std::string_view NewName(std::string_view stem);

  // Notes the functions and the meshes.
  void Declare(const Region& members);
  // Null if there is none.
  const Operation* FindFunction(std::string_view name) const;
  const Operation& EntryFunction() const;
  // A function is converted when it is first called. With sizes, that is once for each list of
  // `arguments`. Without them, or for an empty list, its own types count.
  const Callee& Function(std::string_view name, std::vector<Known> arguments = {});
  // As the tree has it, or as one scalar.
  Bytes LiteralOf(const Attribute& dense, const Shape& shape);

  const Tree& tree;
  const bool has_sizes;  // The sizes of the entry's arguments are given.
  ModuleBuilder builder;
  Stamps stamps{builder.storage(), builder.header()};
  Meshes meshes;
  // Each computation makes its own copy of those that it uses.
  absl::flat_hash_map<ValueId, const Operation*> constants;
  const Operation* current = nullptr;  // For errors.
  int depth = 0;

 private:
  NameMap<const Operation*> functions_;
  // Nothing while the function is being converted.
  std::map<std::pair<const Operation*, std::vector<Known>>, std::optional<Callee>> callees_;
  absl::flat_hash_map<const Type*, const SharedShape*> shapes_;
  absl::flat_hash_map<const Attribute*, Bytes> literals_;
  NameMap<int64_t> name_counts_;
  int64_t names_given_ = 0;
};

// In functions.cc. The entry's also gives the module its layout, donations and names of results.
Callee ConvertFunction(Converter& converter, const Operation& function,
                       const std::vector<Known>& arguments, bool is_entry);

}  // namespace xlatool::stablehlo
