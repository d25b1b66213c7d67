// Kernels that depend on memory: `bitcast` on its order, `bitcast-convert` on an element's bits.
#include <algorithm>
#include <climits>
#include <numeric>

#include "eval/kernels/movement.h"
#include "eval/tensor/copy.h"
#include "eval/tensor/tasks.h"
#include "eval/tensor/views.h"

namespace xlatool::eval {
namespace {

int StoredBits(const ElementType& type) {
  return type.category == Category::kPred ? CHAR_BIT : type.bits;
}

// Reinterprets the bits of a row as elements of another width. The low bits come first.
Tensor Regrouped(const Tensor& row, const ElementType& type) {
  const int from_bits = StoredBits(*row.type), to_bits = StoredBits(type);
  if (from_bits == to_bits) return Retyped(row, type);
  const Tensor dense = Dense(row);
  const int64_t total_bits = dense.count() * from_bits;
  ThrowUnless(total_bits % to_bits == 0, "the bits do not make whole elements");
  Tensor result = Zeroed(type, {total_bits / to_bits});
  if (from_bits % CHAR_BIT == 0 && to_bits % CHAR_BIT == 0) {
    std::copy_n(dense.data.get(), dense.bytes(), result.data.get());
    return result;
  }
  // An element narrower than a byte still takes a whole byte.
  const auto place = [](int64_t bit, int width) {
    return width < CHAR_BIT ? bit / width * CHAR_BIT + bit % width : bit;
  };
  const int step = std::gcd(std::gcd(from_bits, to_bits), CHAR_BIT);
  for (int64_t bit = 0; bit < total_bits; bit += step) {
    const int64_t from = place(bit, from_bits), to = place(bit, to_bits);
    const int piece = dense.As<uint8_t>()[from / CHAR_BIT] >> from % CHAR_BIT & ((1 << step) - 1);
    result.As<uint8_t>()[to / CHAR_BIT] |= piece << to % CHAR_BIT;
  }
  return result;
}

// Splits the last dimensions into tiles, and moves the dimensions within a tile last.
Tensor Tiled(Tensor array, const Index& tile, const Tensor& filler) {
  Index dims = array.dims;
  if (dims.size() < tile.size()) dims.insert(dims.begin(), tile.size() - dims.size(), 1);
  const size_t untiled = dims.size() - tile.size();
  Index merged(dims.begin(), dims.begin() + untiled), split = merged;
  Index order = Sequence(0, untiled), within;
  std::vector<PadDim> padding(untiled);
  int64_t size = 1;
  for (size_t i = 0; i < tile.size(); ++i) {
    size *= dims[untiled + i];
    if (tile[i] == kCombined) continue;
    const int64_t tiles = CeilDiv(size, tile[i]);
    order.push_back(std::ssize(split));
    within.push_back(std::ssize(split) + 1);
    split.insert(split.end(), {tiles, tile[i]});
    padding.push_back({0, tiles * tile[i] - size, 0});
    merged.push_back(std::exchange(size, 1));
  }
  array = Padded(Reshaped(array, merged), filler, padding);
  return Transposed(Reshaped(array, split), Chained({order, within}));
}

Tensor InMemoryOrder(const Tensor& array, const Shape& shape, const Tensor& filler) {
  Tensor ordered = Transposed(array, shape.major_to_minor());
  if (!shape.is_tiled()) return ordered;
  for (const Index& tile : shape.layout->tiles) ordered = Tiled(ordered, tile, filler);
  return ordered;
}

// Inverts the tiling. It tiles an array of the elements' numbers to find where each one lies.
Tensor FromTiledMemory(const Tensor& memory, const Shape& shape) {
  const int64_t count = Product(shape.dims);
  const Tensor numbers = Uninitialized(Types().s64, {count + 1});
  std::iota(numbers.As<int64_t>(), numbers.As<int64_t>() + count + 1, 0);
  const Tensor owners = Dense(InMemoryOrder(Reshaped(Narrowed(numbers, 0, 0, count), shape.dims),
                                            shape, At(numbers, 0, count)));
  const Tensor stored = Dense(Resized(memory, {owners.count()}));
  const Tensor array = Uninitialized(*memory.type, {count + 1});
  const int bytes = memory.type->bytes();
  for (int64_t i = 0; i < owners.count(); ++i) {
    std::copy_n(stored.data.get() + i * bytes, bytes,
                array.data.get() + owners.As<int64_t>()[i] * bytes);
  }
  return Reshaped(Narrowed(array, 0, 0, count), shape.dims);
}

}  // namespace

Tensor MemoryOf(const Tensor& array, const Shape& shape) {
  return InMemoryOrder(Resized(array, shape.dims), shape, Zeroed(*array.type, {}));
}

Tensor FromMemory(const Tensor& memory, const Shape& shape) {
  if (shape.is_tiled()) return FromTiledMemory(Flat(memory), shape);
  return Placed(Reshaped(memory, Picked(shape.dims, shape.major_to_minor())),
                shape.major_to_minor());
}

Kernel MakeBitcast(const Setup& setup) {
  const Shape &from = setup.site.operand_shape(0), &to = setup.shape();
  if (!from.is_array() || !to.is_array()) Throw(Unsupported("only an array can be bitcast"));
  return KernelFrom([&from, &to](Operands in) {
    Tensor memory = MemoryOf(in[0], from);
    if (from.type != to.type) memory = Regrouped(Flat(memory), *to.type);
    if (from.is_tiled() && !to.is_tiled()) memory = Narrowed(Flat(memory), 0, 0, Product(to.dims));
    return FromMemory(memory, to);
  });
}

Kernel MakeBitcastConvert(const Setup& setup) {
  return KernelFrom([&to = setup.result()](Operands in) {
    if (in[0].rank() == to.rank()) return Retyped(in[0], *to.type);
    Index dims = in[0].dims;
    dims.resize(to.rank(), to.dims.empty() ? 0 : to.dims.back());
    return Reshaped(Regrouped(Flat(in[0]), *to.type), dims);
  });
}

}  // namespace xlatool::eval
