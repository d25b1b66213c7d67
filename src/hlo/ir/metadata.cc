#include "hlo/ir/metadata.h"

#include <algorithm>
#include <array>

#include "hlo/text/syntax.h"
#include "message/fields.h"

namespace xlatool {
namespace {

constexpr uint32_t kProfileType = 5, kPayload = 20, kPayloadValue = 1, kPayloadId = 2;
// Not a field of XLA's: it carries Metadata::unknown_text, and never reaches a file.
constexpr uint32_t kUnknownText = kMaxFieldNumber;

struct Key {
  std::string_view name;
  uint32_t number;
  std::string_view Metadata::* text = nullptr;
  int64_t Metadata::* integer = nullptr;
};

// In the order of the text.
constexpr auto kKeys = std::to_array<Key>({
    {"op_type", 1, &Metadata::op_type},
    {"op_name", 2, &Metadata::op_name},
    {"source_file", 3, &Metadata::source_file},
    {"source_line", 4, nullptr, &Metadata::source_line},
    {"source_end_line", 17, nullptr, &Metadata::source_end_line},
    {"source_column", 18, nullptr, &Metadata::source_column},
    {"source_end_column", 19, nullptr, &Metadata::source_end_column},
    {"profile_type", kProfileType},
    {"deduplicated_name", 12, &Metadata::deduplicated_name},
    {"scheduling_name", 16, &Metadata::scheduling_name},
    {"stack_frame_id", 15, nullptr, &Metadata::stack_frame_id},
    {"metadata_payload", kPayload},
});

void AppendProfileTypes(std::string& wire, const Index& types) {
  std::string packed;
  for (const int64_t type : types) AppendVarint(packed, type);
  if (!packed.empty()) AppendBytesField(wire, kProfileType, packed);
}

void AppendPayload(std::string& wire, std::string_view value) {
  std::string payload;
  AppendBytesField(payload, kPayloadValue, value);
  AppendBytesField(wire, kPayload, payload);
}

}  // namespace

Metadata DecodeMetadata(std::string_view wire) {
  Metadata metadata;
  ForEachField(wire, [&](const WireField& field) {
    const auto key = std::find_if(kKeys.begin(), kKeys.end(),
                                  [&](const Key& k) { return k.number == field.number; });
    if (field.number == kUnknownText) {
      metadata.unknown_text = field.payload;
    } else if (key == kKeys.end()) {
      metadata.other_fields += field.record;
    } else if (key->text) {
      metadata.*key->text = field.payload;
    } else if (key->integer) {
      metadata.*key->integer = static_cast<int32_t>(field.value);
    } else if (field.number == kProfileType) {
      // Each is below 128, so a packed list has one to a byte.
      metadata.profile_type.insert(metadata.profile_type.end(), field.payload.begin(),
                                   field.payload.end());
      if (field.payload.empty() && field.value != 0)
        metadata.profile_type.push_back(static_cast<int64_t>(field.value));
    } else {
      ForEachField(field.payload, [&](const WireField& inner) {
        if (inner.number == kPayloadValue) metadata.payload = inner.payload;
        if (inner.number == kPayloadId) metadata.payload_id = inner.value;
      });
    }
  });
  return metadata;
}

std::string EncodeMetadata(const Metadata& metadata) {
  std::string wire, id;
  for (const Key& key : kKeys) {
    if (key.text && !(metadata.*key.text).empty())
      AppendBytesField(wire, key.number, metadata.*key.text);
    if (key.integer) AppendNumberField(wire, key.number, metadata.*key.integer);
  }
  AppendProfileTypes(wire, metadata.profile_type);
  if (metadata.payload) {
    AppendPayload(wire, *metadata.payload);
  } else if (metadata.payload_id) {
    AppendTag(id, kPayloadId, WireType::kVarint);
    AppendVarint(id, *metadata.payload_id);
    AppendBytesField(wire, kPayload, id);
  }
  if (!metadata.unknown_text.empty()) AppendBytesField(wire, kUnknownText, metadata.unknown_text);
  return wire + metadata.other_fields;
}

void AppendMetadata(std::string& out, const Metadata& metadata) {
  out += '{';
  const size_t start = out.size();
  const auto begin = [&](std::string_view name) -> std::string& {
    return out.append(out.size() > start ? " " : "").append(name) += '=';
  };
  for (const Key& key : kKeys) {
    if (key.text && !(metadata.*key.text).empty())
      AppendQuoted(begin(key.name), metadata.*key.text);
    if (key.integer && metadata.*key.integer != 0) Append(begin(key.name), metadata.*key.integer);
    if (key.number == kProfileType && !metadata.profile_type.empty())
      AppendBraced(begin(key.name), metadata.profile_type);
    if (key.number == kPayload && metadata.payload)
      AppendQuoted(begin(key.name), *metadata.payload);
  }
  out.append(metadata.unknown_text.empty() || out.size() == start ? "" : " ")
      .append(metadata.unknown_text) += '}';
}

std::string_view ReadMetadata(Scanner& in, std::string& wire) {
  std::string_view first_unknown;
  std::string unknown;
  in.Expect('{');
  for (; in.ok() && !in.Accept('}'); in.Accept(',')) {
    const std::string_view name = ReadKey(in);
    const auto key =
        std::find_if(kKeys.begin(), kKeys.end(), [&](const Key& k) { return k.name == name; });
    if (key == kKeys.end()) {
      if (unknown.empty()) first_unknown = name;
      Append(unknown, unknown.empty() ? "" : " ", name, "=", SkipValue(in, true));
    } else if (key->text) {
      if (const std::string value = ReadQuoted(in); !value.empty())
        AppendBytesField(wire, key->number, value);
    } else if (key->integer) {
      AppendNumberField(wire, key->number, ReadInt32(in));
    } else if (key->number == kProfileType) {
      AppendProfileTypes(wire, ReadBraced(in));
    } else {
      AppendPayload(wire, ReadQuoted(in));
    }
  }
  if (!unknown.empty()) AppendBytesField(wire, kUnknownText, unknown);
  return first_unknown;
}

}  // namespace xlatool
