// The state of an unpacked folder: what was edited, and whether it is one whole snapshot.

#pragma once

#include <set>
#include <string>

#include "manifest.h"

namespace xlatool {

// Makes room for another snapshot, whose files have the names `wanted`. What an earlier `unpack`
// wrote and nobody changed is removed, and all else that would be lost is kept as NAME.bak.
// The manifest goes first, and `unpack` writes it last, so a folder without one is unfinished.
absl::Status ClearFolder(const std::string& folder, const std::set<std::string>& wanted,
                         const std::string& input);

// An error if the folder has arrays beside the files named `expected`.
absl::Status CheckNoOtherArrays(const std::string& folder, const std::set<std::string>& expected);

// An error if the folder's files come from more than one snapshot.
absl::Status CheckUnmixed(const std::string& folder, const Manifest& manifest);

}  // namespace xlatool
