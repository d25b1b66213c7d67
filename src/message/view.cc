#include "message/view.h"

#include <algorithm>
#include <tuple>

#include "core/number_text.h"

namespace xlatool {
namespace {

uint64_t Normalize(Kind kind, uint64_t wire) {
  switch (kind) {
    case Kind::kInt32:
    case Kind::kEnum:
    case Kind::kSfixed32: return static_cast<uint64_t>(int64_t{static_cast<int32_t>(wire)});
    case Kind::kUint32: return static_cast<uint32_t>(wire);
    case Kind::kSint32: return (static_cast<uint32_t>(wire) >> 1) ^ -(wire & 1);
    case Kind::kSint64: return (wire >> 1) ^ -(wire & 1);
    case Kind::kBool: return wire != 0;
    default: return wire;
  }
}

bool IsWholeList(Window& window, Kind kind, Range payload) {
  if (WireTypeOf(kind) != WireType::kVarint)
    return payload.size() % (WireTypeOf(kind) == WireType::kFixed32 ? 4 : 8) == 0;
  const std::string_view last = window.At(payload.end - 1, 1);
  return !last.empty() && static_cast<uint8_t>(last[0]) < 0x80;
}

}  // namespace

MessageView::MessageView(Window& window, const MessageType& type, std::span<const Range> ranges,
                         int depth)
    : window_(&window), type_(&type), depth_(depth) {
  if (depth <= kMaxNesting) {
    Index(ranges);
  } else {
    window.Fail(window.bytes().ErrorAtByte(
        ranges.empty() ? 0 : ranges[0].begin,
        PastLimit("messages are nested more than ", kMaxNesting, " levels deep")));
  }
}

MessageView::MessageView(Window& window, const MessageType& type)
    : window_(&window), type_(&type), depth_(0) {
  const Range all{0, window.bytes().size()};
  Index({&all, 1});
}

void MessageView::Index(std::span<const Range> ranges) {
  for (Range range : ranges) {
    for (WireRecord& record = damaged_record_; range.begin < range.end && fits();
         range.begin = record.end) {
      damage_offset_ = range.begin;
      damage_ = ReadRecord(*window_, range, record);
      if (fits()) Add(record, range.begin);
    }
  }
  const auto earlier = [](const Run& a, const Run& b) { return a.field < b.field; };
  if (!std::is_sorted(runs_.begin(), runs_.end(), earlier))
    std::stable_sort(runs_.begin(), runs_.end(), earlier);
  DropOverridden();
  if (type_->is_map_entry) {
    for (const Field& field : type_->fields) {
      const auto is_field = [&](const Run& run) { return run.field == &field; };
      if (std::none_of(runs_.begin(), runs_.end(), is_field)) runs_.push_back({&field, {}, {}});
    }
    if (runs_[0].field > runs_[1].field) std::rotate(runs_.begin(), runs_.end() - 1, runs_.end());
  }
}

// The runs are sorted by field. Those of one field are in the order of the bytes.
void MessageView::DropOverridden() {
  absl::InlinedVector<Run, 2> last_in_oneofs;  // The last run of each oneof member.
  const auto is_last = [&](size_t i) {
    return i + 1 == runs_.size() || runs_[i + 1].field != runs_[i].field;
  };
  for (size_t i = 0; i < runs_.size(); ++i) {
    if (runs_[i].field->oneof >= 0 && is_last(i)) last_in_oneofs.push_back(runs_[i]);
  }
  size_t kept = 0;
  for (size_t i = 0; i < runs_.size(); ++i) {
    const Run& run = runs_[i];
    const Field& field = *run.field;
    if (!field.repeated) {
      const auto is_later_in_same_oneof = [&](const Run& other) {
        return other.field != &field && other.field->oneof == field.oneof &&
               other.range.begin > run.range.begin;
      };
      const bool is_default = !field.has_presence && Normalize(field.kind, run.last.value) == 0;
      if (is_default || (field.kind != Kind::kMessage && !is_last(i)) ||
          std::ranges::any_of(last_in_oneofs, is_later_in_same_oneof))
        continue;
    }
    runs_[kept++] = run;
  }
  runs_.resize(kept);
}

void MessageView::Add(const WireRecord& record, uint64_t start) {
  const Field* field = type_->Find(record.number);
  const bool packed =
      field && field->repeated && field->is_scalar() && record.type == WireType::kBytes;
  if (!packed && (!field || record.type != WireTypeOf(field->kind))) {
    if (unknown_.empty() || unknown_.back().end != start) unknown_.push_back({start, start});
    unknown_.back().end = record.end;
    return;
  }
  if (packed && record.value == 0) return;
  if (packed && !IsWholeList(*window_, field->kind, record.payload)) {
    damage_ = Damage::kBadNumbers;
    return;
  }
  if (!field->repeated && field->kind != Kind::kMessage && !runs_.empty() &&
      runs_.back().field == field)
    runs_.pop_back();
  if (runs_.empty() || runs_.back().field != field || runs_.back().range.end != start) {
    runs_.push_back({field, {start, record.end}, record});
  } else {
    runs_.back().range.end = record.end;
    runs_.back().last = record;
  }
}

absl::InlinedVector<FieldRuns, 16> MessageView::fields() const {
  absl::InlinedVector<FieldRuns, 16> fields;
  for (const Run& run : runs_) {
    if (fields.empty() || fields.back().field != run.field)
      fields.push_back({run.field, {&run, 0}});
    fields.back().runs = {fields.back().runs.data(), &run + 1};
  }
  return fields;
}

FieldRuns MessageView::Get(std::string_view name) const {
  const Field* wanted = type_->Find(name);
  const auto is_wanted = [&](const Run& run) { return run.field == wanted; };
  const Run* const end = runs_.data() + runs_.size();
  const Run* const first = std::find_if(runs_.data(), end, is_wanted);
  return {wanted, {first, std::find_if_not(first, end, is_wanted)}};
}

int64_t MessageView::Integer(std::string_view name) const {
  Value value;
  ValueCursor(*this, Get(name)).Next(value);
  return static_cast<int64_t>(value.scalar);
}

std::vector<int64_t> MessageView::Integers(std::string_view name) const {
  std::vector<int64_t> numbers;
  ValueCursor cursor(*this, Get(name));
  for (Value value; cursor.Next(value);) numbers.push_back(static_cast<int64_t>(value.scalar));
  return numbers;
}

std::string MessageView::String(std::string_view name) const {
  Value value;
  return ValueCursor(*this, Get(name)).Next(value)
             ? std::string(ReadPayload(*window_, value.ranges[0]))
             : "";
}

Bytes MessageView::Payload(const Value& value) const {
  std::vector<Bytes> pieces;
  for (const Range range : value.ranges)
    pieces.push_back(window_->bytes().Slice(range.begin, range.size()));
  return pieces.size() == 1 ? pieces[0] : Concatenate(std::move(pieces), window_->bytes().name());
}

Bytes MessageView::Payload(std::string_view name) const {
  Value value;
  ValueCursor(*this, Get(name)).Next(value);
  return Payload(value);
}

std::vector<Bytes> MessageView::Payloads(std::string_view name) const {
  std::vector<Bytes> payloads;
  ValueCursor cursor(*this, Get(name));
  for (Value value; cursor.Next(value);) payloads.push_back(Payload(value));
  return payloads;
}

MessageView MessageView::Child(std::string_view name) const {
  const FieldRuns field = Get(name);
  Value value;
  ValueCursor(*this, field).Next(value);
  return Enter(*field.field, value);
}

ValueCursor::ValueCursor(const MessageView& view, FieldRuns field)
    : window_(view.window()), field_(*field.field), runs_(field.runs) {
  if (field_.is_map()) SortMap(view);
}

void ValueCursor::SortMap(const MessageView& view) {
  struct Entry {
    bool is_malformed;
    uint64_t number;
    std::string text;
    Range range;
  };
  const Field& key = field_.message->fields[0];
  std::vector<Entry> entries;
  for (WireRecord record; NextRecord(record);) {
    const MessageView entry = view.Enter(field_, {0, {record.payload}});
    if (!entry.fits()) {
      entries.push_back({true, record.end, "", record.payload});
    } else if (key.is_scalar()) {
      const uint64_t bias = IsUnsigned(key.kind) ? 0 : uint64_t{1} << 63;
      entries.push_back(
          {false, static_cast<uint64_t>(entry.Integer(key.name)) ^ bias, "", record.payload});
    } else {
      entries.push_back({false, 0, entry.String(key.name), record.payload});
    }
  }
  const auto order = [](const Entry& entry) {
    return std::tie(entry.is_malformed, entry.number, entry.text);
  };
  std::stable_sort(entries.begin(), entries.end(),
                   [&](const Entry& a, const Entry& b) { return order(a) < order(b); });
  for (size_t i = entries.size(); i-- > 0;) {
    if (i + 1 == entries.size() || order(entries[i]) != order(entries[i + 1]))
      map_entries_.push_back(entries[i].range);
  }
}

bool ValueCursor::NextRecord(WireRecord& record) {
  if (records_.size() == 0) {
    if (runs_.empty()) return false;
    const Run& run = runs_.front();
    runs_ = runs_.subspan(1);
    // A record takes at least two bytes and a tag one, so no record precedes this one in its run.
    if (run.last.payload.begin - run.range.begin < 3) {
      record = run.last;
      return true;
    }
    records_ = run.range;
  }
  if (ReadRecord(window_, records_, record) != Damage::kNone) {
    window_.Fail(
        window_.bytes().ErrorAtByte(records_.begin, "the file changed while it was being read"));
    return false;
  }
  records_.begin = record.end;
  return true;
}

bool ValueCursor::Next(Value& value) {
  if (field_.is_scalar()) return NextScalars({&value.scalar, 1}) == 1;
  value.ranges.clear();
  if (!map_entries_.empty()) {
    value.ranges.push_back(map_entries_.back());
    map_entries_.pop_back();
  }
  for (WireRecord record; (value.ranges.empty() || !field_.repeated) && NextRecord(record);) {
    value.ranges.push_back(record.payload);
  }
  return !value.ranges.empty() && window_.status().ok();
}

size_t ValueCursor::NextScalars(std::span<uint64_t> out) {
  size_t count = 0;
  for (WireRecord record; count < out.size() && window_.status().ok();) {
    if (packed_.size() > 0) {
      count += Unpack(out.subspan(count));
    } else if (!NextRecord(record)) {
      break;
    } else if (record.type == WireType::kBytes) {
      packed_ = record.payload;
    } else {
      out[count++] = Normalize(field_.kind, record.value);
    }
  }
  return count;
}

size_t ValueCursor::Unpack(std::span<uint64_t> out) {
  const std::string_view bytes =
      window_.At(packed_.begin, kMaxVarintBytes).substr(0, packed_.size());
  const char* next = bytes.data();
  size_t count = 0;
  if (WireTypeOf(field_.kind) == WireType::kFixed32) {
    for (const size_t most = std::min(out.size(), bytes.size() / 4); count < most; next += 4)
      out[count++] = Load<uint32_t>(next);
  } else if (WireTypeOf(field_.kind) == WireType::kFixed64) {
    for (const size_t most = std::min(out.size(), bytes.size() / 8); count < most; next += 8)
      out[count++] = Load<uint64_t>(next);
  } else {
    for (; count < out.size(); ++count) {
      const char* after = ReadVarint(next, bytes.data() + bytes.size(), out[count]);
      if (!after) break;
      next = after;
    }
  }
  if (count == 0) {
    window_.Fail(window_.bytes().ErrorAtByte(
        packed_.begin, Cat(field_.name, ": a number takes more than ten bytes")));
  }
  if (field_.kind != Kind::kFloat) {
    for (uint64_t& value : out.first(count)) value = Normalize(field_.kind, value);
  }
  packed_.begin += next - bytes.data();
  return count;
}

std::string FieldPath::ToString() const {
  if (!field) return "";
  const std::string outer = parent ? parent->ToString() : "";
  if (parent && !parent->key.empty() && field->number == 2) return outer;  // A map entry's value.
  std::string path = Cat(outer, outer.empty() ? "" : ".", field->name);
  if (!key.empty()) return Cat(path, "[", key, "]");
  return field->repeated && index >= 0 ? Cat(path, "[", index, "]") : path;
}

}  // namespace xlatool
