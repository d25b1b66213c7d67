#include "eval/kernels/staged_products.h"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "eval/eigen/zero_margins.h"
#include "eval/kernels/tiles.h"
#include "eval/lanes/narrow.h"
#include "eval/tensor/tasks.h"

namespace xlatool::eval {
namespace {

// A tile's lines are too short for the CPU to fetch them ahead by itself.
constexpr int64_t kLinesAhead = 4;

void Prefetch(const char* line, int64_t bytes) {
  for (int64_t at = 0; at < bytes; at += kCacheLine) __builtin_prefetch(line + at);
}

// Staged lines lie this much further apart, so that they do not share a few sets of the cache.
constexpr int64_t kPadding = kCacheLine / sizeof(float);

// Copies a tile into `room` as floats, and returns that copy.
Factor<float> StagedFactorAt(const Tensor& matrices, const Tile& tile, float* room) {
  const bool has_rows = matrices.strides.back() == 1;
  const int64_t lines = has_rows ? tile.rows : tile.columns;
  const int64_t length = has_rows ? tile.columns : tile.rows, pitch = length + kPadding;
  const int bytes = matrices.type->bytes();
  const int64_t stride = matrices.strides[matrices.rank() - (has_rows ? 2 : 1)] * bytes;
  const char* const first = CornerOf(matrices, tile);
  for (int64_t line = 0; line < lines; ++line) {
    if (line + kLinesAhead < lines) Prefetch(first + (line + kLinesAhead) * stride, length * bytes);
    if (IsNarrow(*matrices.type)) {
      Widen(*matrices.type, first + line * stride, length, room + line * pitch);
    } else {
      std::memcpy(room + line * pitch, first + line * stride, length * bytes);
    }
  }
  return {room, has_rows ? pitch : 1, has_rows ? 1 : pitch};
}

// Writes a tile of sums to its place, and rounds them if that has a narrow type.
void StoreSums(float* sums, const Tensor& matrices, const Tile& tile) {
  const ElementType& type = *matrices.type;
  const int64_t stride = matrices.strides[matrices.rank() - 2] * type.bytes();
  char* line = CornerOf(matrices, tile);
  for (int64_t row = 0; row < tile.rows; ++row, line += stride, sums += tile.columns) {
    if (row + kLinesAhead < tile.rows)
      Prefetch(line + kLinesAhead * stride, tile.columns * type.bytes());
    if (IsNarrow(type)) {
      RoundAndPack(type, sums, tile.columns, line);
    } else {
      std::memcpy(line, sums, tile.columns * sizeof(float));
    }
  }
}

// Borrows the scratch memory that was returned last, which is likely to be in the cache still.
class Scratch {
 public:
  explicit Scratch(int64_t count) {
    if (const std::lock_guard lock(mutex_); !idle_.empty()) {
      floats_ = std::move(idle_.back());
      idle_.pop_back();
    }
    if (!floats_.data || floats_.count() < count) floats_ = Uninitialized(Types().f32, {count});
  }
  Scratch(const Scratch&) = delete;
  ~Scratch() {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(floats_));
  }

  float* data() const { return floats_.As<float>(); }

 private:
  static inline std::mutex mutex_;
  static inline Tensors idle_;
  Tensor floats_;
};

// Eigen passes over the sums several times, which is slow in a result that does not fit in the
// cache.
bool NeedsOwnSums(const Tensor& result) {
  constexpr int64_t kCachedElements = 1 << 18;
  return IsNarrow(*result.type) ||
         result.dims[result.rank() - 2] * result.dims.back() > kCachedElements;
}

// Returns how much of the depth to multiply at a time. An attention head's result is thin, and
// thinner layers follow the triangle of its zeros more closely.
int64_t LayersAtATime(const Tensor& result, int64_t depth) {
  constexpr int64_t kThin = 128, kMostOfThin = 128, kMost = 384;
  const bool is_thin = std::min(result.dims[result.rank() - 2], result.dims.back()) <= kThin;
  return CeilDiv(depth, CeilDiv(depth, is_thin ? kMostOfThin : kMost));
}

}  // namespace

bool IsStaged(const ElementType& sum_type, int64_t rows, int64_t columns, int64_t depth) {
  constexpr int64_t kLeastProducts = 1 << 20, kThinnest = 32;
  return &sum_type == &Types().f32 && !runs_plainly &&
         std::min({rows, columns, depth}) >= kThinnest &&
         Product(Index{rows, columns, depth}) >= kLeastProducts;
}

void MultiplyStaged(const Tensor& left, const Tensor& right, const Tensor& result) {
  const int64_t depth = left.dims.back(), most_layers = LayersAtATime(result, depth);
  // Eigen packs a left factor that is stored by columns a few numbers from each line at a time,
  // which is slow unless those lines are in the cache.
  const bool stages_left = IsNarrow(*left.type) || left.strides.back() != 1;
  const bool stages_right = IsNarrow(*right.type), stages_sums = NeedsOwnSums(result);
  ForEachTile(result, depth, [&](const Tile& tile) {
    const int64_t left_size = (tile.rows + kPadding) * (most_layers + kPadding);
    const int64_t right_size = (most_layers + kPadding) * (tile.columns + kPadding);
    const int64_t sums_size = stages_sums ? tile.rows * tile.columns : 0;
    const Scratch scratch(left_size + right_size + sums_size);
    float *const left_room = scratch.data(), *const right_room = left_room + left_size;
    float* const own_sums = right_room + right_size;
    const Factor<float> sums =
        stages_sums ? Factor<float>{own_sums, tile.columns, 1} : FactorAt<float>(result, tile);
    for (int64_t first = 0; first < depth; first += most_layers) {
      const int64_t layers = std::min(most_layers, depth - first);
      const Tile of_left{tile.number, tile.row, first, tile.rows, layers};
      const Tile of_right{tile.number, first, tile.column, layers, tile.columns};
      MultiplyWithinZeroMargins({.rows = tile.rows,
                                 .columns = tile.columns,
                                 .depth = layers,
                                 .left = stages_left ? StagedFactorAt(left, of_left, left_room)
                                                     : FactorAt<float>(left, of_left),
                                 .right = stages_right ? StagedFactorAt(right, of_right, right_room)
                                                       : FactorAt<float>(right, of_right),
                                 .result = const_cast<float*>(sums.data),
                                 .result_stride = sums.row_stride,
                                 .adds = first > 0});
    }
    if (stages_sums) StoreSums(own_sums, result, tile);
  });
}

}  // namespace xlatool::eval
