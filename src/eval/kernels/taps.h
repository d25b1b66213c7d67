// Windows that move over an array, one position within the window at a time.

#pragma once

#include <cstdint>
#include <vector>

#include "eval/tensor/tensor.h"
#include "hlo/ir/attributes.h"

namespace xlatool::eval {

using Window = std::vector<WindowDim>;

// Along a dimension where the window takes each element on its own.
inline constexpr WindowDim kStillWindow = {
    .size = 1, .stride = 1, .base_dilation = 1, .window_dilation = 1};

inline bool IsDilated(const WindowDim& along) {
  return along.base_dilation != 1 || along.window_dilation != 1;
}

Index WindowSizes(const Window& window);
// How many places the window has along each dimension.
Index PlacesOf(const Window& window, const Index& sizes);

// One position within the window. As the window moves, it meets evenly spaced elements, so all that
// it does can be done to two views at once.
class Tap {
 public:
  Tap(const Window& window, const Index& sizes, const Index& position);

  // The places of the window where it meets an element, and those elements.
  Tensor Places(Tensor view) const;
  Tensor Elements(Tensor view) const;

 private:
  struct Track {
    int64_t count, first_place, place_step, first_element, element_step;
  };

  static Track TrackOf(const WindowDim& along, int64_t position, int64_t size, int64_t places);

  std::vector<Track> tracks_;
};

}  // namespace xlatool::eval
