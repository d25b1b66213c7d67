// An instruction's OpMetadata. Nearly every instruction has one, so this works on the wire form.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/scanner.h"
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

Metadata DecodeMetadata(std::string_view wire);
std::string EncodeMetadata(const Metadata& metadata);

// `{op_name="x" ...}`
void AppendMetadata(std::string& out, const Metadata& metadata);
// Reads that, and appends its wire form. Returns the first unknown key, if any.
std::string_view ReadMetadata(Scanner& in, std::string& wire);

}  // namespace xlatool
