// What a user could change to need less memory. All of it is about memory space 0.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "memory/profile.h"

namespace xlatool {

// The arguments that have an output of their shape, and are not donated yet.
struct Donation {
  std::vector<ValueId> arguments;
  int64_t bytes = 0;
  // With the same schedule. Both are less than `bytes` where an argument is still needed at the
  // peak, or where XLA keeps temporaries in the outputs' memory.
  int64_t peak_saved = 0, allocated_saved = 0;
};

Donation FindDonation(const MemoryProfile& profile);

// An array in which a loop keeps one value of each iteration for the backward pass.
struct Stack {
  ValueId value;
  int64_t iterations;
  Blame blame;                 // Of the value that is kept, not of the loop.
  bool is_despite_checkpoint;  // The loop that reads it recomputes a part of the forward pass.
};

// Largest first.
std::vector<Stack> FindStacks(const MemoryProfile& profile, const Sources& sources);

// The bytes at the peak that the forward pass wrote and the backward pass has yet to read, apart
// from the stacks.
int64_t KeptForBackwardPass(const MemoryProfile& profile, const std::vector<Stack>& stacks);

// How the buffers of one program compare at two sizes of its arguments.
struct Growth {
  struct Buffer {
    ValueId small, large;
    double factor;
    Blame blame;  // In the larger program.
  };

  double input_factor = 0;      // The most that any argument grew. 0 if the two do not compare.
  int64_t argument = 0;         // Which one that is.
  std::vector<Buffer> buffers;  // Those that grew by more, largest first.
};

Growth FindGrowth(const MemoryProfile& small, const Sources& small_sources,
                  const MemoryProfile& large, const Sources& large_sources);

}  // namespace xlatool
