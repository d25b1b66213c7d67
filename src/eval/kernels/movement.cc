#include "eval/kernels/movement.h"

#include <algorithm>

#include "core/simd.h"
#include "eval/lanes/map.h"
#include "eval/tensor/copy.h"
#include "eval/tensor/literals.h"
#include "eval/tensor/tasks.h"
#include "eval/tensor/views.h"

namespace xlatool::eval {
namespace {

// Returns a type that holds the values of both, since floats of several precisions may meet.
const ElementType& TypeForBoth(const ElementType& a, const ElementType& b) {
  if (&a == &b) return a;
  return WideType(a.bits > b.bits ? a : b);
}

// Copies a slice, since a view would keep the whole array alive and prevent updates in place.
Tensor CopiedSlice(const Tensor& slice, const Tensor& whole) {
  if (slice.dims == whole.dims) return slice;
  return WithRepeats(Copied(WithoutRepeats(slice)), slice.dims);
}

// The operands are the array, and then the starts.
Tensor SliceAtStarts(Operands in, Index sizes) {
  std::ranges::transform(sizes, in[0].dims, sizes.begin(), std::ranges::min);
  return Box(in[0], ClampedStarts(in.subspan(1), in[0], sizes), sizes);
}

// The dynamic sizes of a reshape's result follow from the operand's.
Index SizesAfterReshape(const Shape& from, const Shape& to, const Index& actual) {
  if (actual == from.dims) return to.dims;
  const auto dynamic_dims = [](const Shape& shape) {
    Index dims = Sequence(0, shape.rank());
    std::erase_if(dims, [&](int64_t dim) { return !shape.dynamic[dim]; });
    return dims;
  };
  const Index old_dims = dynamic_dims(from), new_dims = dynamic_dims(to);
  Index sizes = to.dims;
  if (new_dims.size() == 1) {
    sizes[new_dims[0]] = 1;
    sizes[new_dims[0]] = Product(actual) / Product(sizes);
  } else if (Picked(from.dims, old_dims) == Picked(to.dims, new_dims)) {
    for (size_t i = 0; i < new_dims.size(); ++i) sizes[new_dims[i]] = actual[old_dims[i]];
  }
  return sizes;
}

}  // namespace

Tensor ZerosLike(const ElementType& type, Index dims) {
  return Broadcast(Zeroed(type, {}), std::move(dims));
}

Index ClampedStarts(std::span<const Tensor> starts, const Tensor& array, const Index& sizes) {
  Index clamped;
  for (const Tensor& start : starts) std::ranges::copy(IntegersOf(start), back_inserter(clamped));
  ThrowUnless(clamped.size() == sizes.size(), "there is no start for each dimension");
  for (int dim = 0; dim < array.rank(); ++dim)
    clamped[dim] = std::clamp<int64_t>(clamped[dim], 0, array.dims[dim] - sizes[dim]);
  return clamped;
}

Tensor Iota(const ElementType& type, const Index& dims, int64_t dim) {
  const bool is_short = type.bits < Types().s64.bits && dims[dim] <= INT32_MAX;
  const Tensor numbers = Uninitialized(is_short ? Types().s32 : Types().s64, {dims[dim]});
  const auto fill = [count = numbers.count()]<class T>(T* out) {
    Vectorized([=]() XLATOOL_INLINE {
#pragma omp simd
      for (T i = 0; i < static_cast<T>(count); ++i) out[i] = i;
    });
  };
  if (is_short) {
    fill(numbers.As<int32_t>());
  } else {
    fill(numbers.As<int64_t>());
  }
  return Broadcast(Converted(numbers, type), dims, {dim});
}

Tensor Concatenated(std::span<const Tensor> pieces, int64_t dim) {
  const ElementType* type = pieces[0].type;
  Index dims = pieces[0].dims;
  int64_t length = 0;
  for (const Tensor& piece : pieces) {
    ThrowUnless(piece.dims.size() == dims.size(), "the ranks of two arrays differ");
    type = &TypeForBoth(*type, *piece.type);
    length += Picked(piece.dims, {dim})[0];
    std::ranges::transform(dims, piece.dims, dims.begin(), std::ranges::min);
  }
  dims[dim] = length;
  Tensor joined = Uninitialized(*type, dims);
  int64_t start = 0;
  for (const Tensor& piece : pieces) {
    const Tensor place = Narrowed(joined, dim, start, piece.dims[dim]);
    CopyInto(Converted(Resized(piece, place.dims), *type), place);
    start += piece.dims[dim];
  }
  return joined;
}

Tensor Padded(const Tensor& array, const Tensor& filler, const std::vector<PadDim>& padding) {
  const ElementType& type = TypeForBoth(*array.type, *filler.type);
  Index dims;
  for (int dim = 0; dim < array.rank(); ++dim) {
    const auto [low, high, interior] = padding[dim];
    const int64_t gaps = std::max<int64_t>(array.dims[dim] - 1, 0);
    dims.push_back(std::max<int64_t>(array.dims[dim] + gaps * interior + low + high, 0));
  }
  Tensor padded = Copied(Broadcast(Converted(filler, type), dims));
  // Negative edges cut off elements, after the interior padding has spread them.
  Tensor kept = Converted(array, type), place = padded;
  for (int dim = 0; dim < array.rank(); ++dim) {
    const int64_t low = padding[dim].low, step = padding[dim].interior + 1;
    const int64_t first = low < 0 ? CeilDiv(-low, step) : 0;
    const int64_t end = std::min(array.dims[dim], CeilDiv(dims[dim] - low, step));
    if (end <= first) return padded;
    kept = Narrowed(kept, dim, first, end - first);
    place = Narrowed(place, dim, low + first * step, end - first, step);
  }
  CopyInto(kept, place);
  return padded;
}

Kernel MakeBroadcast(const Setup& setup) {
  return KernelFrom(
      [bounds = setup.result().dims, places = setup.attributes().dimensions()](Operands in) {
        Index dims = bounds;
        for (size_t i = 0; i < places.size(); ++i) dims[places[i]] = in[0].dims[i];
        return Broadcast(in[0], std::move(dims), places);
      });
}

Kernel MakeConcatenate(const Setup& setup) {
  return KernelFrom([dim = setup.only_dimension()](Operands in) { return Concatenated(in, dim); });
}

Kernel MakeDynamicReshape(const Setup& /*setup*/) {
  return KernelFrom([](Operands in) {
    Index sizes;
    for (const Tensor& size : in.subspan(1)) sizes.push_back(IntegersOf(Reshaped(size, {}))[0]);
    ThrowUnless(std::ranges::all_of(sizes, [](int64_t size) { return size >= 0; }),
                "a size is negative");
    return Reshaped(in[0], sizes);
  });
}

Kernel MakeDynamicSlice(const Setup& setup) {
  return KernelFrom([bounds = setup.attributes().slice_sizes()](Operands in) {
    return CopiedSlice(SliceAtStarts(in, bounds), in[0]);
  });
}

Kernel MakeDynamicView(const Setup& setup) {
  return KernelFrom([bounds = setup.attributes().slice_sizes()](Operands in) {
    const Tensor slice = SliceAtStarts(in, bounds);
    return slice.is_dense() ? slice : CopiedSlice(slice, in[0]);
  });
}

Kernel MakeDynamicUpdateSlice(const Setup& /*setup*/) {
  return KernelFrom([](Operands in) {
    Tensor array = Writable(std::move(in[0]));
    Tensor update = Converted(std::move(in[1]), *array.type);
    std::ranges::transform(update.dims, array.dims, update.dims.begin(), std::ranges::min);
    CopyInto(update, Box(array, ClampedStarts(in.subspan(2), array, update.dims), update.dims));
    return array;
  });
}

Kernel MakeGetDimensionSize(const Setup& setup) {
  return KernelFrom([dim = setup.only_dimension()](Operands in) {
    return Scalar(Types().s32, static_cast<double>(in[0].dims[dim]));
  });
}

Kernel MakeIota(const Setup& setup) {
  return KernelFrom([&shape = setup.result(), dim = setup.only_dimension()](Operands) {
    return Iota(*shape.type, shape.dims, dim);
  });
}

Kernel MakePad(const Setup& setup) {
  return KernelFrom([padding = setup.attributes().padding()](Operands in) {
    return Padded(in[0], in[1], padding);
  });
}

Kernel MakeReshape(const Setup& setup) {
  return KernelFrom([&from = setup.site.operand_shape(0), &to = setup.result()](Operands in) {
    return Reshaped(in[0], SizesAfterReshape(from, to, in[0].dims));
  });
}

Kernel MakeReverse(const Setup& setup) {
  return KernelFrom(
      [dims = setup.attributes().dimensions()](Operands in) { return Reversed(in[0], dims); });
}

// The elements that a larger size uncovers are undefined in XLA.
Kernel MakeSetDimensionSize(const Setup& setup) {
  const int64_t dim = setup.only_dimension();
  return KernelFrom([dim, bound = setup.result().dims[dim]](Operands in) {
    Index sizes = in[0].dims;
    sizes[dim] = IntegersOf(in[1])[0];
    if (sizes[dim] < 0 || sizes[dim] > bound)
      Throw(Error("the size ", sizes[dim], " is not within its bound, ", bound));
    return Resized(in[0], sizes);
  });
}

Kernel MakeSlice(const Setup& setup) {
  return KernelFrom([ranges = setup.attributes().slice()](Operands in) {
    Tensor slice = Unmarked(in[0]);
    for (int dim = 0; dim < slice.rank(); ++dim) {
      const auto [start, limit, stride] = ranges[dim];
      const int64_t length = std::max<int64_t>(std::min(limit, slice.dims[dim]) - start, 0);
      slice = Narrowed(slice, dim, start, CeilDiv(length, stride), stride);
    }
    return CopiedSlice(slice, in[0]);
  });
}

Kernel MakeTranspose(const Setup& setup) {
  return KernelFrom(
      [order = setup.attributes().dimensions()](Operands in) { return Transposed(in[0], order); });
}

}  // namespace xlatool::eval
