#include <gtest/gtest.h>
#include <unistd.h>

#include <random>

#include "io/file.h"

namespace xlatool {
namespace {

TEST(File, ReadsTheSameAtEveryAlignment) {
  std::string data(kMiB, '\0'), part(20000, '\0');
  std::mt19937 random(1);
  for (char& byte : data) byte = static_cast<char>(random());
  const std::string path = testing::TempDir() + Cat("aligned-", getpid());
  ASSERT_EQ(WriteFile(path, data), absl::OkStatus());
  const Bytes file = *OpenFile(path);
  unlink(path.c_str());
  for (size_t offset = 0; offset < 4 * kKiB; ++offset) {
    ASSERT_EQ(file.Read(offset, part.size(), part.data()), absl::OkStatus());
    ASSERT_TRUE(part == data.substr(offset, part.size())) << offset;
  }
}

}  // namespace
}  // namespace xlatool
