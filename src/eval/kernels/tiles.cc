#include "eval/kernels/tiles.h"

#include <algorithm>

#include "eval/eigen/products.h"
#include "eval/tensor/tasks.h"

namespace xlatool::eval {

char* CornerOf(const Tensor& matrices, const Tile& tile) {
  const int rank = matrices.rank();
  int64_t offset = tile.row * matrices.strides[rank - 2] + tile.column * matrices.strides[rank - 1];
  int64_t number = tile.number;
  for (int dim = rank - 3; dim >= 0; number /= matrices.dims[dim--])
    offset += number % matrices.dims[dim] * matrices.strides[dim];
  return matrices.data.get() + offset * matrices.type->bytes();
}

void ForEachTile(const Tensor& result, int64_t depth, absl::FunctionRef<void(const Tile&)> use) {
  constexpr int64_t kTileRows = 768, kTileColumns = 768, kTaskProducts = 1 << 21;
  constexpr int64_t kRowUnit = 4,
                    kColumnUnit = kProductUnit;  // The block of Eigen's innermost loop.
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

}  // namespace xlatool::eval
