#include "hlo/text/metadata_text.h"

#include <algorithm>

#include "hlo/text/syntax.h"
#include "message/fields.h"

namespace xlatool {

void AppendMetadata(std::string& out, const Metadata& metadata) {
  out += '{';
  const size_t start = out.size();
  const auto begin = [&](std::string_view name) -> std::string& {
    return out.append(out.size() > start ? " " : "").append(name) += '=';
  };
  for (const MetadataKey& key : kMetadataKeys) {
    if (key.text && !(metadata.*key.text).empty())
      AppendQuoted(begin(key.name), metadata.*key.text);
    if (key.integer && metadata.*key.integer != 0) Append(begin(key.name), metadata.*key.integer);
    if (key.number == kProfileTypeField && !metadata.profile_type.empty())
      AppendBraced(begin(key.name), metadata.profile_type);
    if (key.number == kPayloadField && metadata.payload)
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
    const auto key = std::find_if(kMetadataKeys.begin(), kMetadataKeys.end(),
                                  [&](const MetadataKey& k) { return k.name == name; });
    if (key == kMetadataKeys.end()) {
      if (unknown.empty()) first_unknown = name;
      Append(unknown, unknown.empty() ? "" : " ", name, "=", SkipValue(in, true));
    } else if (key->text) {
      if (const std::string value = ReadQuoted(in); !value.empty())
        AppendBytesField(wire, key->number, value);
    } else if (key->integer) {
      AppendNumberField(wire, key->number, ReadInt32(in));
    } else if (key->number == kProfileTypeField) {
      wire += EncodeMetadata({.profile_type = ReadBraced(in)});
    } else {
      wire += EncodeMetadata({.payload = ReadQuoted(in)});
    }
  }
  if (!unknown.empty()) wire += EncodeMetadata({.unknown_text = unknown});
  return first_unknown;
}

}  // namespace xlatool
