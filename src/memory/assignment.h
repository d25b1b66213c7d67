// XLA's buffer assignment: which values have memory, and in which allocation.

#pragma once

#include <cstdint>
#include <vector>

#include "hlo/module.h"
#include "io/source.h"

namespace xlatool {

struct Assignment {
  struct Allocation {
    int64_t bytes = 0;
    bool is_parameter = false, is_output = false;
    bool is_temporary = false;
  };

  struct Value {
    int32_t computation, instruction;
    Index index;  // Within the instruction's shape.
    int64_t bytes;
    int64_t allocation = -1, offset = 0;
  };

  std::vector<Allocation> allocations;  // Without those in host memory.
  std::vector<Value> values;
};

// From a BufferAssignmentProto.
absl::StatusOr<Assignment> ReadAssignmentProto(const Bytes& proto, const Module& module);

// From the `-buffer-assignment.txt` of a text dump.
absl::StatusOr<Assignment> ReadAssignmentText(const Bytes& text, const Module& module);

}  // namespace xlatool
