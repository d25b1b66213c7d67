// A graph of small values, translated so that it runs in a LaneRunner's registers and allocates
// nothing. Errors are thrown (core/failure.h).
//
// A parameter of one element is an input of the program. Any other stays in memory, where windows
// of it are read and written in place.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "eval/lanes/program.h"
#include "eval/plan/graph.h"

namespace xlatool::eval {

class Planner;

struct RegisterProgram {
  using Value = LaneProgram::Value;

  // A box within a parameter that is in memory. It starts at 0 in each dimension without a start.
  struct Window {
    struct Start {
      int64_t dim;
      Value value;  // An s64.
      int64_t lane;
    };

    size_t parameter = 0;
    Index sizes;
    std::vector<Start> starts;
  };

  // Copies lanes between two of the program's operations.
  struct Move {
    enum class Kind : uint8_t {
      kRead,           // From the window to the input.
      kWrite,          // From the value to the window, which is first moved inside its array.
      kWriteIfInside,  // The same, but a window that is not inside is skipped, as in a scatter.
      kRearrange,      // From the value's lanes `from` to the input's lanes `to`.
    };

    Kind kind;
    size_t operations_before = 0;
    size_t input = 0;
    Value value = 0;
    Window window;
    Index from, to;

    bool writes() const { return kind == Kind::kWrite || kind == Kind::kWriteIfInside; }
  };

  // Where the lanes of one of the program's inputs come from, unless moves set them.
  struct Input {
    int64_t lanes;
    std::optional<size_t> parameter;
    Tensor constant;  // It is dense, and of the wide type.
  };

  // Its first outputs are the results that have one element. Moves write the others.
  LaneProgram program;
  std::vector<Input> inputs;
  Index lanes_of_operations;
  std::vector<Move> moves;
  int64_t most_lanes = 1;
  // Whether all its values and parameters are single elements, so that `program` alone computes it.
  bool is_scalar = true;
};

// Returns nothing if the graph has a large value, or an instruction that neither is elementwise nor
// moves elements. A result of several elements replaces the parameter in its position.
std::optional<RegisterProgram> InRegisters(Planner& planner, const Graph& graph,
                                           const Slots& parameters, const Slots& results);

}  // namespace xlatool::eval
