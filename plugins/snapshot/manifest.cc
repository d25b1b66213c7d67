#include "manifest.h"

#include "core/hasher.h"
#include "io/file.h"
#include "io/text.h"
#include "io/window.h"
#include "literal/reorder.h"
#include "report/json.h"
#include "shape/text.h"

namespace xlatool {
namespace {

constexpr int64_t kVersion = 1;

std::string TextOf(const Json& value) {
  return value.As<std::string>() ? *value.As<std::string>() : "";
}

}  // namespace

std::string ManifestText(const Manifest& manifest) {
  Json::Array arrays;
  for (const Manifest::Array& array : manifest.arrays) {
    arrays.push_back(Json()
                         .Add("name", array.name)
                         .Add("file", array.file)
                         .Add("shape", array.shape)
                         .Add("label", NullIfEmpty(array.label))
                         .Add("hash", array.hash));
  }
  Json json;
  json.Add("version", kVersion).Add("message", manifest.message).Add("format", manifest.format);
  json.Add("module_hash", NullIfEmpty(manifest.module_hash))
      .Add("module_text_hash", NullIfEmpty(manifest.module_text_hash))
      .Add("skeleton_hash", manifest.skeleton_hash);
  return json.Add("arrays", std::move(arrays)).ToIndentedString(2) + "\n";
}

absl::StatusOr<Manifest> ReadManifest(const std::string& path) {
  ASSIGN_OR_RETURN(const Bytes text, OpenTextFile(path));
  ASSIGN_OR_RETURN(const Json json, ParseJson(text));
  if (const int64_t* version = json["version"].As<int64_t>(); !version || *version != kVersion) {
    return Unsupported(path, ": has version ", json["version"].ToString(),
                       ", and this xlatool reads version ", kVersion);
  }
  Manifest manifest{TextOf(json["message"]), TextOf(json["format"]), TextOf(json["module_hash"]),
                    TextOf(json["module_text_hash"]), TextOf(json["skeleton_hash"])};
  if (manifest.message != "xla.HloSnapshot" && manifest.message != "xla.HloUnoptimizedSnapshot") {
    return Error(path, ": the message ", Quote(manifest.message), " is not a snapshot");
  }
  for (const Json& entry : json["arrays"].items()) {
    const Manifest::Array& array = manifest.arrays.emplace_back(
        Manifest::Array{TextOf(entry["name"]), TextOf(entry["file"]), TextOf(entry["shape"]),
                        TextOf(entry["label"]), TextOf(entry["hash"])});
    if (array.file.empty() || Contains(array.file, "/"))
      return Error(path, ": the file of ", Quote(array.name), " must be a name within the folder");
  }
  return manifest;
}

absl::StatusOr<std::string> HashOf(const Bytes& bytes) {
  Window window(bytes);
  Hasher hasher;
  window.ForEachChunk(0, bytes.size(), [&](std::string_view chunk) { hasher.AddBytes(chunk); });
  RETURN_IF_ERROR(window.status());
  return hasher.Finish().Hex();
}

absl::StatusOr<std::string> HashOfFile(const std::string& path) {
  ASSIGN_OR_RETURN(const Bytes bytes, OpenFile(path));
  return HashOf(bytes);
}

absl::StatusOr<std::string> HashOf(const Literal& array) {
  return HashOf(
      Concatenate({MemoryBytes(IndexText(array.sizes)), RowMajor(array).data}, array.data.name()));
}

}  // namespace xlatool
