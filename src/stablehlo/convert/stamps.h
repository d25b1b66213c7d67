// From MLIR's locations to HLO's metadata, stack frames and names.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "hlo/ir/module.h"
#include "proto/xla/hlo.pb.h"
#include "stablehlo/tree/attribute.h"

namespace xlatool::stablehlo {

// What all the instructions that come from one op have in common.
struct Stamp {
  std::string_view metadata;
  std::string_view name;  // Without a number. Empty if they go by their opcodes.
  uint64_t text_offset = Instruction::kNotInText;
};

class Stamps {
 public:
  Stamps(ModuleStorage& storage, xla::HloModuleProto& header)
      : storage_(storage), header_(header) {}

  // `location` may be null.
  Stamp Of(const Attribute* location);
  // The metadata of an argument is only its name, and only the entry's arguments have any.
  Stamp OfArgument(const Attribute* location, size_t number, bool is_of_entry);

  // Whether any location so far has named a file.
  bool has_sources() const { return has_sources_; }

 private:
  // The innermost frame of the location's stack, which `caller` continues. 0 for none.
  int32_t FrameOf(const Attribute& location, int32_t caller);
  int32_t AddFrame(std::string_view function, const Attribute& position, int32_t caller);

  ModuleStorage& storage_;
  xla::HloModuleProto& header_;
  absl::flat_hash_map<const Attribute*, Stamp> stamps_;
  absl::flat_hash_map<std::pair<const Attribute*, int32_t>, int32_t> frames_by_location_;
  NameMap<int32_t> files_, functions_;
  absl::flat_hash_map<std::tuple<int32_t, int32_t, Index>, int32_t> positions_;
  absl::flat_hash_map<std::pair<int32_t, int32_t>, int32_t> frames_;
  bool has_sources_ = false;
};

// "model.py:12" for the innermost frame, or "".
std::string SourceOf(const Attribute* location);

}  // namespace xlatool::stablehlo
