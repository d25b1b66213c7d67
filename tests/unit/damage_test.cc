#include <gtest/gtest.h>
#include <unistd.h>

#include "core/log.h"
#include "core/registry.h"
#include "document/open.h"
#include "io/file.h"

namespace xlatool {
namespace {

absl::StatusOr<std::string> Convert(const absl::StatusOr<Document>& document,
                                    std::string_view format) {
  RETURN_IF_ERROR(document.status());
  StringSink out;
  RETURN_IF_ERROR(Registry<Format>::Find(format)->write(*document, {}, out));
  RETURN_IF_ERROR(out.Finish());
  return out.Take();
}

TEST(Damage, EveryTruncationOfAnArrayIsAnErrorThatNamesTheFile) {
  ConfigureLog(LogLevel::kError, false);
  const auto array = OpenDocument("data/unpacked-v1/arg.1.npy");
  const std::string values = *Convert(array, "raw");
  for (const char* format : {"npy", "npz", "safetensors", "serialized", "pb", "json"}) {
    const std::string whole = *Convert(array, format);
    ASSERT_EQ(*Convert(ReadDocument(MemoryBytes(whole)), "raw"), values) << format;
    for (size_t size = 0; size < whole.size(); ++size) {
      const auto cut = Convert(ReadDocument(MemoryBytes(whole.substr(0, size), "cut")), "raw");
      // Nothing is lost with JSON's last newline, or the zeros that end a zip directory.
      if (size + 4 >= whole.size() && cut.ok() && *cut == values) continue;
      ASSERT_FALSE(cut.ok()) << format << " of " << size << " bytes";
      ASSERT_TRUE(cut.status().message().find("cut") == 0) << cut.status();
    }
  }
}

TEST(Damage, AFileThatShrinksIsAnError) {
  const std::string path = testing::TempDir() + Cat("shrinks-", getpid());
  ASSERT_EQ(WriteFile(path, std::string(kMiB, 'x')), absl::OkStatus());
  const Bytes bytes = *OpenFile(path);
  ASSERT_EQ(truncate(path.c_str(), 10), 0);
  EXPECT_FALSE(bytes.ReadAll().ok());
  unlink(path.c_str());
}

}  // namespace
}  // namespace xlatool
