// An instruction's OpMetadata. Nearly every instruction has one, so this works on the wire form.

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "shape/shape.h"

namespace xlatool {

// The views point into the wire bytes.
struct Metadata {
  std::string_view op_type, op_name, source_file, deduplicated_name, scheduling_name;
  int64_t source_line = 0, source_end_line = 0, source_column = 0, source_end_column = 0;
  int64_t stack_frame_id = 0;
  Index profile_type;
  std::optional<std::string_view> payload;
  std::optional<int64_t> payload_id;  // Into the module's payloads.
  std::string_view unknown_text;      // Keys from a newer XLA, as they were written.
  std::string other_fields;           // What text has no place for, in wire form.

  // XLA prints nothing for metadata that has only, say, a line number.
  bool is_printed() const {
    return !op_type.empty() || !op_name.empty() || !source_file.empty() ||
           !scheduling_name.empty() || stack_frame_id != 0 || payload || payload_id ||
           !unknown_text.empty();
  }
};

inline constexpr uint32_t kProfileTypeField = 5, kPayloadField = 20;

// A key of the text, its field's number, and where a plain value is in Metadata.
struct MetadataKey {
  std::string_view name;
  uint32_t number;
  std::string_view Metadata::* text = nullptr;
  int64_t Metadata::* integer = nullptr;
};

// In the order of the text.
inline constexpr auto kMetadataKeys = std::to_array<MetadataKey>({
    {"op_type", 1, &Metadata::op_type},
    {"op_name", 2, &Metadata::op_name},
    {"source_file", 3, &Metadata::source_file},
    {"source_line", 4, nullptr, &Metadata::source_line},
    {"source_end_line", 17, nullptr, &Metadata::source_end_line},
    {"source_column", 18, nullptr, &Metadata::source_column},
    {"source_end_column", 19, nullptr, &Metadata::source_end_column},
    {"profile_type", kProfileTypeField},
    {"deduplicated_name", 12, &Metadata::deduplicated_name},
    {"scheduling_name", 16, &Metadata::scheduling_name},
    {"stack_frame_id", 15, nullptr, &Metadata::stack_frame_id},
    {"metadata_payload", kPayloadField},
});

Metadata DecodeMetadata(std::string_view wire);
// The same as that field of the whole, and quicker.
int64_t StackFrameId(std::string_view wire);
std::string EncodeMetadata(const Metadata& metadata);

}  // namespace xlatool
