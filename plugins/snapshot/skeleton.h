// A snapshot's skeleton is the snapshot without its module and without its arrays' data. It keeps
// everything else, including unknown fields. A dynamic array is kept whole, to preserve the
// elements beyond its actual sizes.

#pragma once

#include <functional>
#include <optional>
#include <string>

#include "literal/literal.h"
#include "message/schema.h"

namespace xlatool {

absl::StatusOr<Bytes> MakeSkeleton(const Message& snapshot);

struct SkeletonContents {
  Bytes module;
  bool keep_buffer_assignment = true;
  // The values by part name. A part that is missing here is left out of the snapshot.
  std::map<std::string, Literal> values;
  // The names of the unedited arrays. Dynamic ones among them are copied from the skeleton.
  std::set<std::string> untouched;
};

absl::StatusOr<Bytes> FillSkeleton(const Message& skeleton, const SkeletonContents& contents);

}  // namespace xlatool
