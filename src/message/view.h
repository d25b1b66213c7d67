// The one walk over wire bytes that printing, comparing and hashing share. It gives the values
// that libprotobuf would hold after parsing: fields by number, the last of a singular field or
// a oneof, merged submessages, maps by key, and no defaults where a field has no presence.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "message/schema.h"
#include "message/wire.h"

namespace xlatool {

// Adjacent records of one field.
struct Run {
  const Field* field;
  Range range;
  Record last;
};

// All records of one field.
struct FieldRuns {
  const Field* field;
  std::span<const Run> runs;
};

struct Value {
  // Signed integers are sign-extended, and floats are their bits.
  uint64_t scalar = 0;
  // The payload of a string or a message. Only a merged message has several.
  absl::InlinedVector<Range, 1> ranges;
};

// One level of a message. It borrows the window, where read errors are kept.
class MessageView {
 public:
  MessageView(Window& window, const MessageType& type, std::span<const Range> ranges,
              int depth = 0);
  // All of the window's bytes.
  MessageView(Window& window, const MessageType& type);

  // The submessage that is `value` of `field`.
  MessageView Enter(const Field& field, const Value& value) const {
    return {*window_, *field.message, {value.ranges.data(), value.ranges.size()}, depth_ + 1};
  }

  Window& window() const { return *window_; }
  const MessageType& type() const { return *type_; }

  // Whether the bytes are a message at all. If not, the view has what precedes the damage.
  bool fits() const { return damage_ == Damage::kNone; }
  Damage damage() const { return damage_; }
  uint64_t damage_offset() const { return damage_offset_; }
  const Record& damaged_record() const { return damaged_record_; }

  absl::InlinedVector<FieldRuns, 16> fields() const;
  // Records that the type has no field for, or whose wire type is not their field's.
  std::span<const Range> unknown() const { return {unknown_.data(), unknown_.size()}; }

  // By the name of a field that the type is known to have.
  FieldRuns Get(std::string_view name) const;
  bool Has(std::string_view name) const { return !Get(name).runs.empty(); }
  int64_t Integer(std::string_view name) const;
  std::vector<int64_t> Integers(std::string_view name) const;
  std::string String(std::string_view name) const;
  // The bytes of a string or a submessage; empty if it is absent.
  Bytes Payload(std::string_view name) const;
  Bytes Payload(const Value& value) const;
  // The same for each value of a repeated field.
  std::vector<Bytes> Payloads(std::string_view name) const;
  // A submessage, or the first of several; empty if it is absent.
  MessageView Child(std::string_view name) const;

 private:
  void Index(std::span<const Range> ranges);
  void Add(const Record& record, uint64_t start);
  void DropOverridden();

  Window* window_;
  const MessageType* type_;
  int depth_;
  absl::InlinedVector<Run, 8> runs_;
  absl::InlinedVector<Range, 1> unknown_;
  Damage damage_ = Damage::kNone;
  uint64_t damage_offset_ = 0;
  Record damaged_record_;
};

// The values of one field, in order.
class ValueCursor {
 public:
  ValueCursor(const MessageView& view, FieldRuns field);

  bool Next(Value& value);
  // For a scalar field: fills `out` as far as there are values, and returns how many.
  size_t NextScalars(std::span<uint64_t> out);

 private:
  bool NextRecord(Record& record);
  size_t Unpack(std::span<uint64_t> out);
  void SortMap(const MessageView& view);

  Window& window_;
  const Field& field_;
  std::span<const Run> runs_;
  Range records_, packed_;          // What is left of the current run, and of its current record.
  std::vector<Range> map_entries_;  // Those still to come, last first.
};

// Calls `visit` with each submessage in a repeated field, its index and their number.
template <class Visit>
absl::Status ForEachChild(const MessageView& view, std::string_view name, Visit visit) {
  const FieldRuns field = view.Get(name);
  std::vector<Value> values;
  ValueCursor cursor(view, field);
  for (Value value; cursor.Next(value);) values.push_back(value);
  for (size_t i = 0; i < values.size(); ++i) {
    const MessageView child = view.Enter(*field.field, values[i]);
    if (!child.fits())
      return view.window().bytes().ErrorAtByte(child.damage_offset(),
                                               Cat(name, "[", i, "] is damaged"));
    RETURN_IF_ERROR(visit(child, i, values.size()));
  }
  return view.window().status();
}

// A place in a message, such as `arguments[2].shape`. Each step lives on a caller's stack.
struct FieldPath {
  const FieldPath* parent = nullptr;
  const Field* field = nullptr;
  int64_t index = 0;          // For a repeated field; negative for all of it.
  std::string_view key = {};  // For a map, in place of the index.

  std::string ToString() const;
};

}  // namespace xlatool
