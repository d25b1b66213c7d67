// Shows how far rounding can move a program's results. The program runs in f64, and each value
// that its own type would have rounded is moved by a random amount of about that size.

#pragma once

#include <cstdint>

#include "eval/plan/executor.h"

namespace xlatool::eval {

struct Noise {
  uint64_t seed = 0;
  // 1 or -1, or 0 for none. Of two runs with opposite signs, one tips any comparison that is close.
  int sign = 0;
  // Products get their f32 operands as coarse as bf16, as is a TPU's default. A GPU's is finer.
  bool coarsens_products = false;
};

// For a run of Widen(module) in which all is watched.
class NoiseMaker : public Observer {
 public:
  NoiseMaker(const Module& module, const Noise& noise) : module_(module), noise_(noise) {}

  void Compute(const Step& step, Call& call) override;

 private:
  void ShakeFactors(const Site& site, uint64_t stream, Call& call) const;

  const Module& module_;
  Noise noise_;
};

}  // namespace xlatool::eval
