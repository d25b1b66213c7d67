// The test of whether a smaller program still makes the NaN that the original made.

#pragma once

#include <optional>
#include <string>

#include "eval/trace/nan.h"
#include "isolate/specimen.h"

namespace xlatool {

class SameNan {
 public:
  // A birth as no edit changes it.
  struct Event {
    bool is_nan;
    std::string instruction, cause;

    bool operator==(const Event&) const = default;
  };

  // An error unless a NaN or an infinity that an instruction makes reaches a result.
  static absl::StatusOr<SameNan> Of(const Specimen& original, eval::RunOptions options);

  // The one that `run --trace nan` names.
  const Event& origin() const { return story_.origin; }

  bool IsMadeBy(const Specimen& specimen) const;

 private:
  struct Story {
    Event origin;
    std::optional<Event> infinity;   // That the NaN is made of, if it is from the same iteration.
    std::optional<Event> later_nan;  // If the origin is an infinity.
  };

  static absl::StatusOr<Story> StoryOf(const Specimen& specimen, eval::RunOptions& options);

  Story story_;
  eval::RunOptions options_;
};

}  // namespace xlatool
