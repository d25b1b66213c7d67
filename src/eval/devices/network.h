// Devices that pass tensors to each other.
//
// Each has a thread, so that it can wait in the middle of a loop. But only one runs at a time, in
// a fixed order: a run is repeatable, needs no other locks, and a deadlock is an error.

#pragma once

#include <cstdint>
#include <deque>
#include <map>

#include "absl/functional/function_ref.h"
#include "eval/tensor/tensor.h"
#include "hlo/ir/opcodes.h"

namespace xlatool::eval {

class Network {
 public:
  // Messages on one route arrive in order.
  struct Route {
    int64_t from, to;
    Op op;
    int64_t channel;

    auto operator<=>(const Route&) const = default;
  };

  // Calls `work` with each id below `devices`. If one fails, all do.
  void RunAll(int64_t devices, absl::FunctionRef<void(int64_t)> work);

  void Post(const Route& route, Tensors message);
  // Lets the others run until there is a message.
  Tensors Await(const Route& route);

 private:
  class Turns;

  std::map<Route, std::deque<Tensors>> messages_;
  Turns* turns_ = nullptr;  // During RunAll.
};

}  // namespace xlatool::eval
