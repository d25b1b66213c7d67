#include "eval/kernels/contenders.h"

#include <algorithm>
#include <cmath>

#include "core/simd.h"
#include "eval/kernels/reduce.h"
#include "eval/lanes/map.h"
#include "eval/tensor/copy.h"
#include "eval/tensor/literals.h"
#include "eval/tensor/tasks.h"
#include "eval/tensor/views.h"

namespace xlatool::eval {
namespace {

struct Contestant {
  double value, index;
};

bool Picks(const LaneProgram& combine, Contestant first, Contestant second, Contestant winner) {
  const ElementType &value = combine.type(combine.inputs()[0]),
                    &index = combine.type(combine.inputs()[1]);
  Tensor inputs[] = {Scalar(value, first.value), Scalar(index, first.index),
                     Scalar(value, second.value), Scalar(index, second.index)};
  Tensor outputs[2];
  Map(combine, inputs, outputs);
  const auto is = [](const Tensor& output, double expected) {
    const double found = RealValueOf(output);
    return found == expected || (std::isnan(found) && std::isnan(expected));
  };
  return is(outputs[0], winner.value) && is(outputs[1], winner.index);
}

// Comparisons see only the order of two numbers, so a few of them stand for all.
bool AlwaysPicks(const LaneProgram& combine, Op extreme) {
  constexpr double kValues[] = {-1, -0.0, 0, 1, NAN, -NAN};
  constexpr std::pair<double, double> kIndices[] = {{0, 0}, {0, 1}, {1, 0}};
  for (const double loser : kValues) {
    for (const double winner : kValues) {
      const bool is_beyond = extreme == Op::kMaximum ? winner > loser : winner < loser;
      if (std::isnan(loser) || !(is_beyond || std::isnan(winner))) continue;
      for (const auto& [of_loser, of_winner] : kIndices) {
        const Contestant a{loser, of_loser}, b{winner, of_winner};
        if (!Picks(combine, a, b, b) || !Picks(combine, b, a, b)) return false;
      }
    }
  }
  return true;
}

// Returns the places of the extreme and of NaNs, but stops once it has more than `most`.
template <class T>
Index ContendingPlaces(T extreme, const T* row, int64_t length, size_t most) {
  constexpr int64_t kStretch = 128;
  const auto contends = [extreme](T x) XLATOOL_INLINE { return (x == extreme) | std::isnan(x); };
  Index places;
  for (int64_t first = 0; first < length && places.size() <= most; first += kStretch) {
    const int64_t end = std::min(first + kStretch, length);
    const int has_any = Vectorized([=]() XLATOOL_INLINE {
      int any = 0;
#pragma omp simd reduction(| : any)
      for (int64_t i = first; i < end; ++i) any |= contends(row[i]);
      return any;
    });
    for (int64_t i = first; has_any != 0 && i < end; ++i) {
      if (contends(row[i])) places.push_back(i);
    }
  }
  return places;
}

}  // namespace

std::optional<Op> SoughtExtreme(const LaneProgram& combine, int64_t row_length) {
  constexpr int64_t kShortestRow = 128;
  constexpr int kLeastFloatBits = 16;  // Some narrower floats have no NaN or no sign.
  if (row_length < kShortestRow) return std::nullopt;
  const std::vector<LaneProgram::Value>&inputs = combine.inputs(), &outputs = combine.outputs();
  if (inputs.size() != 4 || outputs.size() != 2 || !combine.constants().empty())
    return std::nullopt;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (&combine.type(inputs[i]) != &combine.type(outputs[i % 2])) return std::nullopt;
  }
  const ElementType &value = combine.type(inputs[0]), &index = combine.type(inputs[1]);
  if (!value.is_float() || value.bits < kLeastFloatBits || !index.is_integer() || IsNarrow(index))
    return std::nullopt;
  for (const Op extreme : {Op::kMaximum, Op::kMinimum}) {
    if (AlwaysPicks(combine, extreme)) return extreme;
  }
  return std::nullopt;
}

Tensors Contenders(Op extreme, Tensors rows) {
  constexpr int64_t kLeastShrinking = 8;
  const int64_t count = rows[0].dims[0], length = rows[0].dims[1];
  const Tensor values = Dense(Converted(rows[0], WideType(*rows[0].type)));
  const Tensor start = Scalar(*values.type, extreme == Op::kMaximum ? -INFINITY : INFINITY);
  const Tensor extremes = Dense(ReduceFreely(extreme, values, start, {1}));
  const size_t most = length / kLeastShrinking;
  std::vector<Index> places(count);
  const auto find_places = [&]<class T>(T) {
    ForEachRange(count, ItemsPerTask(length), [&](int64_t first, int64_t size) {
      for (int64_t row = first; row < first + size; ++row)
        places[row] =
            ContendingPlaces(extremes.As<T>()[row], values.As<T>() + row * length, length, most);
    });
  };
  if (values.type == &Types().f32) {
    find_places(float());
  } else {
    find_places(double());
  }
  const size_t width = std::ranges::max_element(places, {}, &Index::size)->size();
  if (width > most) return rows;
  for (Tensor& matrix : rows) {
    // A row with fewer contenders repeats its last, which changes nothing.
    Index offsets;
    for (int64_t row = 0; row < count; ++row) {
      for (size_t i = 0; i < width; ++i) {
        const int64_t place = places[row][std::min(i, places[row].size() - 1)];
        offsets.push_back(row * matrix.strides[0] + place * matrix.strides[1]);
      }
    }
    matrix = Reshaped(ElementsAt(matrix, offsets), {count, static_cast<int64_t>(width)});
  }
  return rows;
}

}  // namespace xlatool::eval
