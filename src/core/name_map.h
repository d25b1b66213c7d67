// A quick map from names that are stored elsewhere.

#pragma once

#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "core/strings.h"

namespace xlatool {

// Older abseil hashes a std::string_view with the standard library's much slower function.
struct NameHash {
  size_t operator()(std::string_view name) const {
    return absl::Hash<absl::string_view>()(ToAbsl(name));
  }
};

// The keys point into text that outlives the map.
template <class Value>
using NameMap = absl::flat_hash_map<std::string_view, Value, NameHash>;

}  // namespace xlatool
