// Arrangements of device ids, as shardings, meshes and replica groups have them.

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/status.h"
#include "shape/shape.h"

namespace xlatool {

// The ids 0, 1, 2, ... reshaped to `reshape` and transposed by `permutation`: `[2,4]T(1,0)`.
struct Iota {
  Index reshape, permutation;
};

// The simplest Iota with the same ids, which is the one that XLA prints.
// An error unless it is well formed and has `count` ids.
absl::StatusOr<Iota> Simplify(const Iota& iota, std::optional<int64_t> count);

// The ids in order. An error if the Iota is malformed or has millions.
absl::StatusOr<Index> ListDevices(const Iota& iota);

// Nothing if a size is not positive or the product overflows.
std::optional<int64_t> DeviceCount(const Index& dims);

// An array of device ids. They are an Iota where possible, and a list otherwise.
struct DeviceArray {
  Index dims;
  Iota iota;
  Index list;  // Row-major. Empty if `iota` holds.

  absl::Status Transpose(const Index& order);
  // Sorts the ids along the last dimension.
  absl::Status SortGroups();
};

}  // namespace xlatool
