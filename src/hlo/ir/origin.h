// The `origin` attribute, which names the unoptimized instruction that a value stands for.

#pragma once

#include "hlo/ir/module.h"

namespace xlatool {

// As in XLA, an element that is taken straight from a tuple instruction, and has no origin of its
// own, gets the origin of what went into the tuple.
void InheritOrigins(Module& module);

}  // namespace xlatool
