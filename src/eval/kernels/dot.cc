#include "eval/kernels/dot.h"

#include <algorithm>

#include "eval/kernels/matrices.h"
#include "eval/kernels/product_passes.h"
#include "eval/kernels/staged_products.h"
#include "eval/lanes/map.h"
#include "eval/tensor/copy.h"
#include "eval/tensor/literals.h"
#include "eval/tensor/views.h"

namespace xlatool::eval {
namespace {

// Trims paired dimensions to equal sizes, since a dynamic one may be paired with a static one.
void TrimPairs(Tensor& lhs, const Index& lhs_dims, Tensor& rhs, const Index& rhs_dims) {
  const Index left = Picked(lhs.dims, lhs_dims), right = Picked(rhs.dims, rhs_dims);
  ThrowUnless(left.size() == right.size(), "the factors' dimensions do not pair up");
  for (size_t i = 0; i < left.size(); ++i)
    lhs.dims[lhs_dims[i]] = rhs.dims[rhs_dims[i]] = std::min(left[i], right[i]);
}

// Returns the array in the shape [batch..., rows, columns].
Tensor AsMatrices(const Tensor& array, const Index& batch, const Index& rows,
                  const Index& columns) {
  const Index sizes = {Product(Picked(array.dims, rows)), Product(Picked(array.dims, columns))};
  return Reshaped(Transposed(array, Chained({batch, rows, columns})),
                  Chained({Picked(array.dims, batch), sizes}));
}

// A ragged dot is one ordinary dot per group, which is a range of the ragged dimension.
class RaggedProduct {
 public:
  RaggedProduct(Tensor lhs, Tensor rhs, const DotDims& dims, const Shape& shape)
      : lhs_(std::move(lhs)), rhs_(std::move(rhs)), dims_(dims), ragged_(dims.lhs_ragged[0]) {
    const Index free = OtherDims(lhs_.rank(), Chained({dims.lhs_batch, dims.lhs_contracting}));
    is_contracted_ = std::ranges::count(dims.lhs_contracting, ragged_) > 0;
    in_result_ = Chained({dims.lhs_batch, free});
    leading_ = is_contracted_ ? Chained({dims.lhs_batch, dims.lhs_contracting}) : in_result_;
    leading_.erase(std::ranges::find(leading_, ragged_), leading_.end());
    result_ = Zeroed(SumType(*lhs_.type, *rhs_.type, *shape.type), shape.dims);
  }

  // The sizes are one list, or one for each index of the dimensions before the ragged one.
  Tensor Compute(const Tensor& sizes) {
    const Index lists(sizes.dims.begin(), sizes.dims.end() - 1);
    for (int64_t list = 0; list < Product(lists); ++list) {
      const Index position = Unravel(list, lists);
      Views views{lhs_, rhs_, result_};
      for (size_t i = 0; i < position.size(); ++i) Narrow(views, leading_.at(i), position[i], 1);
      int64_t start = 0, group = 0;
      for (const int64_t size : IntegersOf(At(sizes, position))) {
        const int64_t count = std::clamp<int64_t>(size, 0, lhs_.dims[ragged_] - start);
        AddGroup(views, group++, start, count);
        start += count;
      }
    }
    return result_;
  }

 private:
  struct Views {
    Tensor lhs, rhs, result;
  };

  // Narrows a dimension of the left factor, and what is paired with it.
  void Narrow(Views& views, int64_t dim, int64_t start, int64_t count) const {
    views.lhs = Narrowed(views.lhs, dim, start, count);
    const Index paired = Chained({dims_.lhs_batch, dims_.lhs_contracting});
    const Index partners = Chained({dims_.rhs_batch, dims_.rhs_contracting});
    if (const auto pair = std::ranges::find(paired, dim); pair != paired.end())
      views.rhs = Narrowed(views.rhs, partners[pair - paired.begin()], start, count);
    if (const auto place = std::ranges::find(in_result_, dim); place != in_result_.end())
      views.result =
          Narrowed(views.result, place - in_result_.begin() + is_contracted_, start, count);
  }

  void AddGroup(Views views, int64_t group, int64_t start, int64_t count) const {
    Narrow(views, ragged_, start, count);
    for (const int64_t dim : dims_.rhs_group) views.rhs = Narrowed(views.rhs, dim, group, 1);
    if (is_contracted_) views.result = At(views.result, 0, group);
    const Tensor product =
        Reshaped(Dot(views.lhs, views.rhs, dims_, *result_.type), views.result.dims);
    CopyInto(Apply(Op::kAdd, {views.result, product}), views.result);
  }

