// Finds results that are an argument plus a small update, like a training step's weights. An error
// that is tiny beside the weights can be the whole update. Errors are thrown (core/failure.h).

#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "eval/precision/errors.h"

namespace xlatool::eval {

struct LostUpdate {
  // How many elements change in f64, and how many of those keep the argument's value.
  int64_t updated = 0, absorbed = 0;
  double error = 0;  // Relative to the update, and at most 1.
};

class UpdateFinder {
 public:
  void AddArgument(const Tensor& array);

  // Returns a value if the result updates an argument, and many elements lose that update.
  std::optional<LostUpdate> Check(const OwnAndWide& result);

 private:
  struct Candidates {
    Tensors arguments;
    size_t next = 0;  // Results tend to come in the order of their arguments.
  };

  std::map<std::pair<const ElementType*, Index>, Candidates> by_shape_;
};

}  // namespace xlatool::eval
