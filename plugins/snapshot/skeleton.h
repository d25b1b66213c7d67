// A snapshot's skeleton is the snapshot without its module and without its arrays' data. It keeps
// all else as it was, unknown fields included. A dynamic array stays whole, for the sake of the
// elements beyond its actual sizes.

#pragma once

#include <functional>
#include <optional>
#include <string>

#include "literal/literal.h"
#include "message/schema.h"

namespace xlatool {

absl::StatusOr<Bytes> MakeSkeleton(const Message& snapshot);

// The shape that a LiteralProto states, with or without its data.
absl::StatusOr<Shape> DeclaredShape(const Bytes& literal_proto);

struct Filling {
  Bytes module;
  bool keep_buffer_assignment = true;
  // By part name. What is not here is left out.
  std::map<std::string, Literal> values;
  // Dynamic arrays, by name, to take from the skeleton as they are.
  std::set<std::string> untouched;
};

absl::StatusOr<Bytes> FillSkeleton(const Message& skeleton, const Filling& filling);

}  // namespace xlatool
