#include <gtest/gtest.h>

#include "tests/unit/convert.h"

namespace xlatool {
namespace {

absl::StatusCode CodeOf(std::string content) {
  return Convert(Read(std::move(content)), "pb").status().code();
}

TEST(ErrorCode, TellsBadInputFromTheUnsupportedAndFromLimits) {
  const auto with_shape = [](const std::string& shape) {
    return "HloModule m\nENTRY e {\n ROOT p = " + shape + " parameter(0)\n}";
  };
  EXPECT_EQ(CodeOf(with_shape("(f32[2])")), absl::StatusCode::kOk);
  EXPECT_EQ(CodeOf(with_shape("f32[2")), absl::StatusCode::kInvalidArgument);
  EXPECT_EQ(CodeOf(with_shape(std::string(300, '(') + std::string(300, ')'))),
            absl::StatusCode::kResourceExhausted);
  const std::string header = "{'descr': '<U4', 'fortran_order': False, 'shape': (0,)}\n";
  EXPECT_EQ(
      CodeOf(std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header),
      absl::StatusCode::kUnimplemented);
}

}  // namespace
}  // namespace xlatool
