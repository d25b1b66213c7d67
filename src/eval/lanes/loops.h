// Turns a function of single values into a LaneKernel.

#pragma once

#include <cstdint>
#include <type_traits>

#include "core/simd.h"
#include "eval/lanes/lane.h"

namespace xlatool::eval {

// A lambda may take the options as its last argument.
template <class Function, class... Values>
XLATOOL_INLINE inline auto CallWith(const LaneOptions& options, Values... values) {
  if constexpr (std::is_invocable_v<Function, Values...>) {
    return Function()(values...);
  } else {
    return Function()(values..., options);
  }
}

// Returns a plain loop, for functions that the compiler cannot turn into vector code.
template <class Out, class... In, class Function>
LaneKernel ScalarKernel(Function /*stateless*/) {
  return [](const LaneCall& call) {
    [&]<size_t... kOperand>(std::index_sequence<kOperand...>) {
      for (int64_t i = 0; i < call.count; ++i) {
        static_cast<Out*>(call.out)[i] = static_cast<Out>(
            CallWith<Function>(*call.options, static_cast<const In*>(call.in[kOperand])[i]...));
      }
    }(std::index_sequence_for<In...>());
  };
}

template <class Function, class Out, class... In>
void RunVectorLoop(const LaneOptions& options, int64_t count, Out* out, const In*... in) {
  // In a loop of scalars, choosing the instruction set would take longer than the operation.
  if (count == 1) {
    *out = static_cast<Out>(CallWith<Function>(options, *in...));
    return;
  }
  VectorizedWidely([=]() XLATOOL_INLINE {
    // For all the compiler knows, a store could change the real types, but not these copies.
    const ElementType operand = options.operand_type ? *options.operand_type : ElementType();
    const ElementType result = options.result_type ? *options.result_type : ElementType();
    const LaneOptions own{&operand, &result, options.precision};
#pragma omp simd
    for (int64_t i = 0; i < count; ++i)
      out[i] = static_cast<Out>(CallWith<Function>(own, in[i]...));
  });
}

// Returns a vectorized loop, for functions without branches or calls.
template <class Out, class... In, class Function>
LaneKernel VectorKernel(Function /*stateless*/) {
  return [](const LaneCall& call) {
    [&]<size_t... kOperand>(std::index_sequence<kOperand...>) {
      RunVectorLoop<Function>(*call.options, call.count, static_cast<Out*>(call.out),
                              static_cast<const In*>(call.in[kOperand])...);
    }(std::index_sequence_for<In...>());
  };
}

}  // namespace xlatool::eval
