#include "core/invariant.h"

#include <cstdio>
#include <cstdlib>

namespace xlatool {

const bool checks_invariants = std::getenv("XLATOOL_CHECK_INVARIANTS") != nullptr;

void BreakInvariant(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "xlatool: %s:%d: broken invariant: %s\n", file, line, condition);
  std::abort();
}

}  // namespace xlatool
