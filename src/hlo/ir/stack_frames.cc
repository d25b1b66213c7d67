#include "hlo/ir/stack_frames.h"

#include <array>

#include "absl/container/flat_hash_map.h"
#include "hlo/text/syntax.h"

namespace xlatool {
namespace {

using Tables = xla::StackFrameIndexProto;

// Gives equal keys one id, counting from 1. `add` is called for a new one.
template <class Key>
class Numbering {
 public:
  template <class Add>
  int32_t IdOf(const Key& key, Add add) {
    const auto [found, is_new] = ids_.try_emplace(key, static_cast<int32_t>(ids_.size() + 1));
    if (is_new) add();
    return found->second;
  }

 private:
  absl::flat_hash_map<Key, int32_t> ids_;
};

class TableBuilder {
 public:
  TableBuilder(const Tables& from, Tables& to) : from_(from), to_(to) {}

  // The new id of a frame whose parent has the new id `parent`, or 0 if it is broken.
  int32_t Add(const Tables::StackFrame& frame, int32_t parent) {
    if (frame.file_location_id() < 1 || frame.file_location_id() > from_.file_locations_size())
      return 0;
    Tables::FileLocation place = from_.file_locations(frame.file_location_id() - 1);
    if (place.file_name_id() < 1 || place.file_name_id() > from_.file_names_size() ||
        place.function_name_id() < 1 || place.function_name_id() > from_.function_names_size()) {
      return 0;
    }
    const std::string &file = from_.file_names(place.file_name_id() - 1),
                      &function = from_.function_names(place.function_name_id() - 1);
    place.set_file_name_id(files_.IdOf(file, [&] { to_.add_file_names(file); }));
    place.set_function_name_id(
        functions_.IdOf(function, [&] { to_.add_function_names(function); }));
    const int32_t location =
        locations_.IdOf({place.file_name_id(), place.function_name_id(), place.line(),
                         place.column(), place.end_line(), place.end_column()},
                        [&] { *to_.add_file_locations() = place; });
    return frames_.IdOf({location, parent}, [&] {
      Tables::StackFrame& added = *to_.add_stack_frames();
      added.set_file_location_id(location);
      added.set_parent_frame_id(parent);
    });
  }

 private:
  const Tables& from_;
  Tables& to_;
  Numbering<std::string_view> files_, functions_;
  Numbering<std::array<int32_t, 6>> locations_;
  Numbering<std::array<int32_t, 2>> frames_;
};

// Reads the rows `1 ...`, `2 ...` under `title`.
template <class Row>
void ReadTable(Scanner& in, std::string_view title, Row row) {
  in.Expect(title);
  for (int64_t expected = 1; IsDigit(in.Peek()); ++expected) {
    const size_t start = in.Offset();
    if (in.Integer() != expected) in.FailAt(start, Cat("expected row ", expected, " of ", title));
    row();
  }
}

// `{a=1 b=2}`, with the keys in any order.
template <size_t kCount>
std::array<int32_t, kCount> ReadRow(Scanner& in, const std::array<std::string_view, kCount>& keys) {
  std::array<int32_t, kCount> values{};
  in.Expect('{');
  for (; in.ok() && !in.Accept('}'); in.Accept(',')) {
    const size_t place = std::find(keys.begin(), keys.end(), in.PeekWord()) - keys.begin();
    if (place == kCount) in.Expected("one of " + Join(keys, ", "));
    ReadKey(in);
    values[place % kCount] = ReadInt32(in);
  }
  return values;
}

}  // namespace

UsedFrames::UsedFrames(const Module& module) {
  constexpr int32_t kUnseen = 0, kBroken = -1;
  const Tables& old = module.header->stack_frame_index();
  TableBuilder builder(old, tables_);
  new_ids_.assign(old.stack_frames_size() + 1, kUnseen);
  std::vector<int64_t> chain;
  for (const Computation& computation : module.computations) {
    for (const Instruction& instruction : computation.instructions) {
      int64_t id = DecodeMetadata(instruction.metadata).stack_frame_id;
      // A frame counts as broken while its ancestors are sought, which ends a cycle.
      for (; id > 0 && id <= old.stack_frames_size() && new_ids_[id] == kUnseen;
           id = old.stack_frames(static_cast<int>(id - 1)).parent_frame_id()) {
        new_ids_[id] = kBroken;
        chain.push_back(id);
      }
      auto parent = static_cast<int32_t>(NewId(id));
      for (bool intact = id == 0 || parent > 0; !chain.empty() || !intact; chain.pop_back()) {
        if (intact)
          parent = builder.Add(old.stack_frames(static_cast<int>(chain.back() - 1)), parent);
        if (!intact || parent == 0) {
          has_broken_ids_ = true;
          chain.clear();
          break;
        }
        new_ids_[chain.back()] = parent;
      }
    }
  }
}

void AppendFrameTables(std::string& out, const Tables& tables) {
  const auto append_table = [&](const char* title, const auto& rows, auto append_row) {
    Append(out, "\n", title, "\n");
    int64_t number = 0;
    for (const auto& row : rows) {
      Append(out, ++number, " ");
      append_row(row);
      out += '\n';
    }
  };
  const auto quoted = [&](const std::string& name) { AppendQuoted(out, name); };
  out += '\n';
  append_table("FileNames", tables.file_names(), quoted);
  append_table("FunctionNames", tables.function_names(), quoted);
  append_table("FileLocations", tables.file_locations(), [&](const Tables::FileLocation& at) {
    Append(out, "{file_name_id=", at.file_name_id(), " function_name_id=", at.function_name_id(),
           " line=", at.line(), " end_line=", at.end_line(), " column=", at.column(),
           " end_column=", at.end_column(), "}");
  });
  // XLA prints parent_frame_id plus one.
  append_table("StackFrames", tables.stack_frames(), [&](const Tables::StackFrame& frame) {
    Append(out, "{file_location_id=", frame.file_location_id(),
           " parent_frame_id=", frame.parent_frame_id() + 1, "}");
  });
}

void ReadFrameTables(Scanner& in, xla::HloModuleProto& header) {
  if (in.PeekWord() != "FileNames") return;
  Tables& tables = *header.mutable_stack_frame_index();
  ReadTable(in, "FileNames", [&] { tables.add_file_names(ReadUtf8(in)); });
  ReadTable(in, "FunctionNames", [&] { tables.add_function_names(ReadUtf8(in)); });
  ReadTable(in, "FileLocations", [&] {
    const auto [file, function, line, end_line, column, end_column] = ReadRow<6>(
        in, {"file_name_id", "function_name_id", "line", "end_line", "column", "end_column"});
    Tables::FileLocation& at = *tables.add_file_locations();
    at.set_file_name_id(file);
    at.set_function_name_id(function);
    at.set_line(line);
    at.set_end_line(end_line);
    at.set_column(column);
    at.set_end_column(end_column);
  });
  ReadTable(in, "StackFrames", [&] {
    const auto [location, parent] = ReadRow<2>(in, {"file_location_id", "parent_frame_id"});
    Tables::StackFrame& frame = *tables.add_stack_frames();
    frame.set_file_location_id(location);
    frame.set_parent_frame_id(std::max(parent, 1) - 1);
  });
}

void ResolvePayload(const Module& module, Metadata& metadata) {
  const int64_t id = std::exchange(metadata.payload_id, std::nullopt).value_or(-1);
  if (id >= 0 && id < module.header->payloads_size())
    metadata.payload = module.header->payloads(static_cast<int>(id));
}

}  // namespace xlatool
