#include "stablehlo/convert/op_metadata.h"

#include "hlo/ir/metadata.h"
#include "hlo/ir/names.h"
#include "stablehlo/convert/fields.h"

namespace xlatool::stablehlo {
namespace {

using Kind = Attribute::Kind;

// Indices into the `numbers` of a position.
enum Coordinate : uint8_t { kLine, kColumn, kEndLine, kEndColumn };

bool IsFrame(const Attribute& location) {
  return location.kind == Kind::kNamed && !location.entries.empty() &&
         location.entries[0].value->kind == Kind::kPosition;
}

// A name that ends in a colon is the op's type, and the location inside it has the op's name.
void CollectNames(const Attribute& location, std::string& type, std::string& name) {
  if (name.size() > kMiB) return;
  std::string_view text = location.text;
  if (location.kind == Kind::kNamed && !ConsumeSuffix(text, ":"))
    return Append(name, name.empty() ? "" : ";", text);
  if (location.kind == Kind::kNamed && type.empty()) type = text;
  for (const Entry& inner : location.entries) {
    CollectNames(*inner.value, type, name);
    if (location.kind == Kind::kCallSite) break;
  }
}

const Attribute* InnermostPosition(const Attribute& location) {
  if (location.kind == Kind::kPosition) return &location;
  for (const Entry& inner : location.entries) {
    if (const Attribute* position = InnermostPosition(*inner.value)) return position;
  }
  return nullptr;
}

}  // namespace

OpMetadata MetadataBuilder::ForOp(const Attribute* location) {
  if (!location) return {};
  if (const auto known = by_location_.find(location); known != by_location_.end())
    return known->second;
  std::string type, name;
  CollectNames(*location, type, name);
  type = Utf8Text(type);
  name = Utf8Text(name);
  Metadata metadata{.op_type = type, .op_name = name, .stack_frame_id = FrameOf(*location, 0)};
  const Attribute* position = metadata.stack_frame_id == 0 ? InnermostPosition(*location) : nullptr;
  const std::string file = position ? Utf8Text(position->text) : "";
  if (position) {
    metadata.source_file = file;
    metadata.source_line = static_cast<int32_t>(position->numbers[kLine]);
    metadata.source_column = static_cast<int32_t>(position->numbers[kColumn]);
    metadata.source_end_line = static_cast<int32_t>(position->numbers[kEndLine]);
    metadata.source_end_column = static_cast<int32_t>(position->numbers[kEndColumn]);
  }
  has_sources_ |= position || metadata.stack_frame_id != 0;
  const std::string_view last = storage_.Keep(name.substr(name.rfind('/') + 1));
  return by_location_[location] = {storage_.Keep(EncodeMetadata(metadata)),
                                   last.empty() ? "" : SanitizeName(last, storage_)};
}

OpMetadata MetadataBuilder::ForArgument(const Attribute* location, size_t number, bool is_entry) {
  std::string type, name;
  if (location && is_entry) CollectNames(*location, type, name);
  if (name.empty()) return {.name = storage_.Keep(Cat("Arg_", number))};
  name = Utf8Text(name);
  return {storage_.Keep(EncodeMetadata({.op_name = name})),
          SanitizeName(storage_.Keep(name), storage_)};
}

int32_t MetadataBuilder::FrameOf(const Attribute& location, int32_t caller) {
  if (location.entries.empty()) return caller;
  const std::pair key(&location, caller);
  if (const auto known = frames_by_location_.find(key); known != frames_by_location_.end())
    return known->second;
  int32_t frame = caller;
  if (IsFrame(location)) {
    frame = AddFrame(location.text, *location.entries[0].value, caller);
  } else if (location.kind == Kind::kCallSite) {
    frame = FrameOf(*location.entries[0].value, FrameOf(*location.entries[1].value, caller));
  } else {
    for (const Entry& inner : location.entries) {
      if (frame == caller) frame = FrameOf(*inner.value, caller);
    }
  }
  return frames_by_location_[key] = frame;
}

int32_t MetadataBuilder::AddFrame(std::string_view function, const Attribute& position,
                                  int32_t caller) {
  if (!frames_) frames_.emplace(*header_.mutable_stack_frame_index());
  xla::StackFrameIndexProto::FileLocation place;
  place.set_line(static_cast<int32_t>(position.numbers[kLine]));
  place.set_column(static_cast<int32_t>(position.numbers[kColumn]));
  place.set_end_line(static_cast<int32_t>(position.numbers[kEndLine]));
  place.set_end_column(static_cast<int32_t>(position.numbers[kEndColumn]));
  return frames_->Add(Utf8Text(position.text), Utf8Text(function), std::move(place), caller);
}

std::string SourceOf(const Attribute* location) {
  const Attribute* position = location ? InnermostPosition(*location) : nullptr;
  return position ? Cat(Printable(position->text), ":", position->numbers[kLine]) : "";
}

}  // namespace xlatool::stablehlo
