#include "hlo/ir/stack_frames.h"

#include <utility>

namespace xlatool {
namespace {

using Tables = xla::StackFrameIndexProto;

// Gives equal keys one entry of the table, and returns its id, which counts from 1.
template <class Ids, class Key, class Table, class Entry>
int32_t SharedId(Ids& ids, const Key& key, Table& table, const Entry& entry) {
  const auto [found, is_new] = ids.try_emplace(key, table.size() + 1);
  if (is_new) *table.Add() = entry;
  return found->second;
}

// Copies a frame of `from` under the new id `parent`. Returns its new id, or 0 if it is invalid.
int32_t CopyFrame(const Tables& from, int64_t id, int32_t parent, FrameTableBuilder& to) {
  const int32_t location = from.stack_frames(static_cast<int>(id - 1)).file_location_id();
  if (location < 1 || location > from.file_locations_size()) return 0;
  const Tables::FileLocation& place = from.file_locations(location - 1);
  if (place.file_name_id() < 1 || place.file_name_id() > from.file_names_size() ||
      place.function_name_id() < 1 || place.function_name_id() > from.function_names_size()) {
    return 0;
  }
  return to.Add(from.file_names(place.file_name_id() - 1),
                from.function_names(place.function_name_id() - 1), place, parent);
}

}  // namespace

int32_t FrameTableBuilder::Add(std::string_view file, std::string_view function,
                               Tables::FileLocation place, int32_t parent) {
  place.set_file_name_id(SharedId(files_, ToAbsl(file), *tables_.mutable_file_names(), file));
  place.set_function_name_id(
      SharedId(functions_, ToAbsl(function), *tables_.mutable_function_names(), function));
  const std::array<int32_t, 6> key = {place.file_name_id(), place.function_name_id(),
                                      place.line(),         place.column(),
                                      place.end_line(),     place.end_column()};
  const int32_t location = SharedId(locations_, key, *tables_.mutable_file_locations(), place);
  Tables::StackFrame frame;
  frame.set_file_location_id(location);
  frame.set_parent_frame_id(parent);
  return SharedId(frames_, std::array{location, parent}, *tables_.mutable_stack_frames(), frame);
}

UsedFrames::UsedFrames(const Module& module) {
  constexpr int32_t kUnseen = 0, kBroken = -1;
  const Tables& old = module.header->stack_frame_index();
  FrameTableBuilder builder(tables_);
  new_ids_.assign(old.stack_frames_size() + 1, kUnseen);
  std::vector<int64_t> chain;
  for (const Computation& computation : module.computations) {
    for (const Instruction& instruction : computation.instructions) {
      int64_t id = StackFrameId(instruction.metadata);
      // A frame counts as broken while its ancestors are followed, so that a cycle ends the loop.
      for (; id > 0 && id <= old.stack_frames_size() && new_ids_[id] == kUnseen;
           id = old.stack_frames(static_cast<int>(id - 1)).parent_frame_id()) {
        new_ids_[id] = kBroken;
        chain.push_back(id);
      }
      auto parent = static_cast<int32_t>(NewId(id));
      for (bool intact = id == 0 || parent > 0; !chain.empty() || !intact; chain.pop_back()) {
        if (intact) parent = CopyFrame(old, chain.back(), parent, builder);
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

void ResolvePayload(const Module& module, Metadata& metadata) {
  const int64_t id = std::exchange(metadata.payload_id, std::nullopt).value_or(-1);
  if (id >= 0 && id < module.header->payloads_size())
    metadata.payload = module.header->payloads(static_cast<int>(id));
}

}  // namespace xlatool
