// Values as XLA's LiteralProto and TensorFlow's TensorProto.

#pragma once

#include <optional>

#include "literal/literal.h"
#include "message/schema.h"
#include "message/wire_writer.h"

namespace xlatool {

absl::StatusOr<Literal> ReadLiteralProto(const Bytes& proto);

// Whether a LiteralProto has elements but no data for any, as in TensorFlow's compiler IR.
bool HasOnlyShapes(const Bytes& proto);

absl::StatusOr<Bytes> EncodeLiteralProto(const Literal& literal);

// The field of LiteralProto that holds elements of `type`, and that field alone for `array`.
const Field& LiteralDataField(const ElementType& type);
absl::Status WriteLiteralData(const Literal& array, WireWriter& out);

// Nothing if XLA has no such element type, as for strings.
absl::StatusOr<std::optional<Literal>> ReadTensorProto(const Bytes& proto);

absl::StatusOr<Bytes> EncodeTensorProto(const Literal& array);

}  // namespace xlatool
