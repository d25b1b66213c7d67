// Seeded random arrays of every type, through every format that can hold them.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "core/log.h"
#include "literal/compare.h"
#include "literal/element.h"
#include "shape/text.h"
#include "tests/unit/convert.h"

namespace xlatool {
namespace {

Literal RandomArray(const ElementType& type, std::mt19937_64& random) {
  Index dims(random() % 4);
  for (int64_t& size : dims) size = static_cast<int64_t>(random() % 13);
  Shape shape = ArrayShape(type, dims);
  std::shuffle(shape.layout->minor_to_major.begin(), shape.layout->minor_to_major.end(), random);
  std::string data(*DataBytes(shape), '\0');
  for (char& byte : data) byte = static_cast<char>(random() % (1U << std::min(type.bits, 8)));
  return *MakeArray(shape, MemoryBytes(data));
}

bool CanHold(std::string_view format, const Literal& array) {
  if (format == "safetensors")
    return !array.type().safetensors.empty() && (array.type().bits != 4 || array.count() % 2 == 0);
  return format != "floats" || array.count() > 0;
}

class RoundTrip : public testing::TestWithParam<const char*> {};

TEST_P(RoundTrip, KeepsEveryValue) {
  ConfigureLog(LogLevel::kError, false);
  const std::string format = GetParam();
  std::mt19937_64 random(1);
  for (const ElementType& type : AllElementTypes()) {
    for (int i = 0; type.is_array() && i < 8; ++i) {
      const Literal array = RandomArray(type, random);
      SCOPED_TRACE(ShapeTextWithLayout(array.shape));
      const auto written = Convert(DocumentOf(array), format);
      ASSERT_TRUE(written.ok() || !CanHold(format, array)) << written.status();
      if (!CanHold(format, array)) continue;
      const bool bare = format == "raw" || format == "floats";
      const auto document = Read(
          *written, bare ? ReadOptions{.format = format, .shape = array.shape} : ReadOptions());
      ASSERT_EQ(document.status(), absl::OkStatus());
      const auto back = OnlyArray(*document);
      ASSERT_EQ(back.status(), absl::OkStatus());
      ASSERT_EQ(back->sizes, array.sizes);
      EXPECT_EQ(CompareArrays(array, *back, {})->mismatches, 0);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Formats, RoundTrip,
                         testing::Values("pb", "pbtxt", "json", "serialized", "npy", "npz",
                                         "safetensors", "raw", "floats", "literal-text"));

// In order, a line's index is guessed from the line before. Shuffled, each has to be read.
TEST(TextLiteral, ReadsTheSameInAnyOrder) {
  std::mt19937_64 random(2);
  std::string data(size_t{4} * 3 * 1013, '\0');
  for (char& byte : data) byte = static_cast<char>(random());
  const Literal array = *MakeArray(*ParseShape("f32[3,1013]"), MemoryBytes(data));
  const std::string text = *Convert(DocumentOf(array), "literal-text");
  std::vector<std::string_view> lines = Split(text, '\n');
  std::shuffle(lines.begin() + 1, lines.end(), random);
  EXPECT_EQ(*Convert(Read(text), "raw"), data);
  EXPECT_EQ(*Convert(Read(Join(lines, "\n")), "raw"), data);
  for (const char* wrong : {"f32[2]\n(0): 1\n(1): 1\n(2): 1\n", "f32[2]\n(-0): 1\n(-1): 1\n",
                            "f32[20]\n(9): 1\n)0): 1\n"})
    EXPECT_FALSE(Read(wrong).ok()) << wrong;
}

}  // namespace
}  // namespace xlatool
