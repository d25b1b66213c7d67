// The `safetensors-index` format: JSON whose weight_map gives the file that holds each array.
#include <algorithm>
#include <map>

#include "core/registry.h"
#include "document/open.h"
#include "io/file.h"
#include "report/json.h"

namespace xlatool {
namespace {

struct Shard {
  absl::StatusOr<Document> document;
  std::map<std::string_view, const Part*> parts;
};

absl::StatusOr<Document> OpenShard(const std::string& index, const std::string& name) {
  const std::vector<std::string_view> steps = Split(name, '/');
  if (name.starts_with('/') || std::ranges::count(steps, "..") > 0)
    return Error(index, ": the shard ", Quote(name), " is outside the index's folder");
  const std::string path = Contains(index, "/") ? JoinPath(DirectoryName(index), name) : name;
  if (!Exists(path)) return absl::NotFoundError(Cat("its shard ", Quote(name), " is not there"));
  ASSIGN_OR_RETURN(const Bytes bytes, OpenFile(path));
  return ReadDocument(bytes, {.format = "safetensors"});
}

Shard LoadShard(const std::string& index, const std::string& name) {
  Shard shard{OpenShard(index, name)};
  if (!shard.document.ok()) return shard;
  for (const Part& part : **shard.document->parts.Get()) shard.parts[part.name] = &part;
  return shard;
}

absl::StatusOr<Document> ReadIndex(const Input& input, const ReadOptions& /*options*/) {
  const std::string& index = input.text.name();
  ASSIGN_OR_RETURN(const Json json, ParseJson(input.text));
  const Json::Object* weights = json["weight_map"].As<Json::Object>();
  if (!weights) return Error(index, ": has no weight_map");
  std::map<std::string, Shard> shards;
  std::vector<Part> parts;
  Document document;
  for (const auto& [name, file] : *weights) {
    const std::string place = Cat(index, ":", Printable(name));
    const std::string* shard_name = file.As<std::string>();
    if (!shard_name) return Error(place, ": a shard's name is a string");
    if (!shards.contains(*shard_name)) shards.emplace(*shard_name, LoadShard(index, *shard_name));
    const Shard& shard = shards.at(*shard_name);
    // People often fetch only some of a large checkpoint's files.
    if (absl::IsNotFound(shard.document.status())) {
      document.unread.push_back({name, Error(place, ": ", shard.document.status().message())});
      continue;
    }
    RETURN_IF_ERROR(shard.document.status());
    if (document.metadata.empty()) document.metadata = shard.document->metadata;
    if (const auto part = shard.parts.find(name); part != shard.parts.end()) {
      parts.push_back(*part->second);
      continue;
    }
    const auto unread = std::ranges::find(shard.document->unread, name, &UnreadPart::name);
    if (unread == shard.document->unread.end())
      return Error(place, ": is not in ", Quote(*shard_name));
    document.unread.push_back(*unread);
  }
  document.parts = Lazy(std::move(parts));
  return document;
}

const Registration<Format> kIndex({
    .name = "safetensors-index",
    .summary = "A sharded checkpoint, through its index; read only",
    .score =
        [](const Input& input, const ReadOptions&) {
          const bool is_index = input.is_text && Trim(input.head).starts_with('{') &&
                                Contains(input.head, "\"weight_map\"");
          return is_index ? Score::kCertain : Score::kNo;
        },
    .read = ReadIndex,
});

}  // namespace
}  // namespace xlatool
