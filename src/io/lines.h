// Text of any size, in pieces that hold whole lines.

#pragma once

#include <cstdint>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "io/source.h"

namespace xlatool {

inline constexpr size_t kLinePieces = 16;

// Parses text of any length on all cores, from `start` on. It is cut into pieces of whole lines.
// parse(piece, lines, offset) runs in parallel, with `piece` below kLinePieces as a place for its
// result, and then collect(piece) runs for each in order.
absl::Status ForEachLineBlock(
    const Bytes& text, uint64_t start,
    absl::FunctionRef<absl::Status(size_t, std::string_view, uint64_t)> parse,
    absl::FunctionRef<void(size_t)> collect);

}  // namespace xlatool
