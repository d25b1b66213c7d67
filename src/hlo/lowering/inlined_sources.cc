#include "hlo/lowering/inlined_sources.h"

#include <vector>

#include "hlo/ir/metadata.h"

namespace xlatool {

std::string_view InlinedSources::MetadataOf(const Where& where) {
  const Module& original = sources_.module();
  const std::string_view own = original.At(where.place).metadata;
  const Where* call = where.caller;
  while (call && original.At(call->place).op() != Op::kCall) call = call->caller;
  if (!call) return own;

  const Blame blame = sources_.Of(where);
  Metadata metadata = DecodeMetadata(own);
  metadata.op_name = blame.op_name;
  // A line that is a guess stays one, and the lines of a text go by each instruction's offset.
  if (!blame.is_inferred && !original.text_is_source) {
    const std::vector<SourceLine> stack = sources_.Stack(where);
    int32_t frame = 0;
    for (auto line = stack.rbegin(); line != stack.rend(); ++line)
      frame = AddFrame(*line, frame, frames_);
    metadata.stack_frame_id = frame;
  }
  return inlined_.storage().Keep(EncodeMetadata(metadata));
}

}  // namespace xlatool
