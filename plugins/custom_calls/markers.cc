// Custom calls that tell the compiler something.
#include "eval/kernels/custom_call.h"

namespace xlatool::eval {
namespace {

constexpr CustomCall Marker(std::string_view name, std::string_view summary) {
  return {name, summary, nullptr, CustomCall::Role::kMarks};
}

const CustomCalls kMarkers = {
    Marker("Sharding", "A sharding constraint"),
    Marker("xla.sdy.FuncResultSharding", "The sharding of a result"),
    Marker("xla.sdy.PropagationBarrier", "Keeps shardings from spreading"),
    Marker("xla.sdy.ShardingGroup", "Gives values one sharding"),
    Marker("annotate_device_placement", "Chooses a memory kind"),
    Marker("LayoutConstraint", "Chooses a layout"),
    Marker("MoveToDevice", "Moves an array from the host's memory"),
    Marker("MoveToHost", "Moves an array to the host's memory"),
};

}  // namespace
}  // namespace xlatool::eval
