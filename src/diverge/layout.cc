#include "diverge/layout.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/failure.h"
#include "eval/precision/rounding.h"
#include "eval/tensor/copy.h"
#include "eval/tensor/views.h"

namespace xlatool::diverge {
namespace {

// Beyond this rank there are too many orders of the axes to try.
constexpr size_t kMostPermutedAxes = 6;

int64_t OffsetOf(int64_t position, const Index& dims, const Index& strides) {
  int64_t offset = 0;
  for (size_t dim = dims.size(); dim-- > 0;) {
    offset += position % dims[dim] * strides[dim];
    position /= dims[dim];
  }
  return offset;
}

Index WithoutOnes(Index dims) {
  std::erase(dims, 1);
  return dims;
}

// Holds the best of the layouts that it is shown.
class FitSearch {
 public:
  FitSearch(const Probes& piece, const eval::Tensor& whole, double bound)
      : piece_(piece), whole_(whole), is_dense_(whole.is_dense()), bound_(bound) {
    for (const double element : piece.elements) squares_ += element * element;
  }

  void Try(const Layout& layout) {
    // Most layouts are plainly wrong after this many probes.
    constexpr size_t kFirstProbes = 8;
    if (is_done()) return;
    const double allowed = bound_ * bound_ * squares_;
    double difference = 0, seen = 0;
    for (size_t i = 0; i < piece_.positions.size(); ++i) {
      const int64_t position =
          layout.offset + OffsetOf(piece_.positions[i], layout.dims, layout.strides);
      const double element =
          is_dense_ ? whole_.As<double>()[position] : ElementAt(whole_, position);
      difference += std::pow(element - piece_.elements[i], 2);
      seen += std::pow(piece_.elements[i], 2);
      if (std::isnan(difference) || difference > allowed) return;
      if (i + 1 == kFirstProbes && difference > seen) return;
    }
    best_ = {layout, squares_ > 0 ? std::sqrt(difference / squares_) : 0};
    // A later layout has to be clearly better, so that chance does not replace a plain one.
    constexpr double kClearlyBetter = 0.8;
    bound_ = best_->error * kClearlyBetter;
  }

  bool is_done() const { return best_ && best_->error == 0; }
  const std::optional<Fit>& best() const { return best_; }

