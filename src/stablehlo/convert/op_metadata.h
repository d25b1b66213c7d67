// Converts MLIR's locations to HLO's metadata, stack frames and instruction names.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "hlo/ir/module.h"
#include "hlo/ir/stack_frames.h"
#include "proto/xla/hlo.pb.h"
#include "stablehlo/tree/attribute.h"

namespace xlatool::stablehlo {

// What all the instructions that come from one op have in common.
struct OpMetadata {
  std::string_view wire;  // A serialized xla::OpMetadata.
  std::string_view name;  // Without a number. If empty, the opcode is used.
  uint64_t text_offset = Instruction::kNotInText;
};

class MetadataBuilder {
 public:
  MetadataBuilder(ModuleStorage& storage, xla::HloModuleProto& header)
      : storage_(storage), header_(header) {}

  // `location` may be null.
  OpMetadata ForOp(const Attribute* location);
  // The metadata of an argument is only its name, and only the entry's arguments have any.
  OpMetadata ForArgument(const Attribute* location, size_t number, bool is_entry);

  // Whether any location so far has named a file.
  bool has_sources() const { return has_sources_; }

 private:
  // Adds the location's frames on top of `caller`. Returns the innermost frame's id, or 0 for none.
  int32_t FrameOf(const Attribute& location, int32_t caller);
  int32_t AddFrame(std::string_view function, const Attribute& position, int32_t caller);

  ModuleStorage& storage_;
  xla::HloModuleProto& header_;
  absl::flat_hash_map<const Attribute*, OpMetadata> by_location_;
  absl::flat_hash_map<std::pair<const Attribute*, int32_t>, int32_t> frames_by_location_;
  std::optional<FrameTableBuilder> frames_;  // A module without frames gets no tables.
  bool has_sources_ = false;
};

// Returns the innermost source position, such as "model.py:12", or "".
std::string SourceOf(const Attribute* location);

}  // namespace xlatool::stablehlo
