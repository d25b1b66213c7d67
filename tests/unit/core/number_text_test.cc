#include "core/number_text.h"

#include <gtest/gtest.h>

#include <bit>

#include "core/parallel.h"
#include "core/status.h"

namespace xlatool {
namespace {

std::string Text(float value, Subnormals subnormals = Subnormals::kNineDigits) {
  char text[kNumberRoom];
  return {text, FormatFloat(value, subnormals, text)};
}

// Compares the two formatters on every `step`th bit pattern.
absl::Status CompareFormatters(uint32_t step) {
  return ParallelFor(256, [&](size_t top) {
    for (uint32_t low = 0; low < 1 << 24; low += step) {
      const auto value = std::bit_cast<float>(static_cast<uint32_t>(top << 24) | low);
      char fast[kNumberRoom], plain[kNumberRoom];
      const std::string_view a(fast, FormatFloat(value, Subnormals::kNineDigits, fast));
      const std::string_view b(plain, FormatFloatPlainly(value, Subnormals::kNineDigits, plain));
      if (a != b) return Error(a, " should be ", b);
    }
    return absl::OkStatus();
  });
}

TEST(FormatFloat, UsesSixDigitsOrNine) {
  EXPECT_EQ(Text(0.1F), "0.1");
  EXPECT_EQ(Text(1.0F / 3), "0.333333343");
  EXPECT_EQ(Text(1e6F), "1e+06");
  EXPECT_EQ(Text(16777216.0F), "16777216");
  EXPECT_EQ(Text(-0.0F), "-0");
  EXPECT_EQ(Text(1e-45F), "1.40129846e-45");
  EXPECT_EQ(Text(1e-45F, Subnormals::kShortened), "1.4013e-45");
}

TEST(FormatFloat, AgreesWithThePlainRuleInParallel) {
  EXPECT_EQ(CompareFormatters(4099), absl::OkStatus());
}

// It takes minutes; docs/performance.md has the command.
TEST(FormatFloat, DISABLED_AgreesWithThePlainRuleOnAllFloats) {
  EXPECT_EQ(CompareFormatters(1), absl::OkStatus());
}

}  // namespace
}  // namespace xlatool
