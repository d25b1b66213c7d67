#include "eval/kernels/indexing.h"

#include <algorithm>
#include <numeric>

#include "core/simd.h"
#include "eval/kernels/movement.h"
#include "eval/lanes/map.h"
#include "eval/lanes/runner.h"
#include "eval/tensor/literals.h"
#include "eval/tensor/tasks.h"
#include "eval/tensor/views.h"

namespace xlatool::eval {
namespace {

enum class Outside : uint8_t { kClamp, kSkip };

// The offset of a slice that is skipped.
constexpr int64_t kSkipped = INT64_MIN;
// A slice with at most this many elements is handled element by element.
constexpr int64_t kSmallSlice = 8;

// Returns dense s32 or s64 indices. An unsigned one that is too large for that is outside anyway.
Tensor SignedIndices(const Tensor& indices) {
  ThrowUnless(indices.type->is_integer(), "an index or a size is no integer");
  if (indices.type == &Types().s32 || indices.type == &Types().s64) return Dense(indices);
  if (indices.type != &Types().u64) return Dense(Converted(indices, Types().s64));
  const Tensor limit = Scalar(Types().u64, 0x1p62);
  return Dense(Retyped(Apply(Op::kMinimum, {indices, limit}), Types().s64));
}

// The slices of an array that a tensor of indices names.
class Slices {
 public:
  Slices(const IndexingDims& dims, Tensor indices, const Tensor& array, Index sizes)
      : dims_(dims), array_dims_(array.dims), strides_(array.strides), sizes_(std::move(sizes)) {
    if (dims.index_vector_dim == indices.rank())
      indices = Reshaped(indices, Chained({indices.dims, {1}}));
    const Index batch_dims = OtherDims(indices.rank(), {dims.index_vector_dim});
    batch_ = Picked(indices.dims, batch_dims);
    starts_ = SignedIndices(Transposed(indices, Chained({batch_dims, {dims.index_vector_dim}})));
    ThrowUnless(std::cmp_equal(starts_.count(), count() * dims.index_map.size()),
                "an index has too few numbers");
    const Index batch_strides = RowMajorStrides(batch_);
    for (size_t i = 0; i < dims.indices_batching.size(); ++i) {
      const auto place = std::ranges::find(batch_dims, dims.indices_batching[i]);
      ThrowUnless(place != batch_dims.end(), "a batching dimension holds the indices' numbers");
      ThrowUnless(std::ranges::count(dims.index_map, dims.operand_batching[i]) == 0,
                  "a batching dimension is also indexed");
      batching_.push_back({dims.operand_batching[i], batch_strides[place - batch_dims.begin()],
                           indices.dims[*place]});
    }
  }

  const Index& batch() const { return batch_; }
  int64_t count() const { return Product(batch_); }

  // Calls `use(first, offsets)` for blocks of the slices in [begin, begin + size). The offsets are
  // in elements. With kSkip, a slice that is even partly outside has the offset kSkipped.
  template <class Use>
  void ForEachBlock(int64_t begin, int64_t size, Outside outside, Use use) const {
    int64_t offsets[kBlockLanes];
    for (int64_t first = begin; first < begin + size; first += kBlockLanes) {
      const std::span<int64_t> block(offsets, std::min(kBlockLanes, begin + size - first));
      std::ranges::fill(block, 0);
      for (const Batching& along : batching_) AddBatching(along, first, outside, block);
      for (size_t i = 0; i < dims_.index_map.size(); ++i) {
        const int64_t step = std::ssize(dims_.index_map), at = first * step + i;
        if (starts_.type == &Types().s32) {
          MoveAlong(dims_.index_map[i], starts_.As<int32_t>() + at, step, outside, block);
        } else {
          MoveAlong(dims_.index_map[i], starts_.As<int64_t>() + at, step, outside, block);
        }
      }
      use(first, block);
    }
  }

 private:
  // A dimension of the array along which a slice's start follows from its place in the batch.
  struct Batching {
    int64_t dim, period, size;
  };

  template <class T>
  void MoveAlong(int64_t dim, const T* starts, int64_t step, Outside outside,
                 std::span<int64_t> offsets) const {
    VectorizedWidely([=, last = array_dims_[dim] - sizes_[dim], stride = strides_[dim],
                      out = offsets.data(), count = std::ssize(offsets)]() XLATOOL_INLINE {
#pragma omp simd
      for (int64_t i = 0; i < count; ++i) {
        const int64_t start = starts[i * step], raised = start < 0 ? 0 : start;
        const int64_t clamped = raised > last ? last : raised;
        const bool is_skipped =
            (out[i] == kSkipped) | ((outside == Outside::kSkip) & (clamped != start));
        out[i] = is_skipped ? kSkipped : out[i] + clamped * stride;
      }
    });
  }

