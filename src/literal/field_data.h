// An array's bytes from a repeated field of a message.

#pragma once

#include <cstdint>
#include <optional>

#include "message/view.h"
#include "shape/shape.h"

namespace xlatool {

// The values of a data field of a LiteralProto or TensorProto, as elements of `type`.
//
// Raw bytes and packed floats are used where they lie. Varints are decoded as they are read,
// after one pass that counts them. With `expected`, that pass waits for the first read when the
// field is large, and a different count is an error then.
absl::StatusOr<Bytes> FieldData(const MessageView& view, const FieldRuns& field,
                                const ElementType& type, std::optional<int64_t> expected);

}  // namespace xlatool
