// Colours that the views share. No colour of the scale is near those of NaN and the infinities.

#pragma once

#include <algorithm>
#include <array>

#include "report/picture.h"

namespace xlatool {

inline constexpr Rgb kNanColor = {255, 0, 255}, kPlusInfinityColor = {255, 40, 0},
                     kMinusInfinityColor = {255, 255, 255};
inline constexpr const char* kNonFiniteLegend = "NaN is magenta, inf red and -inf white";

// Returns a colour from dark blue at 0 through green to yellow at 1, with rising lightness.
inline Rgb ScaleColor(double fraction) {
  constexpr std::array<Rgb, 4> kStops = {
      {{15, 25, 85}, {30, 115, 145}, {75, 185, 110}, {250, 230, 60}}};
  const double place = std::clamp(fraction, 0.0, 1.0) * (kStops.size() - 1);
  const size_t stop = std::min(static_cast<size_t>(place), kStops.size() - 2);
  const auto mix = [&](uint8_t Rgb::* channel) {
    return static_cast<uint8_t>(kStops[stop].*channel +
                                (kStops[stop + 1].*channel - kStops[stop].*channel) *
                                    (place - static_cast<double>(stop)));
  };
  return {mix(&Rgb::red), mix(&Rgb::green), mix(&Rgb::blue)};
}

}  // namespace xlatool
