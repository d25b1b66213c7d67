#include "profile/stated.h"

#include <algorithm>

#include "core/name_map.h"
#include "core/number_text.h"
#include "hlo/flow/source.h"
#include "hlo/ir/builder.h"
#include "shape/text.h"

namespace xlatool {
namespace {

// Removes and returns the text up to the first space that is outside all parentheses.
std::string_view TakeTerm(std::string_view& text) {
  size_t end = 0;
  for (int depth = 0; end < text.size() && (depth > 0 || text[end] != ' '); ++end)
    depth += (text[end] == '(') - (text[end] == ')');
  const std::string_view term = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return term;
}

// Reads `%name = shape opcode(shape %operand, ...), ...`.
void ReadInstructionText(std::string_view text, StatedOp& op) {
  TakeTerm(text);
  if (TakeTerm(text) != "=") return;
  const absl::StatusOr<Shape> shape = ParseShape(TakeTerm(text));
  if (!shape.ok()) return;
  op.shape = *shape;
  const std::string_view call = TakeTerm(text);
  op.opcode = call.substr(0, call.find('('));
  const std::vector<std::string_view> parts = Split(call, '%');
  for (size_t i = 1; i < parts.size(); ++i)
    op.operands.emplace_back(parts[i].substr(0, parts[i].find_first_of(",)")));
}

// Reads "file:line". The result has no file if the text is something else.
SourceLine ParseSourceLine(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return {};
  const std::optional<int32_t> line = ParseInteger<int32_t>(text.substr(colon + 1));
  return line ? SourceLine{text.substr(0, colon), "", *line} : SourceLine();
}

// Returns the frames from the outermost. The op's own line tells which end is the innermost.
std::vector<SourceLine> FramesOf(const StatedOp& op) {
  const SourceLine own = ParseSourceLine(op.source);
  if (own.file.empty()) return {};
  std::vector<SourceLine> frames;
  for (const std::string_view text : Split(op.stack, '\n')) {
    const SourceLine frame = ParseSourceLine(text.substr(0, text.rfind(':')));
    if (!frame.file.empty()) frames.push_back(frame);
  }
  if (!frames.empty() && frames.back() != own) std::ranges::reverse(frames);
  return !frames.empty() && frames.back() == own ? frames : std::vector{own};
}

}  // namespace

StatedOp StatedOpOf(std::string_view text, const NamedStats& stats) {
  // The stat is "name:type", and JAX leaves the type empty.
  const std::string name_and_type = stats.Text("tf_op");
  StatedOp op{.op_name = name_and_type.substr(0, name_and_type.rfind(':')),
              .category = stats.Text("hlo_category"),
              .source = stats.Text("source"),
              .stack = stats.Text("source_stack")};
  ReadInstructionText(text, op);
  if (op.opcode.empty() && FindOpcode(op.category)) op.opcode = op.category;
  return op;
}

StandInModule::StandInModule(std::string_view name, std::span<const Entry> entries) {
  ModuleBuilder builder;
  builder.module().name = name;
  ModuleStorage& storage = builder.storage();
  FrameTableBuilder frames(*builder.header().mutable_stack_frame_index());
  NameMap<int32_t> positions;
  for (int32_t i = 0; i < std::ssize(entries); ++i) positions.try_emplace(entries[i].name, i);
  ComputationBuilder computation;
  for (const auto& [instruction_name, op] : entries) {
    int32_t frame = 0;
    for (const SourceLine& line : FramesOf(*op)) frame = AddFrame(line, frame, frames);
    Instruction instruction{
        .name = storage.Keep(instruction_name),
        .opcode = &opcodes_.emplace_back(UnknownOpcode(storage.Keep(op->opcode))),
        .shape = storage.Share(op->shape.value_or(TupleShape({}))),
        .metadata =
            storage.Keep(EncodeMetadata({.op_name = op->op_name, .stack_frame_id = frame}))};
    for (const std::string& operand : op->operands) {
      if (const auto found = positions.find(operand); found != positions.end())
        instruction.operands.push_back(found->second);
    }
    computation.Add(std::move(instruction));
  }
  builder.module().entry = builder.Add(std::move(computation), "main");
  if (absl::StatusOr<Module> module = std::move(builder).FinishAsStored(); module.ok())
    module_ = *std::move(module);
}

}  // namespace xlatool
