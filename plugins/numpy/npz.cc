// The `npz` format: a zip archive of .npy files.
#include "core/log.h"
#include "core/registry.h"
#include "npy.h"
#include "zip.h"

namespace xlatool {
namespace {

absl::StatusOr<Document> ReadNpz(const Input& input, const ReadOptions& options) {
  ASSIGN_OR_RETURN(const std::vector<ZipEntry> entries, ReadZip(input.bytes));
  std::vector<Part> parts;
  std::vector<std::string> others;
  for (const ZipEntry& entry : entries) {
    std::string_view key = entry.name;
    if (!ConsumeSuffix(key, ".npy")) {
      others.push_back(Quote(key));
      continue;
    }
    ASSIGN_OR_RETURN(Literal array,
                     ReadNpy(entry.data, options, Cat(input.bytes.name(), ":", Printable(key))));
    parts.push_back({std::string(key), "", std::move(array)});
  }
  if (parts.empty())
    return Error(input.bytes.name(),
                 ": this zip archive holds no .npy arrays\nif it holds a dump, unzip it first");
  if (!others.empty())
    Warn(input.bytes.name(), ": skipped what is not a .npy array: ", Join(others, ", "));
  return DocumentOf(std::move(parts));
}

absl::Status WriteNpz(const Document& document, const WriteOptions& /*options*/, Sink& out) {
  ASSIGN_OR_RETURN(const std::vector<Part> arrays, ArraysToWrite(document, "npz"));
  std::vector<ZipEntry> entries;
  entries.reserve(arrays.size());
  for (const Part& part : arrays)
    entries.push_back({Printable(part.name) + ".npy", EncodeNpy(part.value)});
  return WriteZip(entries, out);
}

const Registration<Format> kNpz({
    .name = "npz",
    .summary = "Named NumPy arrays in a zip archive",
    .extensions = {".npz"},
    .binary = true,
    .score =
        [](const Input& input, const ReadOptions&) {
          return input.head.starts_with("PK\3\4") ? Score::kCertain : Score::kNo;
        },
    .read = ReadNpz,
    .write = WriteNpz,
});

}  // namespace
}  // namespace xlatool
