#include "eval/plan/scalar_loop.h"

#include "eval/lanes/runner.h"

namespace xlatool::eval {

void ScalarLoop::Run(std::span<const Tensor> initial, std::span<Tensor> results,
                     absl::FunctionRef<void(int64_t)> before_iteration) const {
  LaneRunner test(condition, 1), advance(body, 1);
  for (size_t i = 0; i < initial.size(); ++i) advance.Load(i, Walker(initial[i]), 0, 1);
  const auto state = [&](size_t i) { return advance.LanesOf(body.inputs()[i]); };
  for (int64_t iteration = 0;; ++iteration) {
    for (size_t i = 0; i < initial.size(); ++i) test.Point(i, state(i));
    test.Run(1);
    if (*static_cast<const uint32_t*>(test.LanesOf(condition.outputs()[0])) == 0) break;
    before_iteration(iteration);
    advance.Run(1);
    for (size_t i = 0; i < initial.size(); ++i) advance.FeedBack(i, i, 1);
  }
  for (size_t i = 0; i < initial.size(); ++i) {
    results[i] = Uninitialized(*initial[i].type, initial[i].dims);
    WriteLanes(state(i), *initial[i].type, Walker(results[i]), 0, 1);
  }
}

}  // namespace xlatool::eval
