#include "core/simd.h"
#include "eval/eigen/vector.h"

namespace xlatool::eval {

const VectorCode& BestVectorCode() {
#if defined(__x86_64__)
  if (UseWideVectors() && __builtin_cpu_supports("fma")) return kAvx2VectorCode;
#endif
  return kPlainVectorCode;
}

}  // namespace xlatool::eval
