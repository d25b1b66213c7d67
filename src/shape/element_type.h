// The one table of element types. Everything that differs between types is a column of it.

#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/status.h"

namespace xlatool {

enum class Category : uint8_t {
  kPred,
  kSigned,
  kUnsigned,
  kFloat,
  kComplex,
  kTuple,
  kToken,
  kOpaque,
  kBuffer
};

// Which bit patterns of a float type are not numbers.
enum class Specials : uint8_t {
  kIeee,          // The highest exponent holds the infinities and NaNs.
  kNanAllOnes,    // No infinity; NaN has every bit but the sign set.
  kNanMinusZero,  // No infinity; NaN takes the place of -0.
  kNone,
};

struct FloatFormat {
  int exponent_bits = 0, mantissa_bits = 0, bias = 0;
  Specials specials = Specials::kIeee;
  int printed_digits = 0;  // For the types below 32 bits, which XLA prints at one precision.
};

struct ElementType {
  std::string_view name;
  int number;  // In xla.PrimitiveType.
  Category category;
  int bits = 0;
  std::string_view tensorflow = {};  // Empty wherever a library lacks the type.
  std::string_view numpy = {};       // NumPy's own code, such as "f4",
  std::string_view numpy_name = {};  // and its or ml_dtypes' name.
  std::string_view safetensors = {};
  FloatFormat format = {};  // For a complex type, that of each half.

  bool is_array() const { return category <= Category::kComplex; }
  bool is_integer() const { return category <= Category::kUnsigned; }  // Including pred.
  bool is_float() const { return category == Category::kFloat; }
  bool is_complex() const { return category == Category::kComplex; }
  bool is_inexact() const { return is_float() || is_complex(); }
  // What one element takes when it is not packed. A narrow value is in the low bits.
  int bytes() const { return (bits + 7) / 8; }
};

std::span<const ElementType> AllElementTypes();

// Null if there is no such type.
const ElementType* FindElementType(std::string_view name);
const ElementType* FindElementType(int number);

// Every new shape starts as an empty tuple, so this needs no search.
extern const ElementType& kTupleType;

// A type that is known to exist.
inline const ElementType& TypeNamed(std::string_view name) { return *FindElementType(name); }

// The type of each half of a complex type.
inline const ElementType& PartType(const ElementType& complex) {
  return TypeNamed(complex.bits == 64 ? "f32" : "f64");
}

// An array's element type as a user may spell it: XLA's, NumPy's or TensorFlow's name.
absl::StatusOr<const ElementType*> ParseElementType(std::string_view name);

}  // namespace xlatool
