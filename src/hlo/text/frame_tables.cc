#include "hlo/text/frame_tables.h"

#include <array>

#include "hlo/text/syntax.h"

namespace xlatool {
namespace {

using Tables = xla::StackFrameIndexProto;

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

}  // namespace xlatool
