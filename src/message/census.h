// A walk over a whole message that counts what fits its type and what does not.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "message/schema.h"

namespace xlatool {

// How well the bytes of a message agree with its type.
struct Census {
  // A count, with the paths of the first few cases.
  struct Tally {
    int64_t count = 0;
    std::vector<std::string> examples;

    // "a, b, c and 5 more"
    std::string List() const;
  };

  int64_t known = 0;
  int depth = 0;  // Of the deepest submessage.
  Tally unknown;
  Tally misfits;      // Submessages that are not messages, and count as unknown bytes.
  Tally bad_strings;  // Strings that are not UTF-8.
  // Why the outermost message is not whole, with the offset and the path; OK if it is.
  absl::Status damage;
};

// Looks at no more than `budget` submessages. Fails only if the bytes cannot be read.
absl::StatusOr<Census> TakeCensus(const Message& message, int64_t budget = INT64_MAX);

}  // namespace xlatool