  Tensor lhs_, rhs_, result_;
  const DotDims& dims_;
  int64_t ragged_;
  bool is_contracted_;
  Index in_result_, leading_;  // Both are dimensions of the left factor.
};

// Multiplies each block of values by its scale.
Tensor Scaled(const Tensor& values, const Tensor& scales) {
  const Tensor wide =
      Converted(values, WideType(values.type->is_float() ? *values.type : Types().f32));
  if (scales.count() == 1)
    return Apply(Op::kMultiply, {Converted(Reshaped(scales, {}), *wide.type), wide});
  Index blocks, places;
  for (int dim = 0; dim < values.rank(); ++dim) {
    places.push_back(std::ssize(blocks));
    blocks.insert(blocks.end(), {scales.dims[dim], values.dims[dim] / scales.dims[dim]});
  }
  const Tensor repeated = Broadcast(Converted(scales, *wide.type), blocks, places);
  return Reshaped(Apply(Op::kMultiply, {repeated, Reshaped(wide, blocks)}), values.dims);
}

// With `may_round`, the result may already have the narrow `type`.
Tensor Multiplied(Tensor lhs, Tensor rhs, const DotDims& dims, const ElementType& type,
                  bool may_round) {
  const ElementType& sum_type = SumType(*lhs.type, *rhs.type, type);
  TrimPairs(lhs, dims.lhs_batch, rhs, dims.rhs_batch);
  TrimPairs(lhs, dims.lhs_contracting, rhs, dims.rhs_contracting);
  const Index rows = OtherDims(lhs.rank(), Chained({dims.lhs_batch, dims.lhs_contracting}));
  const Index columns = OtherDims(rhs.rank(), Chained({dims.rhs_batch, dims.rhs_contracting}));
  const Index batch = Picked(lhs.dims, dims.lhs_batch);
  const Index row_sizes = Picked(lhs.dims, rows), column_sizes = Picked(rhs.dims, columns);
  const Index sizes = {Product(row_sizes), Product(column_sizes)};
  const int64_t depth = Product(Picked(lhs.dims, dims.lhs_contracting));
  const bool takes_narrow = IsStaged(sum_type, sizes[0], sizes[1], depth);
  const auto stored = [&](const ElementType& own) -> const ElementType& {
    return takes_narrow && &WideType(own) == &sum_type ? own : sum_type;
  };
  const Tensor left = AsMatrices(lhs, dims.lhs_batch, rows, dims.lhs_contracting);
  const Tensor right = AsMatrices(rhs, dims.rhs_batch, dims.rhs_contracting, columns);
  const Tensor result = Uninitialized(may_round ? stored(type) : sum_type, Chained({batch, sizes}));
  MultiplyInto(Converted(left, stored(*left.type)), Converted(right, stored(*right.type)), result);
  return Reshaped(result, Chained({batch, row_sizes, column_sizes}));
}

// Multiplies the factors the other way round. The result is the same, but its columns are dense.
Tensor MultipliedByColumns(Tensor lhs, Tensor rhs, const DotDims& dims, const ElementType& type,
                           bool may_round) {
  const int64_t first_row = std::ssize(dims.lhs_batch);
  const int64_t first_column = lhs.rank() - std::ssize(dims.lhs_contracting);
  const DotDims swapped{dims.rhs_batch, dims.rhs_contracting, dims.lhs_batch, dims.lhs_contracting};
  const Tensor result = Multiplied(std::move(rhs), std::move(lhs), swapped, type, may_round);
  Index places = Sequence(0, result.rank());
  std::rotate(places.begin() + first_row, places.begin() + first_column, places.end());
  return Placed(result, places);
}

Kernel DotKernel(const Setup& setup, decltype(Multiplied)* multiply) {
  return [dims = setup.attributes().dot(), &type = *setup.result().type,
          passes = ProductPasses(setup), multiply](Call& call) {
    const Tensor &lhs = call.operands[0], &rhs = call.operands[1];
    // Only a product of f32 can have several passes, whose sums must stay wide.
    const bool may_round = call.may_round && (IsNarrow(*lhs.type) || IsNarrow(*rhs.type));
    call.results[0] = passes(lhs, rhs, [&](const Tensor& a, const Tensor& b) {
      return multiply(a, b, dims, type, may_round);
    });
  };
}

}  // namespace

Tensor Dot(const Tensor& lhs, const Tensor& rhs, const DotDims& dims, const ElementType& type) {
  return Multiplied(lhs, rhs, dims, type, false);
}

Kernel MakeDot(const Setup& setup) { return DotKernel(setup, Multiplied); }

Kernel MakeDotForTranspose(const Setup& setup, const Index& order) {
  constexpr int64_t kLeastRun = 32;
  const DotDims dims = setup.attributes().dot();
  const Index& sizes = setup.result().dims;
  const int64_t first_column =
      setup.site.operand_shape(0).rank() - std::ssize(dims.lhs_contracting);
  if (first_column == std::ssize(dims.lhs_batch) || first_column == std::ssize(sizes) ||
      order.back() != first_column - 1 || std::min(sizes[order.back()], sizes.back()) < kLeastRun)
    return MakeDot(setup);
  return DotKernel(setup, MultipliedByColumns);
}

Kernel MakeRaggedDot(const Setup& setup) {
  ThrowUnless(setup.site.operand_shape(2).rank() > 0, "the group sizes are no list");
  return KernelFrom([dims = setup.attributes().dot(), &shape = setup.result(),
                     passes = ProductPasses(setup)](Operands in) {
    return passes(in[0], in[1], [&](const Tensor& a, const Tensor& b) {
      return RaggedProduct(a, b, dims, shape).Compute(in[2]);
    });
  });
}

// The operands are the two factors, and then their scales.
Kernel MakeScaledDot(const Setup& setup) {
  return KernelFrom([dims = setup.attributes().dot(), &type = *setup.result().type](Operands in) {
    return Dot(Scaled(in[0], in[2]), Scaled(in[1], in[3]), dims, type);
  });
}

}  // namespace xlatool::eval