  void AddBatching(const Batching& along, int64_t first, Outside outside,
                   std::span<int64_t> offsets) const {
    int64_t starts[kBlockLanes];
    int64_t start = first / along.period % along.size, left = along.period - first % along.period;
    for (size_t i = 0; i < offsets.size(); ++i) {
      starts[i] = start;
      if (--left > 0) continue;
      left = along.period;
      start = start + 1 < along.size ? start + 1 : 0;
    }
    MoveAlong(along.dim, starts, 1, outside, offsets);
  }

  const IndexingDims& dims_;
  Index array_dims_, strides_, sizes_, batch_;
  Tensor starts_;
  std::vector<Batching> batching_;
};

// Returns the dimensions of the array that a slice keeps.
Index WindowDimsOf(const IndexingDims& dims, int rank) {
  return OtherDims(rank, Chained({dims.collapsed, dims.operand_batching}));
}

// Returns the dimensions of the array of all slices: first the batch, then those within a slice.
Index BatchThenWindow(const IndexingDims& dims, int64_t rank) {
  return Chained({OtherDims(rank, dims.window), dims.window});
}

// Returns the offsets of all elements of the slices. `within` has those of one slice.
std::span<const int64_t> OffsetsOfElements(std::span<const int64_t> slices, const Index& within,
                                           Index& room) {
  if (within.size() == 1) return slices;
  room.resize(slices.size() * within.size());
  for (auto out = room.begin(); const int64_t slice : slices) {
    for (const int64_t offset : within) *out++ = slice == kSkipped ? kSkipped : slice + offset;
  }
  return room;
}

Tensor Gather(const Tensor& array, const Tensor& indices, const IndexingDims& dims, Index sizes) {
  std::ranges::transform(sizes, array.dims, sizes.begin(), std::ranges::min);
  const Slices slices(dims, indices, array, sizes);
  const Index window = Picked(sizes, WindowDimsOf(dims, array.rank()));
  const Index shape = Chained({slices.batch(), window});
  const Tensor first_slice = Box(array, Index(array.rank()), sizes);
  const int64_t elements = first_slice.count(), bytes = first_slice.bytes();
  const Tensor result = (elements > 0 ? Uninitialized : Zeroed)(*array.type, shape);
  const Index within = elements <= kSmallSlice && !runs_plainly ? OffsetsOf(first_slice) : Index();
  ForEachRange(slices.count(), ItemsPerTask(elements), [&](int64_t begin, int64_t size) {
    Walker reader(first_slice);
    Index room;
    slices.ForEachBlock(
        begin, size, Outside::kClamp, [&](int64_t first, std::span<int64_t> offsets) {
          char* out = result.data.get() + first * bytes;
          if (!within.empty())
            return ReadElements(array, OffsetsOfElements(offsets, within, room), out);
          for (const int64_t offset : offsets) {
            reader.MoveTo(offset);
            reader.Read(0, elements, std::exchange(out, out + bytes));
          }
        });
  });
  return Placed(result, BatchThenWindow(dims, result.rank()));
}

// Scatters small slices of a wide type without a LaneProgram, and returns true, if `combine` adds
// or overwrites.
bool ScatterElements(const LaneProgram& combine, const Slices& slices, const Tensor& first_slice,
                     const Tensor& updates) {
  const bool adds = combine.AsCommutativeOperation() == Op::kAdd;
  if (first_slice.count() > kSmallSlice || IsNarrow(*updates.type) || runs_plainly ||
      !(adds || combine.IsOverwrite()))
    return false;
  const Index within = OffsetsOf(first_slice);
  const Tensor dense = Dense(updates);
  Index room;
  WithLaneType(LaneOf(*updates.type), [&]<class Number>(Number) {
    using T = Wrapping<Number>;
    const T* update = dense.As<T>();
    T* const array = first_slice.As<T>();
    slices.ForEachBlock(0, slices.count(), Outside::kSkip,
                        [&](int64_t, std::span<int64_t> offsets) {
                          for (const int64_t offset : OffsetsOfElements(offsets, within, room)) {
                            if (offset != kSkipped)
                              array[offset] = adds ? array[offset] + *update : *update;
                            ++update;
                          }
                        });
  });
  return true;
}

// Slices may overlap, so they are combined one after another.
void Scatter(const LaneProgram& combine, Operands arrays, const Tensor& indices, Operands updates,
             const IndexingDims& dims) {
  const int rank = arrays[0].rank();
  const Index sizes = ScatteredSizes(dims, arrays[0].dims, updates[0].dims);
  if (arrays[0].count() == 0) return;
  const Slices slices(dims, indices, arrays[0], sizes);
  const int64_t elements = Product(sizes);

  std::vector<Walker> targets, sources;
  for (const Tensor& array : arrays) {
    ThrowUnless(array.dims == arrays[0].dims, "the sizes of two arrays differ");
    targets.emplace_back(Box(array, Index(rank), sizes));
  }
  for (Tensor& update : updates) {
    update = Resized(Transposed(update, BatchThenWindow(dims, update.rank())),
                     Chained({slices.batch(), Picked(sizes, WindowDimsOf(dims, rank))}));
    sources.emplace_back(update);
  }
  if (arrays.size() == 1 && arrays[0].type == updates[0].type &&
      ScatterElements(combine, slices, Box(arrays[0], Index(rank), sizes), updates[0]))
    return;
  LaneRunner runner(combine, std::min(elements, kBlockLanes));
  const auto combine_slice = [&](int64_t slice, int64_t offset) {
    for (int64_t first = 0; first < elements; first += kBlockLanes) {
      const int64_t count = std::min(kBlockLanes, elements - first);
      for (size_t i = 0; i < targets.size(); ++i) {
        targets[i].MoveTo(offset);
        runner.Load(i, targets[i], first, count);
        runner.Load(targets.size() + i, sources[i], slice * elements + first, count);
      }
      runner.Run(count);
      for (size_t i = 0; i < targets.size(); ++i) runner.Store(i, targets[i], first, count);
    }
  };
  slices.ForEachBlock(0, slices.count(), Outside::kSkip,
                      [&](int64_t first, std::span<int64_t> offsets) {
                        for (int64_t i = 0; i < std::ssize(offsets); ++i) {
                          if (offsets[i] != kSkipped) combine_slice(first + i, offsets[i]);
                        }
                      });
}

}  // namespace

Index ScatteredSizes(const IndexingDims& dims, const Index& array, const Index& updates) {
  const Index window_dims = WindowDimsOf(dims, static_cast<int>(array.size()));
  Index sizes(array.size(), 1);
  for (size_t i = 0; i < window_dims.size(); ++i)
    sizes[window_dims[i]] = std::min(updates[dims.window[i]], array[window_dims[i]]);
  return sizes;
}

std::optional<Index> FewUpdatedElements(const Instruction& instruction,
                                        std::span<const Tensor> operands) {
  constexpr int64_t kFew = 16, kLeastElements = 1 << 12;
  const bool scatters = instruction.op() == Op::kScatter && operands.size() == 3;
  if ((!scatters && instruction.op() != Op::kDynamicUpdateSlice) || runs_plainly)
    return std::nullopt;
  const Index& dims = operands[0].dims;
  const Tensor& update = operands[scatters ? 2 : 1];
  if (Product(dims) < std::max(kLeastElements, kFew * update.count())) return std::nullopt;
  const Tensor array{operands[0].type, dims, RowMajorStrides(dims)};
  Tensor slice = array;
  Index positions, room;
  if (scatters) {
    const IndexingDims indexing = instruction.attributes.scatter();
    slice.dims = ScatteredSizes(indexing, dims, update.dims);
    const Slices slices(indexing, operands[1], array, slice.dims);
    const Index within = OffsetsOf(slice);
    slices.ForEachBlock(0, slices.count(), Outside::kSkip,
                        [&](int64_t, std::span<int64_t> offsets) {
                          std::ranges::remove_copy(OffsetsOfElements(offsets, within, room),
                                                   back_inserter(positions), kSkipped);
                        });
    std::ranges::sort(positions);
    positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
    return positions;
  }
  std::ranges::transform(update.dims, dims, slice.dims.begin(), std::ranges::min);
  const Index starts = ClampedStarts(operands.subspan(2), array, slice.dims);
  const int64_t first =
      std::inner_product(starts.begin(), starts.end(), array.strides.begin(), int64_t{0});
  for (const int64_t offset : OffsetsOf(slice)) positions.push_back(first + offset);
  return positions;
}

Kernel MakeGather(const Setup& setup) {
  return KernelFrom([dims = setup.attributes().gather(), sizes = setup.attributes().slice_sizes()](
                        Operands in) { return Gather(in[0], in[1], dims, sizes); });
}

// The operands are the arrays, the indices, and an update for each array.
Kernel MakeScatter(const Setup& setup) {
  return [dims = setup.attributes().scatter(), combine = setup.function(0)](Call& call) {
    const size_t count = call.results.size();
    const Operands arrays = call.operands.first(count), updates = call.operands.last(count);
    ConvertToInputs(*combine, 0, arrays);
    ConvertToInputs(*combine, count, updates);
    for (size_t i = 0; i < count; ++i) call.results[i] = Writable(std::move(arrays[i]));
    Scatter(*combine, call.results, call.operands[count], updates, dims);
  };
}

}  // namespace xlatool::eval
