// Keeps the source lines and scopes of instructions whose calls are put in line.

#pragma once

#include <string_view>

#include "hlo/flow/source.h"
#include "hlo/ir/builder.h"

namespace xlatool {

// Both modules must outlive it. `inlined` starts with the header of `original`.
class InlinedSources {
 public:
  InlinedSources(const Module& original, ModuleBuilder& inlined)
      : sources_(original),
        inlined_(inlined),
        frames_(*inlined.header().mutable_stack_frame_index()) {}

  // Returns metadata that says by itself what the instruction and its callers say together.
  std::string_view MetadataOf(const Where& where);

 private:
  Sources sources_;
  ModuleBuilder& inlined_;
  FrameTableBuilder frames_;
};

}  // namespace xlatool
