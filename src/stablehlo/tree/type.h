// MLIR's types, as far as StableHLO uses them. Equal types are one object.

#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/name_map.h"
#include "shape/shape.h"

namespace xlatool::stablehlo {

struct Type {
  enum class Kind : uint8_t {
    kScalar,
    kTensor,
    kBuffer,
    kTuple,
    kToken,
    kFuture,
    kFunction,
    kForeign
  };

  Kind kind;
  std::string text;                      // As MLIR prints it.
  const ElementType* element = nullptr;  // For a scalar or tensor. Null if HLO lacks the type.
  Index dims;                            // kUnbounded for `?`.
  Index bounds;                          // Empty, or one for each dimension.
  // A tensor's scalar, a buffer's tensor, the elements of a tuple or a future, or a function's
  // inputs and results.
  std::vector<const Type*> parts;
  size_t input_count = 0;
  int depth = 0;
  int64_t nested_elements = 0;  // The number of a tuple's elements at all depths.

  // Whether it is a tensor of an element type that HLO has.
  bool is_hlo_array() const { return kind == Kind::kTensor && element; }
  std::span<const Type* const> inputs() const { return std::span(parts).first(input_count); }
  std::span<const Type* const> results() const { return std::span(parts).subspan(input_count); }
};

using Types = std::vector<const Type*>;

// Interns types. Its functions throw (core/failure.h) if a type is invalid, too deep or too large.
class TypeTable {
 public:
  // Returns a scalar such as `f32`, `index` or `complex<f32>`. Other text gives a foreign type.
  const Type* Named(std::string_view text);
  const Type* Token();
  const Type* Tensor(const Type* scalar, Index dims, Index bounds = {});
  // Returns the `memref` that holds such a tensor.
  const Type* Buffer(const Type* tensor);
  const Type* Tuple(Types elements);
  const Type* Future(Types elements);
  const Type* Function(Types inputs, const Types& results);

 private:
  const Type* Share(Type type);

  std::deque<Type> types_;
  NameMap<const Type*> by_text_;
};

// Whether the word is a whole type, such as `f8E4M3FN` or `i7`.
bool IsScalarName(std::string_view word);

}  // namespace xlatool::stablehlo
