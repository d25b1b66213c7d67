#include "eval/plan/register_loop.h"

#include <algorithm>
#include <cstring>

#include "eval/lanes/runner.h"
#include "eval/tensor/views.h"

namespace xlatool::eval {
namespace {

using Move = RegisterProgram::Move;

// Runs a RegisterProgram again and again on the same arrays.
class Machine {
 public:
  Machine(const RegisterProgram& code, std::span<const Tensor> state)
      : code_(code), state_(state), runner_(code.program, code.most_lanes) {
    for (size_t i = 0; i < code.inputs.size(); ++i) {
      const RegisterProgram::Input& input = code.inputs[i];
      Tensor& room = rooms_.emplace_back(input.constant);
      if (input.parameter) continue;
      const ElementType& type = WideType(code.program.type(code.program.inputs()[i]));
      if (!room.type) room = Uninitialized(type, {input.lanes});
      runner_.Point(i, room.data.get());
    }
    for (const Move& move : code.moves) {
      const Index& sizes = move.window.sizes;
      if (move.kind == Move::Kind::kRearrange) {
        windows_.emplace_back();
      } else {
        windows_.emplace_back(Box(state[move.window.parameter], Index(sizes.size()), sizes));
      }
    }
  }

  LaneRunner& runner() { return runner_; }

  void Run() {
    const std::vector<LaneProgram::Operation>& operations = code_.program.operations();
    size_t done = 0;
    const auto run_up_to = [&](size_t end) {
      for (; done < end; ++done) runner_.Run(operations[done], code_.lanes_of_operations[done]);
    };
    for (size_t i = 0; i < code_.moves.size(); ++i) {
      const Move& move = code_.moves[i];
      run_up_to(move.operations_before);
      if (std::optional<Walker>& window = windows_[i]) {
        ReadOrWrite(move, *window);
      } else {
        Rearrange(move);
      }
    }
    run_up_to(operations.size());
  }

 private:
  void ReadOrWrite(const Move& move, Walker& window) {
    const Tensor& array = state_[move.window.parameter];
    int64_t offset = 0, lanes = 1;
    for (const auto& [dim, value, lane] : move.window.starts) {
      const int64_t start = static_cast<const int64_t*>(runner_.LanesOf(value))[lane];
      const int64_t inside =
          std::clamp<int64_t>(start, 0, array.dims[dim] - move.window.sizes[dim]);
      if (inside != start && move.kind == Move::Kind::kWriteIfInside) return;
      offset += inside * array.strides[dim];
    }
    for (const int64_t size : move.window.sizes) lanes *= size;
    window.MoveTo(offset);
    if (move.kind != Move::Kind::kRead)
      return WriteLanes(runner_.LanesOf(move.value), *array.type, window, 0, lanes);
    // The lanes are always copied, since the array may be written before they are used.
    const Tensor& room = rooms_[move.input];
    const void* const read = ReadLanes(window, *array.type, 0, lanes, room.data.get());
    if (read != room.data.get()) std::memcpy(room.data.get(), read, room.bytes());
  }

  void Rearrange(const Move& move) {
    const Tensor& room = rooms_[move.input];
    WithLaneType(LaneOf(*room.type), [&]<class T>(T) {
      const auto* const lanes = static_cast<const T*>(runner_.LanesOf(move.value));
      for (size_t i = 0; i < move.to.size(); ++i) room.As<T>()[move.to[i]] = lanes[move.from[i]];
    });
  }

  const RegisterProgram& code_;
  std::span<const Tensor> state_;
  LaneRunner runner_;
  Tensors rooms_;                               // Indexed by input.
  std::vector<std::optional<Walker>> windows_;  // Indexed by move.
};

}  // namespace

void RegisterLoop::Run(std::span<Tensor> state,
                       absl::FunctionRef<void(int64_t)> before_iteration) const {
  for (const Move& move : body.moves) {
    if (move.writes())
      state[move.window.parameter] = Writable(std::move(state[move.window.parameter]));
  }
  Machine test(condition, state), advance(body, state);
  // The state's single elements are the first inputs of both, and the body's first outputs.
  size_t singles = 0;
  for (; singles < body.inputs.size() && body.inputs[singles].parameter; ++singles)
    advance.runner().Load(singles, Walker(state[*body.inputs[singles].parameter]), 0, 1);
  const auto single = [&](size_t i) { return advance.runner().LanesOf(body.program.inputs()[i]); };
  for (int64_t iteration = 0;; ++iteration) {
    for (size_t i = 0; i < singles; ++i) test.runner().Point(i, single(i));
    test.Run();
    const void* const continues = test.runner().LanesOf(condition.program.outputs()[0]);
    if (*static_cast<const uint32_t*>(continues) == 0) break;
    before_iteration(iteration);
    advance.Run();
    for (size_t i = 0; i < singles; ++i) advance.runner().FeedBack(i, i, 1);
  }
  for (size_t i = 0; i < singles; ++i) {
    Tensor& part = state[*body.inputs[i].parameter];
    Tensor last = Uninitialized(*part.type, part.dims);
    WriteLanes(single(i), *part.type, Walker(last), 0, 1);
    part = std::move(last);
  }
}

}  // namespace xlatool::eval
