#include "eval/kernels/matrices.h"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "eval/eigen/products.h"
#include "eval/kernels/movement.h"
#include "eval/kernels/reduce.h"
#include "eval/lanes/map.h"
#include "eval/lanes/narrow.h"
#include "eval/tensor/copy.h"
#include "eval/tensor/literals.h"
#include "eval/tensor/tasks.h"

namespace xlatool::eval {
namespace {

// Returns the offset of an element of the matrix with that number.
int64_t OffsetAt(const Tensor& matrices, int64_t number, int64_t row, int64_t column) {
  const int rank = matrices.rank();
  int64_t offset = row * matrices.strides[rank - 2] + column * matrices.strides[rank - 1];
  for (int dim = rank - 3; dim >= 0; number /= matrices.dims[dim--])
    offset += number % matrices.dims[dim] * matrices.strides[dim];
  return offset;
}

// A part of one of the matrices in a batch.
struct Tile {
  int64_t number, row, column, rows, columns;
};

template <class T>
Factor<T> FactorAt(const Tensor& matrices, const Tile& tile) {
  return {matrices.As<T>() + OffsetAt(matrices, tile.number, tile.row, tile.column),
          matrices.strides[matrices.rank() - 2], matrices.strides.back()};
}

// Cuts the results into tiles, each of which is one thread's work.
void ForEachTile(const Tensor& result, int64_t depth, absl::FunctionRef<void(const Tile&)> use) {
  constexpr int64_t kTileRows = 768, kTileColumns = 768, kTaskProducts = 1 << 21;
  constexpr int64_t kRowUnit = 4, kColumnUnit = 48;  // The block of Eigen's innermost loop.
  const int rank = result.rank();
  const int64_t rows = result.dims[rank - 2], columns = result.dims[rank - 1];
  const int64_t matrices = result.count() / (rows * columns);
  int64_t across = CeilDiv(columns, kTileColumns), down = CeilDiv(rows, kTileRows);
  // The number of large tiles is made even, so that two cores can share them equally. Each tile
  // packs its factors anew, which costs least if it is square.
  if (matrices * across * down % 2 != 0 && rows * columns * depth > kTaskProducts)
    ++(columns / across > rows / down ? across : down);
  const int64_t height = CeilDiv(rows, down * kRowUnit) * kRowUnit;
  const int64_t width = CeilDiv(columns, across * kColumnUnit) * kColumnUnit;
  const auto use_tiles = [&](int64_t first, int64_t count) {
    for (int64_t tile = first; tile < first + count; ++tile) {
      const int64_t row = tile / across % down * height, column = tile % across * width;
      if (row < rows && column < columns)
        use({tile / (down * across), row, column, std::min(height, rows - row),
             std::min(width, columns - column)});
    }
  };
  ForEachRange(matrices * down * across, CeilDiv(kTaskProducts, height * width * depth), use_tiles);
}

template <class T>
void MultiplyTiles(const Tensor& left, const Tensor& right, const Tensor& result,
                   void (*multiply)(const MatrixProduct<T>&)) {
  const int64_t depth = left.dims.back();
  ForEachTile(result, depth, [&](const Tile& tile) {
    const Factor<T> target = FactorAt<T>(result, tile);
    multiply({tile.rows, tile.columns, depth, FactorAt<T>(left, {tile.number, tile.row}),
              FactorAt<T>(right, {tile.number, 0, tile.column}), const_cast<T*>(target.data),
              target.row_stride});
  });
}

// A tile's lines are too short for the CPU to fetch them ahead by itself.
constexpr int64_t kLinesAhead = 4;

void Prefetch(const char* line, int64_t bytes) {
  for (int64_t at = 0; at < bytes; at += kCacheLine) __builtin_prefetch(line + at);
}

// Widened lines lie this much further apart, so that they do not share a few sets of the cache.
constexpr int64_t kPadding = kCacheLine / sizeof(float);

// Returns a tile as floats. One of a narrow type is widened into `room`.
Factor<float> WideFactorAt(const Tensor& matrices, const Tile& tile, float* room) {
  if (!IsNarrow(*matrices.type)) return FactorAt<float>(matrices, tile);
  const bool has_rows = matrices.strides.back() == 1;
  const int64_t lines = has_rows ? tile.rows : tile.columns;
  const int64_t length = has_rows ? tile.columns : tile.rows, pitch = length + kPadding;
  const int bytes = matrices.type->bytes();
  const int64_t stride = matrices.strides[matrices.rank() - (has_rows ? 2 : 1)] * bytes;
  const char* const first =
      matrices.data.get() + OffsetAt(matrices, tile.number, tile.row, tile.column) * bytes;
  for (int64_t line = 0; line < lines; ++line) {
    if (line + kLinesAhead < lines) Prefetch(first + (line + kLinesAhead) * stride, length * bytes);
    Widen(*matrices.type, first + line * stride, length, room + line * pitch);
  }
  return {room, has_rows ? pitch : 1, has_rows ? 1 : pitch};
}

void RoundInto(float* sums, const Tensor& matrices, const Tile& tile) {
  const ElementType& type = *matrices.type;
  const int64_t stride = matrices.strides[matrices.rank() - 2] * type.bytes();
  char* line =
      matrices.data.get() + OffsetAt(matrices, tile.number, tile.row, tile.column) * type.bytes();
  for (int64_t row = 0; row < tile.rows; ++row, line += stride, sums += tile.columns) {
    if (row + kLinesAhead < tile.rows)
      Prefetch(line + kLinesAhead * stride, tile.columns * type.bytes());
    RoundAndPack(type, sums, tile.columns, line);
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

// Widens the factors a few layers at a time and rounds each tile at once, while those are cached.
void MultiplyNarrowFloats(const Tensor& left, const Tensor& right, const Tensor& result) {
  constexpr int64_t kMostLayers = 256;
  const int64_t depth = left.dims.back(), most_layers = CeilDiv(depth, CeilDiv(depth, kMostLayers));
  const bool rounds = IsNarrow(*result.type);
  ForEachTile(result, depth, [&](const Tile& tile) {
    const int64_t left_size = (tile.rows + kPadding) * (most_layers + kPadding);
    const int64_t right_size = (most_layers + kPadding) * (tile.columns + kPadding);
    const int64_t sums_size = rounds ? tile.rows * tile.columns : 0;
    const Scratch scratch(left_size + right_size + sums_size);
    float *const left_room = scratch.data(), *const right_room = left_room + left_size;
    float* const own_sums = right_room + right_size;
    const Factor<float> sums =
        rounds ? Factor<float>{own_sums, tile.columns, 1} : FactorAt<float>(result, tile);
    for (int64_t first = 0; first < depth; first += most_layers) {
      const int64_t layers = std::min(most_layers, depth - first);
      Multiply(MatrixProduct<float>{
          tile.rows, tile.columns, layers,
          WideFactorAt(left, {tile.number, tile.row, first, tile.rows, layers}, left_room),
          WideFactorAt(right, {tile.number, first, tile.column, layers, tile.columns}, right_room),
          const_cast<float*>(sums.data), sums.row_stride, 1, first > 0});
    }
    if (rounds) RoundInto(own_sums, result, tile);
  });
}

// The right factor's last stride is 1.
template <class T>
void MultiplyByRows(const MatrixProduct<T>& product) {
  for (int64_t row = 0; row < product.rows; ++row) {
    T* const sums = product.result + row * product.result_stride;
    std::fill_n(sums, product.columns, T());
    for (int64_t k = 0; k < product.depth; ++k) {
      const T scale =
          product.left.data[row * product.left.row_stride + k * product.left.column_stride];
      const T* const terms = product.right.data + k * product.right.row_stride;
#pragma omp simd
      for (int64_t column = 0; column < product.columns; ++column)
        sums[column] += scale * terms[column];
    }
  }
}

// Eigen takes matrices whose rows or whose columns are contiguous.
Tensor AsFactor(const Tensor& matrices) {
  const int64_t row_stride = matrices.strides[matrices.rank() - 2];
  const auto [less, more] = std::minmax(row_stride, matrices.strides.back());
  return less == 1 && more > 0 ? matrices : Dense(matrices);
}

// Checks the sizes and handles empty products. Returns whether there is anything left to do.
bool PrepareProduct(const Tensor& left, const Tensor& right, const Tensor& result) {
  Index expected = left.dims;
  expected.back() = right.dims.back();
  ThrowUnless(result.dims == expected, "the sizes of a product's factors do not fit");
  expected[expected.size() - 2] = left.dims.back();
  ThrowUnless(right.dims == expected, "the sizes of a product's factors do not fit");
  if (left.dims.back() == 0) CopyInto(ZerosLike(*result.type, result.dims), result);
  return left.dims.back() > 0 && result.count() > 0;
}

double LargestMagnitude(const Tensor& integers) {
  const auto extreme = [&](Op op) {
    const Tensor found =
        ReduceFreely(op, integers, Scalar(*integers.type, 0), Sequence(0, integers.rank()));
    return std::abs(RealValueOf(found));
  };
  return std::max(extreme(Op::kMaximum), extreme(Op::kMinimum));
}

// Returns a float type in which no sum of this product of integers is rounded, or null. A thin
// product gets none, since converting it would take longer than multiplying.
const ElementType* ExactFloatType(const Tensor& left, const Tensor& right) {
  constexpr int64_t kThinnest = 16;
  const int64_t depth = left.dims.back();
  if (std::min({left.dims[left.rank() - 2], depth, right.dims.back()}) < kThinnest) return nullptr;
  const double bound =
      LargestMagnitude(left) * LargestMagnitude(right) * static_cast<double>(depth);
  for (const ElementType* type : {&Types().f32, &Types().f64}) {
    if (bound < std::ldexp(1, type->format.mantissa_bits + 1)) return type;
  }
  return nullptr;
}

void MultiplyIntegers(const Tensor& left, const Tensor& right, const Tensor& result) {
  const ElementType* const exact = ExactFloatType(left, right);
  if (!exact) return MultiplyPlainly(left, right, result);
  const Tensor sums = Uninitialized(*exact, result.dims);
  MultiplyInto(Converted(left, *exact), Converted(right, *exact), sums);
  // A sum wraps around only on its way from s64. From a float it would be clamped.
  CopyInto(Converted(Converted(sums, Types().s64), *result.type), result);
}

}  // namespace

const ElementType& SumType(const ElementType& left, const ElementType& right,
                           const ElementType& result) {
  const ElementType* widest = &result;
  for (const ElementType* type : {&left, &right}) {
    if (type->category == result.category && type->bits > widest->bits) widest = type;
  }
  return WideType(*widest);
}

bool TakesNarrowFloats(const ElementType& sum_type, int64_t rows, int64_t columns, int64_t depth) {
  constexpr int64_t kLeastProducts = 1 << 20, kThinnest = 32;
  return &sum_type == &Types().f32 && !runs_plainly &&
         std::min({rows, columns, depth}) >= kThinnest &&
         Product(Index{rows, columns, depth}) >= kLeastProducts;
}

void MultiplyPlainly(const Tensor& left, const Tensor& right, const Tensor& result) {
  if (!PrepareProduct(left, right, result)) return;
  WithLaneType(LaneOf(*result.type), [&]<class T>(T) {
    MultiplyTiles<Wrapping<T>>(left, Dense(right), result, MultiplyByRows<Wrapping<T>>);
  });
}

void MultiplyInto(const Tensor& left, const Tensor& right, const Tensor& result) {
  if (runs_plainly) return MultiplyPlainly(left, right, result);
  if (!PrepareProduct(left, right, result)) return;
  if (IsNarrow(*left.type) || IsNarrow(*right.type) || IsNarrow(*result.type))
    return MultiplyNarrowFloats(AsFactor(left), AsFactor(right), result);
  WithLaneType(LaneOf(*result.type), [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      MultiplyIntegers(left, right, result);
    } else {
      MultiplyTiles<T>(AsFactor(left), AsFactor(right), result, Multiply);
    }
  });
}

}  // namespace xlatool::eval
