#include "eval/tensor/copy.h"

#include <algorithm>
#include <cstring>
#include <functional>

#include "core/failure.h"
#include "core/invariant.h"
#include "core/number_text.h"
#include "core/simd.h"
#include "eval/tensor/tasks.h"
#include "eval/tensor/views.h"

namespace xlatool::eval {
namespace {

// The strides are in elements.
template <class Word>
void CopyWords(const char* from, int64_t from_stride, char* to, int64_t to_stride, int64_t count) {
  constexpr int64_t kSize = sizeof(Word);
  if (from_stride == 1 && to_stride == 1 && count > 1) {
    std::memcpy(to, from, count * kSize);
  } else if (from_stride == 0 && to_stride == 1) {
    Vectorized([=, word = Load<Word>(from)]() XLATOOL_INLINE {
#pragma omp simd
      for (int64_t i = 0; i < count; ++i) Store(to + i * kSize, word);
    });
  } else if (to_stride == 1 && count > 1) {
    Vectorized([=]() XLATOOL_INLINE {
#pragma omp simd
      for (int64_t i = 0; i < count; ++i)
        Store(to + i * kSize, Load<Word>(from + i * from_stride * kSize));
    });
  } else {
    for (int64_t i = 0; i < count; ++i)
      Store(to + i * to_stride * kSize, Load<Word>(from + i * from_stride * kSize));
  }
}

// A transpose goes tile by tile, so that all of each cache line is used while it is there.
constexpr int64_t kTile = 32;

// Transposes a square whose rows are vectors of 16 bytes, by interleaving its halves repeatedly.
template <class Word, size_t... kLane>
XLATOOL_INLINE inline void TransposeSquare(const char* from, int64_t from_stride, Word* to,
                                           std::index_sequence<kLane...> /*lanes*/) {
  constexpr size_t kSide = sizeof...(kLane);
  using Row [[gnu::vector_size(kSide * sizeof(Word))]] = Word;
  Row rows[kSide], mixed[kSide];
  (LoadVector(from + static_cast<int64_t>(kLane * sizeof(Word)) * from_stride, rows[kLane]), ...);
#pragma GCC unroll 4
  for (size_t round = 1; round < kSide; round *= 2) {
#pragma GCC unroll 8
    for (size_t i = 0; i < kSide / 2; ++i) {
      const Row &a = rows[i], &b = rows[i + kSide / 2];
      mixed[2 * i] = __builtin_shufflevector(a, b, kLane / 2 + kLane % 2 * kSide...);
      mixed[2 * i + 1] = __builtin_shufflevector(a, b, (kSide + kLane) / 2 + kLane % 2 * kSide...);
    }
    ((rows[kLane] = mixed[kLane]), ...);
  }
  (std::memcpy(to + kLane * kTile, &rows[kLane], sizeof(Row)), ...);
}

// The rows of both are contiguous. The tile passes through a buffer, since rows that lie a power of
// two apart would push each other out of the cache.
template <class Word>
void TransposeTile(const char* from, int64_t from_stride, char* to, int64_t to_stride) {
  constexpr int64_t kSize = sizeof(Word), kSide = sizeof(__uint128_t) / kSize;
  Word tile[kTile][kTile];
  for (int64_t row = 0; row < kTile; row += kSide) {
    for (int64_t column = 0; column < kTile; column += kSide) {
      const char* const square = from + (row * from_stride + column) * kSize;
      if constexpr (kSide == 1) {
        tile[column][row] = Load<Word>(square);
      } else {
        TransposeSquare(square, from_stride, &tile[column][row], std::make_index_sequence<kSide>());
      }
    }
  }
  for (int64_t row = 0; row < kTile; ++row)
    std::memcpy(to + row * to_stride * kSize, tile[row], sizeof tile[row]);
}

// Calls `use` with an unsigned integer of that size.
template <class Use>
auto WithWordOfSize(int bytes, Use use) {
  switch (bytes) {
    case 1: return use(uint8_t());
    case 2: return use(uint16_t());
    case 4: return use(uint32_t());
    case 8: return use(uint64_t());
    default: return use(__uint128_t());
  }
}

auto RowCopier(int bytes) {
  return WithWordOfSize(bytes, []<class Word>(Word) { return &CopyWords<Word>; });
}

struct CopyAxis {
  int64_t size, from, to;
};

// Returns at least two axes, the most minor first. Contiguous dimensions are merged.
std::vector<CopyAxis> CopyAxes(const Tensor& source, const Tensor& target) {
  std::vector<CopyAxis> axes;
  for (int dim = source.rank() - 1; dim >= 0; --dim) {
    const CopyAxis axis{source.dims[dim], source.strides[dim], target.strides[dim]};
    if (axis.size == 1) continue;
    if (!axes.empty() && axis.from == axes.back().from * axes.back().size &&
        axis.to == axes.back().to * axes.back().size) {
      axes.back().size *= axis.size;
    } else {
      axes.push_back(axis);
    }
  }
  if (axes.size() < 2) axes.resize(2, {1, 0, 0});
  return axes;
}

}  // namespace

void CopyInto(const Tensor& source, const Tensor& target) {
  ThrowUnless(source.type == target.type && source.dims == target.dims,
              "the types or sizes of two arrays differ");
  if (source.count() == 0) return;
  std::vector<CopyAxis> axes = CopyAxes(source, target);
  const auto across = std::find_if(axes.begin() + 1, axes.end(),
                                   [](const CopyAxis& axis) { return axis.from == 1; });
  const bool transposes = std::abs(axes[0].from) > 1 && across != axes.end();
  if (transposes) std::iter_swap(axes.begin() + 1, across);
  const CopyAxis columns = axes[0], rows = axes[1];
  const int64_t width = transposes ? kTile : columns.size;
  const int64_t height = std::min(rows.size, transposes ? kTile : ItemsPerTask(width));
  const int64_t bands = CeilDiv(rows.size, height);
  const int64_t planes = source.count() / (rows.size * columns.size);
  const int bytes = source.type->bytes();
  const auto copy_row = RowCopier(bytes);
  const auto transpose_tile =
      WithWordOfSize(bytes, []<class Word>(Word) { return &TransposeTile<Word>; });

  const auto copy_band = [&](int64_t number) {
    const int64_t top = number % bands * height, bottom = std::min(top + height, rows.size);
    int64_t from = 0, to = 0, plane = number / bands;
    for (size_t i = 2; i < axes.size(); plane /= axes[i++].size) {
      from += plane % axes[i].size * axes[i].from;
      to += plane % axes[i].size * axes[i].to;
    }
    for (int64_t left = 0; left < columns.size; left += width) {
      const char* const in =
          source.data.get() + (from + top * rows.from + left * columns.from) * bytes;
      char* const out = target.data.get() + (to + top * rows.to + left * columns.to) * bytes;
      const int64_t length = std::min(width, columns.size - left);
      if (transposes && columns.to == 1 && length == kTile && bottom - top == kTile) {
        // Each line of the next tile lies on another page, where the CPU does not look ahead.
        for (int64_t line = kTile; line < std::min(2 * kTile, columns.size - left); ++line)
          __builtin_prefetch(in + line * columns.from * bytes);
        transpose_tile(in, columns.from, out, rows.to);
        continue;
      }
      for (int64_t row = 0; row < bottom - top; ++row)
        copy_row(in + row * rows.from * bytes, columns.from, out + row * rows.to * bytes,
                 columns.to, length);
    }
  };
  ForEachRange(planes * bands, ItemsPerTask(height * columns.size),
               [&](int64_t first, int64_t count) {
                 for (int64_t number = first; number < first + count; ++number) copy_band(number);
               });
}

Tensor Copied(const Tensor& tensor) {
  // A scan starts with zeros for all that it stacks, and fresh pages have those already.
  if (tensor.count() > kTaskElements && tensor.is_uniform() &&
      std::all_of(tensor.data.get(), tensor.data.get() + tensor.type->bytes(), std::logical_not()))
    return Zeroed(*tensor.type, tensor.dims);
  Tensor copy = Uninitialized(*tensor.type, tensor.dims);
  CopyInto(tensor, copy);
  return copy;
}

Tensor Dense(const Tensor& tensor) {
  if (!tensor.is_dense()) return Copied(tensor);
  return {tensor.type, tensor.dims, RowMajorStrides(tensor.dims), tensor.data};
}

Tensor Writable(Tensor tensor) { return tensor.is_writable() ? Dense(tensor) : Copied(tensor); }

Tensor Resized(const Tensor& tensor, const Index& dims) {
  Tensor common[] = {Unmarked(tensor), {.dims = dims}};
  TrimToCommonSizes(common);
  if (common[0].dims == dims) return common[0];
  Tensor resized = Zeroed(*tensor.type, dims);
  CopyInto(common[0], Box(resized, Index(dims.size()), common[0].dims));
  return resized;
}

void ReadElements(const Tensor& view, std::span<const int64_t> offsets, void* out) {
  WithWordOfSize(view.type->bytes(), [&, from = view.data.get()]<class Word>(Word) {
    constexpr int64_t kSize = sizeof(Word);
    for (char* to = static_cast<char*>(out); const int64_t offset : offsets)
      Store(std::exchange(to, to + kSize), Load<Word>(from + offset * kSize));
  });
}

void WriteElements(const Tensor& view, std::span<const int64_t> offsets, const void* in) {
  WithWordOfSize(view.type->bytes(), [&, to = view.data.get()]<class Word>(Word) {
    constexpr int64_t kSize = sizeof(Word);
    for (const char* from = static_cast<const char*>(in); const int64_t offset : offsets)
      Store(to + offset * kSize, Load<Word>(std::exchange(from, from + kSize)));
  });
}

Tensor ElementsAt(const Tensor& view, std::span<const int64_t> offsets) {
  Tensor elements = Uninitialized(*view.type, {std::ssize(offsets)});
  ReadElements(view, offsets, elements.data.get());
  return elements;
}

Index OffsetsOf(const Tensor& view) {
  if (view.count() == 0) return {};
  Index offsets = {0};
  for (int dim = view.rank() - 1; dim >= 0; --dim) {
    const size_t inner = offsets.size();
    offsets.resize(inner * view.dims[dim]);
    for (size_t i = inner; i < offsets.size(); ++i)
      offsets[i] = offsets[i - inner] + view.strides[dim];
  }
  return offsets;
}

Walker::Walker(const Tensor& view)
    : origin_(view.data.get()), data_(origin_), bytes_(view.type->bytes()) {
  for (int dim = view.rank() - 1; dim >= 0; --dim) {
    const Run run{view.dims[dim], view.strides[dim]};
    Run& last = outer_.empty() ? inner_ : outer_.back();
    if (run.size == 1) continue;
    if (last.size == 1) {
      last = run;
    } else if (run.stride == last.stride * last.size) {
      last.size *= run.size;
    } else {
      outer_.push_back(run);
    }
  }
  is_dense_ = outer_.empty() && inner_.stride == 1;
}

template <class Use>
void Walker::ForEachRow(int64_t first, int64_t count, Use use) const {
  if (count == 0) return;
  if (outer_.empty()) {
    INVARIANT(first + count <= inner_.size);
    return use(data_ + first * inner_.stride * bytes_, 0, count);
  }
  absl::InlinedVector<int64_t, 4> index(outer_.size());
  int64_t column = first % inner_.size, offset = 0, row = first / inner_.size;
  for (size_t i = 0; i < outer_.size() && row > 0; row /= outer_[i++].size) {
    index[i] = row % outer_[i].size;
    offset += index[i] * outer_[i].stride;
  }
  for (int64_t done = 0;; column = 0) {
    const int64_t length = std::min(count - done, inner_.size - column);
    use(data_ + (offset + column * inner_.stride) * bytes_, done, length);
    if ((done += length) == count) return;
    size_t i = 0;
    for (; ++index[i] == outer_[i].size; index[i++] = 0)
      offset -= (outer_[i].size - 1) * outer_[i].stride;
    offset += outer_[i].stride;
  }
}

void Walker::Read(int64_t first, int64_t count, void* out) const {
  const auto copy_row = RowCopier(bytes_);
  ForEachRow(first, count, [&](const char* row, int64_t done, int64_t length) {
    copy_row(row, inner_.stride, static_cast<char*>(out) + done * bytes_, 1, length);
  });
}

void Walker::Write(int64_t first, int64_t count, const void* in) const {
  const auto copy_row = RowCopier(bytes_);
  ForEachRow(first, count, [&](char* row, int64_t done, int64_t length) {
    copy_row(static_cast<const char*>(in) + done * bytes_, 1, row, inner_.stride, length);
  });
}

}  // namespace xlatool::eval
