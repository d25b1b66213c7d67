#include "eval/tensor/views.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "core/failure.h"
#include "eval/tensor/copy.h"

namespace xlatool::eval {
namespace {

void RequireDim(int64_t dim, size_t rank) {
  ThrowUnless(dim >= 0 && std::cmp_less(dim, rank), "it names a dimension that does not exist");
}

void RequirePermutation(const Index& order, int rank) {
  ThrowUnless(std::ssize(order) == rank && OtherDims(rank, order).empty(),
              "it does not name each dimension once");
}

void Narrow(Tensor& view, int64_t dim, int64_t start, int64_t count, int64_t step) {
  RequireDim(dim, view.dims.size());
  const int64_t size = view.dims[dim];
  const bool starts_within = start >= 0 && start < size && step > 0;
  ThrowUnless(count == 0 || (count > 0 && starts_within && count - 1 <= (size - 1 - start) / step),
              "a slice does not fit within its array");
  view.dims[dim] = count;
  if (view.count() == 0) return;
  char* const first = view.data.get() + start * view.strides[dim] * view.type->bytes();
  view.data = {std::move(view.data), first};
  if (count > 1) view.strides[dim] *= step;
}

// Returns nothing unless each run of evenly spaced elements splits into whole new dimensions.
std::optional<Index> StridesAfterReshape(const Tensor& tensor, const Index& dims) {
  Index strides(dims.size(), 1);
  int old_dim = tensor.rank() - 1;
  int64_t left_in_run = 1, stride = 1;
  for (int64_t dim = std::ssize(dims) - 1; dim >= 0; --dim) {
    for (; left_in_run % dims[dim] != 0; --old_dim) {
      if (tensor.dims[old_dim] == 1) continue;
      if (left_in_run == 1) stride = tensor.strides[old_dim];
      if (tensor.strides[old_dim] != stride * left_in_run) return std::nullopt;
      left_in_run *= tensor.dims[old_dim];
    }
    strides[dim] = stride;
    stride *= dims[dim];
    left_in_run /= dims[dim];
  }
  return strides;
}

}  // namespace

Index Chained(std::initializer_list<Index> lists) {
  Index all;
  for (const Index& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

Index OtherDims(int64_t rank, const Index& named) {
  Index others = Sequence(0, rank);
  std::erase_if(others, [&](int64_t dim) { return std::ranges::count(named, dim) > 0; });
  return others;
}

Index Picked(const Index& values, const Index& places) {
  Index picked;
  picked.reserve(places.size());
  for (const int64_t place : places) {
    RequireDim(place, values.size());
    picked.push_back(values[place]);
  }
  return picked;
}

Index SlowestFirst(const Tensor& tensor, Index dims) {
  std::ranges::stable_sort(dims, std::greater(),
                           [&](int64_t dim) { return std::abs(tensor.strides[dim]); });
  return dims;
}

Tensor Transposed(const Tensor& tensor, const Index& order) {
  RequirePermutation(order, tensor.rank());
  return {tensor.type, Picked(tensor.dims, order), Picked(tensor.strides, order), tensor.data};
}

Tensor Placed(const Tensor& tensor, const Index& places) {
  RequirePermutation(places, tensor.rank());
  Index order(places.size());
  for (int dim = 0; dim < tensor.rank(); ++dim) order[places[dim]] = dim;
  return Transposed(tensor, order);
}

Tensor Reversed(const Tensor& tensor, const Index& dims) {
  Tensor view = Unmarked(tensor);
  for (const int64_t dim : dims) {
    RequireDim(dim, view.dims.size());
    const int64_t size = view.dims[dim];
    if (size == 0) continue;
    Narrow(view, dim, size - 1, 1, 1);
    view.dims[dim] = size;
    view.strides[dim] = -view.strides[dim];
  }
  return view;
}

Tensor Broadcast(const Tensor& tensor, Index dims, const Index& places) {
  ThrowUnless(Picked(dims, places) == tensor.dims, "the sizes of two arrays differ");
  Index strides(dims.size());
  for (int dim = 0; dim < tensor.rank(); ++dim) strides[places[dim]] += tensor.strides[dim];
  return {tensor.type, std::move(dims), std::move(strides), tensor.data};
}

Tensor Narrowed(const Tensor& tensor, int64_t dim, int64_t start, int64_t count, int64_t step) {
  Tensor view = Unmarked(tensor);
  Narrow(view, dim, start, count, step);
  return view;
}

Tensor Box(const Tensor& tensor, const Index& starts, const Index& sizes) {
  ThrowUnless(starts.size() == tensor.dims.size() && sizes.size() == starts.size(),
              "a slice has another rank than its array");
  Tensor view = Unmarked(tensor);
  for (int dim = 0; dim < tensor.rank(); ++dim) Narrow(view, dim, starts[dim], sizes[dim], 1);
  return view;
}

Tensor At(const Tensor& tensor, int64_t dim, int64_t position) {
  Tensor view = Narrowed(tensor, dim, position, 1);
  view.dims.erase(view.dims.begin() + dim);
  view.strides.erase(view.strides.begin() + dim);
  return view;
}

Tensor At(const Tensor& tensor, const Index& leading) {
  Tensor view = Unmarked(tensor);
  for (const int64_t position : leading) view = At(view, 0, position);
  return view;
}

Tensor Reshaped(const Tensor& tensor, Index dims) {
  ThrowUnless(Product(dims) == tensor.count(),
              "an array has another number of elements than it needs");
  if (tensor.count() > 0) {
    if (std::optional<Index> strides = StridesAfterReshape(tensor, dims))
      return {tensor.type, std::move(dims), *std::move(strides), tensor.data};
  }
  Index strides = RowMajorStrides(dims);
  return {tensor.type, std::move(dims), std::move(strides), Dense(tensor).data};
}

Tensor Retyped(const Tensor& tensor, const ElementType& type) {
  ThrowUnless(type.bytes() == tensor.type->bytes(), "two types differ in width");
  return {&type, tensor.dims, tensor.strides, tensor.data};
}

Tensor WithoutRepeats(const Tensor& tensor) {
  Tensor view = Unmarked(tensor);
  for (int dim = 0; dim < view.rank(); ++dim) {
    if (view.strides[dim] == 0) view.dims[dim] = std::min<int64_t>(view.dims[dim], 1);
  }
  return view;
}

Tensor WithRepeats(Tensor tensor, const Index& dims) {
  for (int dim = 0; dim < tensor.rank(); ++dim) {
    if (tensor.dims[dim] != dims[dim]) tensor.strides[dim] = 0;
  }
  tensor.dims = dims;
  return tensor;
}

void TrimToCommonSizes(std::span<Tensor> tensors) {
  Index sizes = tensors[0].dims;
  for (const Tensor& tensor : tensors) {
    ThrowUnless(tensor.dims.size() == sizes.size(), "the ranks of two arrays differ");
    for (size_t dim = 0; dim < sizes.size(); ++dim)
      sizes[dim] = std::min(sizes[dim], tensor.dims[dim]);
  }
  for (Tensor& tensor : tensors) tensor.dims = sizes;
}

}  // namespace xlatool::eval
