#include "literal/region.h"

#include <algorithm>

#include "shape/text.h"

namespace xlatool {

Index IndexAt(const Shape& array, int64_t position) {
  Index index(array.rank());
  for (const int64_t dim : array.minor_to_major()) {
    index[dim] = position % array.dims[dim];
    position /= array.dims[dim];
  }
  return index;
}

void Region::AddRun(const Shape& array, int64_t begin, int64_t end) {
  const Index start = IndexAt(array, begin);
  Region run{end - begin, start, start, end - begin == 1 ? start : IndexAt(array, end - 1)};
  int64_t stride = 1;
  for (const int64_t dim : array.minor_to_major()) {
    // Where the run carries into the next dimension, this one takes its last and first values.
    // The element just after that carry may come earlier in row-major order than the start.
    stride *= array.dims[dim];
    const int64_t after_carry = (begin / stride + 1) * stride;
    if (after_carry >= end) break;
    run.low[dim] = 0;
    run.high[dim] = array.dims[dim] - 1;
    run.first = std::min(run.first, IndexAt(array, after_carry));
  }
  Merge(run);
}

void Region::Merge(const Region& other) {
  if (other.count == 0) return;
  if (count == 0) {
    *this = other;
    return;
  }
  count += other.count;
  if (other.first < first) first = other.first;
  for (size_t i = 0; i < low.size(); ++i) {
    low[i] = std::min(low[i], other.low[i]);
    high[i] = std::max(high[i], other.high[i]);
  }
}

std::string Region::Describe(const Index& sizes) const {
  if (count == 1) return Cat("at ", IndexText(first));
  std::vector<std::string> ranges;
  int64_t volume = 1;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const int64_t length = high[i] - low[i] + 1;
    volume *= length;
    const std::string range = length == 1 ? Cat(low[i]) : Cat(low[i], ":", high[i] + 1);
    ranges.push_back(length == sizes[i] ? ":" : range);
  }
  const std::string box = Cat("[", Join(ranges, ","), "]");
  if (volume == count) return Cat("all of ", box);
  return Cat(box.find_first_not_of("[:,]") == std::string::npos ? "" : Cat("within ", box, ", "),
             "first at ", IndexText(first));
}

}  // namespace xlatool
