#include "hlo/source.h"

#include "hlo/metadata.h"
#include "proto/xla/hlo.pb.h"

namespace xlatool {
namespace {

template <class Rows>
const typename Rows::value_type* Row(const Rows& rows, int64_t id) {
  return id >= 1 && id <= rows.size() ? &rows[static_cast<int>(id - 1)] : nullptr;
}

std::vector<SourceLine> OwnStack(const Module& module, const Instruction& instruction,
                                 size_t most) {
  const Metadata metadata = DecodeMetadata(instruction.metadata);
  const xla::StackFrameIndexProto& tables = module.header->stack_frame_index();
  std::vector<SourceLine> stack;
  for (const auto* frame = Row(tables.stack_frames(), metadata.stack_frame_id);
       frame && stack.size() < most; frame = Row(tables.stack_frames(), frame->parent_frame_id())) {
    const auto* location = Row(tables.file_locations(), frame->file_location_id());
    const std::string* file =
        location ? Row(tables.file_names(), location->file_name_id()) : nullptr;
    if (!file) break;
    const std::string* function = Row(tables.function_names(), location->function_name_id());
    stack.push_back({*file, function ? std::string_view(*function) : "", location->line()});
  }
  if (stack.empty() && !metadata.source_file.empty())
    stack.push_back({metadata.source_file, "", metadata.source_line});
  return stack;
}

}  // namespace

std::vector<SourceLine> CallStack(const Module& module, const Instruction& instruction,
                                  size_t most) {
  std::vector<SourceLine> stack = OwnStack(module, instruction, most);
  if (instruction.opcode != "fusion") return stack;
  const std::vector<Instruction>& fused = module.computations[instruction.callees[0]].instructions;
  for (auto inner = fused.rbegin(); stack.empty() && inner != fused.rend(); ++inner)
    stack = OwnStack(module, *inner, most);
  return stack;
}

std::string SourceOf(const Module& module, const Instruction& instruction) {
  const std::vector<SourceLine> stack = CallStack(module, instruction, 1);
  return stack.empty() ? "" : stack[0].ToString();
}

std::string_view OpNameOf(const Instruction& instruction) {
  return DecodeMetadata(instruction.metadata).op_name;
}

}  // namespace xlatool