 private:
  const Probes& piece_;
  const eval::Tensor& whole_;
  bool is_dense_;
  double bound_, squares_ = 0;
  std::optional<Fit> best_;
};

// Calls `use(order)` for each order of that many axes, the plain one first.
template <class Use>
void ForEachOrder(size_t rank, Use use) {
  Index order = Sequence(0, static_cast<int64_t>(rank));
  do {
    use(order);
  } while (rank <= kMostPermutedAxes && std::ranges::next_permutation(order).found);
}

// Returns the sizes themselves, with each two neighbours merged, and flattened.
std::vector<Index> MergedForms(const Index& dims) {
  std::vector<Index> forms = {dims};
  for (size_t dim = 0; dim + 1 < dims.size(); ++dim) {
    Index& form = forms.emplace_back(dims);
    form[dim] *= form[dim + 1];
    form.erase(form.begin() + static_cast<int64_t>(dim) + 1);
  }
  if (dims.size() > 2) forms.push_back({Product(dims)});
  return forms;
}

// Tries a box of these sizes at each place where an even or a fused split could put it.
void TryStarts(Layout layout, const Index& box, const Index& whole, FitSearch& search) {
  constexpr int64_t kMostStarts = 1 << 16;
  const Index strides = eval::RowMajorStrides(whole);
  Index counts, steps;
  for (size_t dim = 0; dim < whole.size(); ++dim) {
    const int64_t step = std::gcd(box[dim], whole[dim]);
    counts.push_back((whole[dim] - box[dim]) / step + 1);
    steps.push_back(step * strides[dim]);
  }
  const int64_t starts = Product(counts);
  for (int64_t start = 0; starts <= kMostStarts && start < starts && !search.is_done(); ++start) {
    layout.offset = OffsetOf(start, counts, steps);
    search.Try(layout);
  }
}

// Gives each further axis of the piece an axis of the whole, and tries the boxes that result.
void TryBoxes(Layout& layout, Index& box, const Index& whole, FitSearch& search) {
  const size_t axis = layout.strides.size();
  if (axis == layout.dims.size()) return TryStarts(layout, box, whole, search);
  const Index strides = eval::RowMajorStrides(whole);
  for (size_t dim = 0; dim < whole.size(); ++dim) {
    if (box[dim] > 1 || whole[dim] < layout.dims[axis]) continue;
    box[dim] = layout.dims[axis];
    layout.strides.push_back(strides[dim]);
    TryBoxes(layout, box, whole, search);
    layout.strides.pop_back();
    box[dim] = 1;
  }
}

}  // namespace

double ElementAt(const eval::Tensor& array, int64_t position) {
  return array.As<double>()[OffsetOf(position, array.dims, array.strides)];
}

std::vector<int64_t> SpreadPositions(int64_t count, int64_t wanted) {
  constexpr double kGoldenFraction = 0.6180339887498949;
  std::vector<int64_t> positions = Sequence(0, std::min(count, wanted));
  if (count <= wanted) return positions;
  for (int64_t& position : positions) {
    const double fraction = std::fmod(static_cast<double>(position + 1) * kGoldenFraction, 1);
    position = static_cast<int64_t>(fraction * static_cast<double>(count));
  }
  return positions;
}

eval::Tensor DenseReals(const eval::Tensor& array) {
  if (!array.type->is_integer() || array.type->bits < 64) return eval::Dense(eval::AsReals(array));
  constexpr int64_t kLargestExactPrime = (int64_t{1} << 53) - 111;
  const eval::Tensor integers = eval::Dense(array);
  eval::Tensor reals = eval::Uninitialized(eval::Types().f64, array.dims);
  std::transform(integers.As<int64_t>(), integers.As<int64_t>() + array.count(), reals.As<double>(),
                 [](int64_t integer) { return static_cast<double>(integer % kLargestExactPrime); });
  return reals;
}

double Mismatch::error() const {
  if (non_finite > 0) return std::numeric_limits<double>::infinity();
  return size > 0 ? difference / size : 0;
}

Mismatch MismatchOf(const eval::Tensor& a, const eval::Tensor& b) {
  // Masks of this size would drown all other elements.
  constexpr double kHugeMask = -1e8;
  const eval::Tensor left = eval::Dense(a), right = eval::Dense(b);
  const std::span lefts(left.As<const double>(), a.count()),
      rights(right.As<const double>(), a.count());
  Mismatch mismatch;
  double left_squares = 0, right_squares = 0, masks = 0;
  for (size_t i = 0; i < lefts.size(); ++i) {
    const double x = lefts[i], y = rights[i];
    if (!std::isfinite(x) || !std::isfinite(y)) {
      mismatch.non_finite += x != y && !(std::isnan(x) && std::isnan(y));
      continue;
    }
    ++mismatch.finite;
    if (x == y && x < kHugeMask) {
      masks += x * x;
      continue;
    }
    mismatch.difference += (x - y) * (x - y);
    left_squares += x * x;
    right_squares += y * y;
  }
  const auto count = static_cast<double>(std::max<int64_t>(mismatch.finite, 1));
  const double squares = std::max(left_squares, right_squares);
  mismatch.difference = std::sqrt(mismatch.difference / count);
  mismatch.size = std::sqrt((squares > 0 ? squares : masks) / count);
  return mismatch;
}

bool Layout::IsInOrder() const { return offset == 0 && strides == eval::RowMajorStrides(dims); }

eval::Tensor Layout::Of(const eval::Tensor& dense) const {
  ThrowUnless(offset + OffsetOf(Product(dims) - 1, dims, strides) < dense.count(),
              "a result has other sizes in another run");
  return {dense.type, dims, strides, {dense.data, dense.data.get() + offset * sizeof(double)}};
}

Layout InOrder(const Index& dims) { return {dims, eval::RowMajorStrides(dims)}; }

Probes ProbesOf(const eval::Tensor& dense) {
  constexpr int64_t kProbes = 128;
  const int64_t count = dense.count(), reach = std::max<int64_t>(count / kProbes, 1);
  const double* const elements = dense.As<double>();
  const auto tells = [](double element) { return std::isfinite(element) && element != 0; };
  Probes probes{dense.dims};
  for (int64_t position : SpreadPositions(count, kProbes)) {
    const double* const end = elements + std::min(position + reach, count);
    if (const double* found = std::find_if(elements + position, end, tells); found != end)
      position = found - elements;
    if (!std::isfinite(elements[position])) continue;
    probes.positions.push_back(position);
    probes.elements.push_back(elements[position]);
  }
  return probes;
}

std::vector<Layout> Transpositions(const Index& piece, const Index& whole) {
  const Index own = WithoutOnes(piece), other = WithoutOnes(whole);
  const Index other_strides = eval::RowMajorStrides(other);
  std::vector<Layout> layouts;
  // Between equal sizes, an order that needs a reshape too is a mistake rather than a layout.
  ForEachOrder(other.size(), [&](const Index& order) {
    const Index dims = eval::Picked(other, order);
    if (own != other || dims == own) layouts.push_back({dims, eval::Picked(other_strides, order)});
  });
  if (own == other) return layouts;
  ForEachOrder(own.size(), [&](const Index& order) {
    const Index strides = eval::RowMajorStrides(eval::Picked(own, order));
    Layout& layout = layouts.emplace_back(Layout{own, strides});
    for (size_t i = 0; i < order.size(); ++i) layout.strides[order[i]] = strides[i];
  });
  return layouts;
}

std::optional<Fit> BestFit(const Probes& piece, const eval::Tensor& whole,
                           std::span<const Layout> layouts, double bound) {
  FitSearch search(piece, whole, bound);
  for (const Layout& layout : layouts) search.Try(layout);
  return search.best();
}

std::optional<Fit> BestBox(const Probes& piece, const eval::Tensor& whole, double bound) {
  const Index own = WithoutOnes(piece.dims), other = WithoutOnes(whole.dims);
  FitSearch search(piece, whole, bound);
  const auto try_forms = [&](const Index& piece_dims, const Index& whole_dims) {
    if (piece_dims.size() > whole_dims.size() || whole_dims.size() > kMostPermutedAxes) return;
    Layout layout{piece_dims};
    Index box(whole_dims.size(), 1);
    TryBoxes(layout, box, whole_dims, search);
  };
  for (const Index& form : MergedForms(other)) try_forms(own, form);
  for (const Index& form : MergedForms(own)) {
    if (form != own) try_forms(form, other);
  }
  return search.best();
}

}  // namespace xlatool::diverge
