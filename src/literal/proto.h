// Converts values to and from XLA's LiteralProto and TensorFlow's TensorProto.

#pragma once

#include <optional>

#include "literal/literal.h"
#include "message/schema.h"
#include "message/wire_writer.h"

namespace xlatool {

absl::StatusOr<Literal> ReadLiteralProto(const Bytes& proto);

// Returns the shape that a LiteralProto declares, whether or not it has data.
absl::StatusOr<Shape> DeclaredShape(const Bytes& proto);
// Returns whether a LiteralProto declares elements but has no data, as in TensorFlow's compiler IR.
bool HasOnlyShapes(const Bytes& proto);

absl::StatusOr<Bytes> EncodeLiteralProto(const Literal& literal);

// Returns the field of LiteralProto for elements of `type`. WriteLiteralData writes only that.
const Field& LiteralDataField(const ElementType& type);
absl::Status WriteLiteralData(const Literal& array, WireWriter& out);

// Returns nullopt if XLA has no matching element type, as for strings.
absl::StatusOr<std::optional<Literal>> ReadTensorProto(const Bytes& proto);

absl::StatusOr<Bytes> EncodeTensorProto(const Literal& array);

}  // namespace xlatool
