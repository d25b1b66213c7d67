// XLA's Literal::Serialize: a 64-bit length, a ShapeProto of that length, and then each array.
// An array is its dynamic sizes, if it has any, and its elements with narrow types bit-packed.

#pragma once

#include "literal/literal.h"

namespace xlatool {

// The shape at the start of such bytes, and where the arrays begin.
struct SerializedHeader {
  Shape shape;
  uint64_t size;
};
absl::StatusOr<SerializedHeader> ReadSerializedHeader(const Bytes& bytes);

// The value must fill `bytes` exactly.
absl::StatusOr<Literal> ReadSerialized(const Bytes& bytes);

absl::StatusOr<Bytes> Serialize(const Literal& literal);

// `count` elements of 1, 2 or 4 `bits`, lowest bits first, from packed to one in each byte.
Bytes UnpackBits(const Bytes& packed, int bits, int64_t count);
// The reverse.
Bytes PackBits(const Bytes& bytes, const ElementType& type);

}  // namespace xlatool
