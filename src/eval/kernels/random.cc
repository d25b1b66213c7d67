// The two generators are those of Salmon et al., "Parallel Random Numbers: As Easy as 1, 2, 3".
#include "eval/kernels/random.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "core/number_text.h"
#include "eval/lanes/map.h"
#include "eval/tensor/copy.h"
#include "eval/tensor/tasks.h"
#include "eval/tensor/views.h"
#include "literal/element.h"

namespace xlatool::eval {
namespace {

constexpr int kWordBits = 32;

template <size_t kCount>
using Words = std::array<uint32_t, kCount>;

Words<2> ThreeFry2x32(uint64_t key, uint64_t counter) {
  constexpr int kRounds = 20, kRoundsPerKey = 4;
  constexpr uint32_t kParity = 0x1bd11bda;
  constexpr std::array<int, 8> kRotations = {13, 15, 26, 6, 17, 29, 16, 24};
  const auto [low, high] = std::bit_cast<Words<2>>(key);
  const Words<3> keys = {low, high, low ^ high ^ kParity};
  auto [a, b] = std::bit_cast<Words<2>>(counter);
  for (int round = 0;; ++round) {
    if (round % kRoundsPerKey == 0) {
      const int number = round / kRoundsPerKey;
      a += keys[number % keys.size()];
      b += keys[(number + 1) % keys.size()] + number;
    }
    if (round == kRounds) return {a, b};
    a += b;
    b = std::rotl(b, kRotations[round % kRotations.size()]) ^ a;
  }
}

Words<4> Philox4x32(uint64_t key, __uint128_t counter) {
  constexpr int kRounds = 10;
  constexpr uint64_t kMultipliers[] = {0xd2511f53, 0xcd9e8d57};
  constexpr Words<2> kKeySteps = {0x9e3779b9, 0xbb67ae85};
  auto keys = std::bit_cast<Words<2>>(key);
  auto words = std::bit_cast<Words<4>>(counter);
  for (int round = 0; round < kRounds; ++round) {
    const auto [low0, high0] = std::bit_cast<Words<2>>(kMultipliers[0] * words[0]);
    const auto [low1, high1] = std::bit_cast<Words<2>>(kMultipliers[1] * words[2]);
    words = {high1 ^ words[1] ^ keys[0], low1, high0 ^ words[3] ^ keys[1], low0};
    keys = {keys[0] + kKeySteps[0], keys[1] + kKeySteps[1]};
  }
  return words;
}

// Returns at least `count` elements of a wide type, from `draw(0)`, `draw(1)` and so on.
template <class Draw>
Tensor Drawn(const ElementType& type, int64_t count, Draw draw) {
  const int64_t per_draw = sizeof(draw(0)) / type.bytes(), draws = CeilDiv(count, per_draw);
  Tensor bits = Uninitialized(type, {draws * per_draw});
  ForEachRange(draws, kTaskElements, [&](int64_t first, int64_t size) {
    for (int64_t i = first; i < first + size; ++i)
      Store(bits.data.get() + i * sizeof(draw(0)), draw(i));
  });
  return bits;
}

// This and ThreeFryBits advance the counter past what they use.

Tensor PhiloxBits(uint64_t key, __uint128_t& counter, const ElementType& type, const Index& dims) {
  const Tensor bits =
      Drawn(type, Product(dims), [&](int64_t i) { return Philox4x32(key, counter + i); });
  counter += bits.bytes() / sizeof(Words<4>);
  return Reshaped(Narrowed(bits, 0, 0, Product(dims)), dims);
}

// The two words of a draw are neighbours along the first even dimension, else along the longest.
Tensor ThreeFryBits(uint64_t key, uint64_t& counter, const ElementType& type, const Index& dims) {
  const auto draw = [&](const Index& sizes) {
    const Tensor bits =
        Drawn(type, Product(sizes), [&](int64_t i) { return ThreeFry2x32(key, counter + i); });
    counter += bits.bytes() / sizeof(Words<2>);
    return Reshaped(bits, sizes);
  };
  if (type.bits > kWordBits) return draw(dims);
  if (dims.empty()) return At(draw({2}), 0, 0);
  auto split = std::ranges::find_if(dims, [](int64_t size) { return size % 2 == 0; });
  if (split == dims.end()) split = std::ranges::max_element(dims);
  const int64_t dim = split - dims.begin(), rank = std::ssize(dims);
  Index halved = dims, rounded = dims;
  halved[dim] = CeilDiv(*split, 2);
  rounded[dim] = 2 * halved[dim];
  const Tensor pairs = Transposed(draw(Chained({halved, {2}})),
                                  Chained({Sequence(0, dim + 1), {rank}, Sequence(dim + 1, rank)}));
  return Narrowed(Reshaped(pairs, rounded), dim, 0, *split);
}

// Returns an f64 array of `make(u, v)`, where u and v are uniform in [0, 1).
template <class Make>
Tensor FromUniform(uint64_t key, __uint128_t counter, const Index& dims, Make make) {
  constexpr int kSpareBits = 64 - 53;
  const auto fraction = [](uint64_t bits) {
    return static_cast<double>(bits >> kSpareBits) * 0x1p-53;
  };
  const auto draw = [&](int64_t i) -> double {
    const auto [u, v] = std::bit_cast<std::array<uint64_t, 2>>(Philox4x32(key, counter + i));
    return make(fraction(u), fraction(v));
  };
  return Reshaped(Drawn(Types().f64, Product(dims), draw), dims);
}

// Returns the value at that fraction of [low, high). It stays below `high` when rounded to `type`.
double Within(double low, double high, double fraction, const ElementType& type) {
  const double value = low + fraction * (high - low);
  if (type.is_integer()) return std::floor(value);
  return FloatValue(type.format, FloatBits(type.format, value)) < high ? value : low;
}

// Takes dense f64 matrices with elements in [-1, 1], shrinks them, and adds to their diagonals.
void MakeDiagonalDominant(const Tensor& matrices, double addend = 1) {
  const int rank = matrices.rank();
  if (rank < 2 || matrices.dims[rank - 1] != matrices.dims[rank - 2]) return;
  const int64_t size = matrices.dims.back();
  for (int64_t i = 0; i < matrices.count(); ++i) {
    double& element = matrices.As<double>()[i];
    element = element / static_cast<double>(2 * size) + (i % size == i / size % size ? addend : 0);
  }
}

Tensor Offsets(const Shape& shape, const ValueRange& range) {
  const Tensor offsets = Uninitialized(Types().s64, shape.dims);
  const int64_t count = offsets.count(), row = range.steps_by_row ? shape.dims.back() : count;
  for (int64_t i = 0; i < count; ++i) {
    const bool is_unused = range.steps_by_row && i % row == row - 1;
    offsets.As<int64_t>()[i] = is_unused ? -1 : i % row * range.step;
  }
  return Converted(offsets, *shape.type);
}

}  // namespace

Tensor RandomTensorOrThrow(const Shape& shape, uint64_t seed, uint64_t stream,
                           const ValueRange& range) {
  const ElementType& type = *shape.type;
  const auto numbers = [&](const Index& dims, auto make) {
    return FromUniform(seed, __uint128_t{stream} << 2 * kWordBits, dims, make);
  };
  if (&type == &Types().pred) {
    constexpr double kShareOfTrue = 0.875;
    const Tensor mask = numbers(shape.dims, [](double u, double) { return u < kShareOfTrue; });
    for (int64_t i = 0; shape.rank() > 0 && i < mask.count(); i += shape.dims.back())
      mask.As<double>()[i] = 1;
    return Converted(mask, type);
  }
  if (type.is_integer() && range.step > 0 && shape.rank() > 0) return Offsets(shape, range);
  if (type.is_integer()) {
    const int value_bits =
        std::min(kWordBits, type.bits - (type.category == Category::kSigned ? 1 : 0));
    const int64_t end =
        std::clamp<int64_t>(std::min(range.bound, range.most + 1), 1, int64_t{1} << value_bits);
    const auto low = static_cast<double>(std::min(range.least, end - 1));
    const auto make = [&](double u, double) {
      return Within(low, static_cast<double>(end), u, type);
    };
    return Converted(numbers(shape.dims, make), type);
  }
  const bool has_sign = type.format.mantissa_bits > 0;
  const auto make = [&](double u, double) {
    return has_sign ? Within(range.low, range.high, u, type) : 1 - u;
  };
  if (type.is_float()) {
    const Tensor values = numbers(shape.dims, make);
    if (range.is_definite) MakeDiagonalDominant(values);
    return Converted(values, type);
  }
  const Tensor parts = numbers(Chained({{2}, shape.dims}), make);
  const Tensor real = At(parts, 0, 0), imaginary = At(parts, 0, 1);
  if (range.is_definite) {
    MakeDiagonalDominant(real);
    MakeDiagonalDominant(imaginary, /*addend=*/0);
  }
  return Apply({Op::kComplex}, {real, imaginary}, &type);
}

Tensors ThreeFryWords(std::span<const Tensor, 4> inputs) {
  Tensors dense;
  for (const Tensor& words : inputs) {
    ThrowUnless(words.type == &Types().u32 && words.dims == inputs[0].dims,
                "it takes u32 arrays of equal sizes");
    dense.push_back(Dense(words));
  }
  const auto joined = [&](size_t low, int64_t i) {
    return uint64_t{dense[low + 1].As<uint32_t>()[i]} << kWordBits | dense[low].As<uint32_t>()[i];
  };
  const Tensor bits = Drawn(Types().u32, 2 * dense[0].count(),
                            [&](int64_t i) { return ThreeFry2x32(joined(0, i), joined(2, i)); });
  const Tensor pairs = Reshaped(bits, Chained({inputs[0].dims, {2}}));
  return {At(pairs, inputs[0].rank(), 0), At(pairs, inputs[0].rank(), 1)};
}

Kernel MakeRng(const Setup& setup) {
  const bool is_normal = setup.attributes().distribution() == Distribution::kNormal;
  return [is_normal, &shape = setup.result()](Call& call) {
    const double a = RealValueOf(call.operands[0]), b = RealValueOf(call.operands[1]);
    const auto make = [&](double u, double v) {
      if (!is_normal) return Within(a, b, u, *shape.type);
      return a + b * std::sqrt(-2 * std::log(1 - u)) * std::cos(2 * std::numbers::pi * v);
    };
    call.results[0] = FromUniform(call.device.id, call.device.random_state, shape.dims, make);
    call.device.random_state += Product(shape.dims);
  };
}

// The state is a key and a counter. If Philox's counter has no high half, the key is used as that.
// The default algorithm is Philox, as on XLA's CPU and GPU.
Kernel MakeRngBitGenerator(const Setup& setup) {
  const Shape& state_shape = setup.site.operand_shape(0);
  const bool has_usual_state = state_shape.type == &Types().u64 &&
                               (state_shape.dims == Index{2} || state_shape.dims == Index{3});
  if (!has_usual_state) Throw(Unsupported("only a state of u64[2] or u64[3] is supported"));
  const Shape& shape = setup.result(setup.shape().is_tuple() ? 1 : 0);
  if (!shape.type->is_integer()) Throw(Unsupported("only integers can be generated"));
  const bool is_three_fry = setup.attributes().random_algorithm() == RandomAlgorithm::kThreeFry;
  return [is_three_fry, &shape, sizes = state_shape.dims](Call& call) {
    const Tensor state = Copied(Resized(call.operands[0], sizes));
    auto* const words = state.As<uint64_t>();
    const ElementType& word = shape.type->bits > kWordBits ? Types().u64 : Types().u32;
    call.results.front() = state;
    if (is_three_fry) {
      call.results.back() = ThreeFryBits(words[0], words[1], word, shape.dims);
      return;
    }
    const bool has_high_half = state.count() > 2;
    __uint128_t counter = __uint128_t{words[has_high_half ? 2 : 0]} << 2 * kWordBits | words[1];
    call.results.back() = PhiloxBits(words[0], counter, word, shape.dims);
    std::memcpy(words + 1, &counter, state.bytes() - sizeof(uint64_t));
  };
}

Kernel MakeRngGetAndUpdateState(const Setup& setup) {
  return [delta = setup.attributes().delta()](Call& call) {
    call.results[0] = Uninitialized(Types().u64, {2});
    Store(call.results[0].data.get(), call.device.random_state);
    call.device.random_state += delta;
  };
}

}  // namespace xlatool::eval
