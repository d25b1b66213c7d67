// NumPy's .npy encoding of one array.

#pragma once

#include "document/format.h"
#include "literal/literal.h"

namespace xlatool {

// `place` names the array in messages.
absl::StatusOr<Literal> ReadNpy(const Bytes& bytes, const ReadOptions& options,
                                const std::string& place);

Bytes EncodeNpy(const Literal& array);

}  // namespace xlatool
