// Source positions. Newer modules keep them in tables, and instructions hold a frame's id.

#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/module.h"
#include "proto/xla/hlo.pb.h"

namespace xlatool {

// Appends to the tables. Equal names, locations and frames that it is given share one id.
class FrameTableBuilder {
 public:
  explicit FrameTableBuilder(xla::StackFrameIndexProto& tables) : tables_(tables) {}

  // Returns the id of the frame that `parent` calls. `place` gives its lines and columns.
  int32_t Add(std::string_view file, std::string_view function,
              xla::StackFrameIndexProto::FileLocation place, int32_t parent);

 private:
  xla::StackFrameIndexProto& tables_;
  absl::flat_hash_map<std::string, int32_t> files_, functions_;
  absl::flat_hash_map<std::array<int32_t, 6>, int32_t> locations_;
  absl::flat_hash_map<std::array<int32_t, 2>, int32_t> frames_;
};

// The tables as XLA rebuilds them on loading: only the frames in use, merged where equal, and
// numbered in the order of their first use.
class UsedFrames {
 public:
  explicit UsedFrames(const Module& module);

  const xla::StackFrameIndexProto& tables() const { return tables_; }
  // Returns the frame's id in tables(), or 0 if the frame does not exist.
  int64_t NewId(int64_t old_id) const {
    return static_cast<uint64_t>(old_id) < new_ids_.size() ? std::max(new_ids_[old_id], 0) : 0;
  }
  // Whether some instruction names a frame that does not exist.
  bool has_broken_ids() const { return has_broken_ids_; }

 private:
  xla::StackFrameIndexProto tables_;
  std::vector<int32_t> new_ids_;
  bool has_broken_ids_ = false;
};

// Replaces `payload_id` with the payload itself, or just clears it if the id is out of range.
void ResolvePayload(const Module& module, Metadata& metadata);

}  // namespace xlatool
