// The options and the notes of the commands that anonymize a module.

#pragma once

#include <optional>
#include <string_view>

#include "cli/command.h"
#include "hlo/transform/anonymize.h"
#include "hlo/transform/constants.h"

namespace xlatool {

inline Parameter AnonymizeFlag() {
  return Flag("anonymize", "Leave only the text that XLA needs, and list that");
}

inline Parameter KeepOption() {
  return Option("keep", "GLOB",
                "With --anonymize, also leave these custom-call targets and frontend "
                "attributes; can be repeated");
}

// Says what is left in. Without advice on them, the array constants have been replaced.
void NoteAnonymized(const Anonymized& anonymized, const ConstantCounts& constants,
                    std::optional<std::string_view> advice_on_arrays);

}  // namespace xlatool
