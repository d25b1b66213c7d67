#include "eval/kernels/reduce.h"

#include <algorithm>
#include <cstring>

#include "eval/kernels/contenders.h"
#include "eval/kernels/movement.h"
#include "eval/lanes/arithmetic.h"
#include "eval/lanes/map.h"
#include "eval/lanes/runner.h"
#include "eval/tensor/tasks.h"
#include "eval/tensor/views.h"

namespace xlatool::eval {
namespace {

// Combines blocks of lanes pairwise, as the leaves of a tree. The error of a sum then grows with
// the logarithm of its length, as with XLA's own reductions.
class Accumulator {
 public:
  Accumulator(Op op, const ElementType& type)
      : type_(type), kernel_(ArithmeticKernel(op, LaneOf(type))), bytes_(WideType(type).bytes()) {}

  void Add(const Walker& from, int64_t first, int64_t count) {
    if (depth_ == 0 || levels_[depth_ - 1].blocks >= kBlocksPerLeaf) {
      Level& level = Push(count);
      const void* lanes = ReadLanes(from, type_, first, count, level.lanes());
      if (lanes != level.lanes()) std::memcpy(level.lanes(), lanes, count * bytes_);
      return;
    }
    Level& top = levels_[depth_ - 1];
    Join(top.lanes(), ReadLanes(from, type_, first, count, room_.lanes()), count);
    ++top.blocks;
    while (depth_ > 1 && levels_[depth_ - 2].blocks == levels_[depth_ - 1].blocks) Merge();
  }

  // Either one ends a reduction. TakeLanes returns a total for each lane, TakeTotal one for all.
  const void* TakeLanes() {
    while (depth_ > 1) Merge();
    depth_ = 0;
    return levels_[0].lanes();
  }

  const void* TakeTotal() {
    TakeLanes();
    char* const lanes = levels_[0].lanes();
    for (int64_t count = levels_[0].count; count > 1; count -= count / 2)
      Join(lanes, lanes + (count - count / 2) * bytes_, count / 2);
    return lanes;
  }

 private:
  static constexpr int64_t kBlocksPerLeaf = 16;

  struct Level {
    std::unique_ptr<std::max_align_t[]> memory = std::make_unique_for_overwrite<std::max_align_t[]>(
        kBlockLanes * sizeof(std::complex<double>) / sizeof(std::max_align_t));
    int64_t count = 0, blocks = 0;

    char* lanes() const { return reinterpret_cast<char*>(memory.get()); }
  };

  Level& Push(int64_t count) {
    if (depth_ == levels_.size()) levels_.emplace_back();
    Level& level = levels_[depth_++];
    level.count = count;
    level.blocks = 1;
    return level;
  }

  // Only the last block can be short, so the lower level is at least as long.
  void Merge() {
    const Level& top = levels_[--depth_];
    Join(levels_[depth_ - 1].lanes(), top.lanes(), top.count);
    levels_[depth_ - 1].blocks += top.blocks;
  }

  void Join(void* into, const void* more, int64_t count) const {
    kernel_({into, {into, more}, count, &options_});
  }

  const ElementType& type_;
  LaneKernel kernel_;
  LaneOptions options_;
  int bytes_;
  Level room_;
  std::vector<Level> levels_;
  size_t depth_ = 0;
};

// `rows` has `length` elements for each result, one row after the other.
void ReduceRows(Op op, const Tensor& rows, int64_t length, const Tensor& totals) {
  // Wider blocks take fewer calls, but longer to fold into one total at the end of each row.
  const int64_t width = length >= 16 * kBlockLanes ? kBlockLanes : kBlockLanes / 4;
  const Walker reader(rows), writer(totals);
  ForEachRange(totals.count(), ItemsPerTask(length), [&](int64_t first, int64_t count) {
    Accumulator accumulator(op, *rows.type);
    for (int64_t row = first; row < first + count; ++row) {
      for (int64_t done = 0; done < length; done += width)
        accumulator.Add(reader, row * length + done, std::min(width, length - done));
      writer.Write(row, 1, accumulator.TakeTotal());
    }
  });
}

// `layers` has an element for each result, `length` times over.
void ReduceLayers(Op op, const Tensor& layers, int64_t length, const Tensor& totals) {
  const Walker reader(layers), writer(totals);
  const int64_t width = totals.count();
  const int64_t grain = std::max(ItemsPerTask(length), kBlockLanes / 2);
  ForEachRange(width, grain, [&](int64_t begin, int64_t size) {
    Accumulator accumulator(op, *layers.type);
    for (int64_t first = begin; first < begin + size; first += kBlockLanes) {
      const int64_t count = std::min(kBlockLanes, begin + size - first);
      for (int64_t layer = 0; layer < length; ++layer)
        accumulator.Add(reader, layer * width + first, count);
      writer.Write(first, count, accumulator.TakeLanes());
    }
  });
}

// Reduces a non-empty input without an initial value, and returns the totals in the wide type.
Tensor WideTotals(Op op, const Tensor& input, const Index& dims) {
  constexpr int64_t kShortRow = 16;
  const Index kept = OtherDims(input.rank(), dims);
  const int64_t length = Product(Picked(input.dims, dims));
  const Index reduced = SlowestFirst(input, dims);
  Tensor totals = Uninitialized(WideType(*input.type), Picked(input.dims, kept));

  Index long_dims = SlowestFirst(input, Sequence(0, input.rank()));
  std::erase_if(long_dims, [&](int64_t dim) { return input.dims[dim] == 1; });
  const bool has_rows = length >= kShortRow && std::ranges::count(dims, long_dims.back()) > 0;
  if (has_rows) {
    ReduceRows(op, Transposed(input, Chained({kept, reduced})), length, totals);
  } else {
    ReduceLayers(op, Transposed(input, Chained({reduced, kept})), length, totals);
  }
  return totals;
}

// Whether it only compares and picks, as that of an argmax does. No rounding then depends on how
// the elements are grouped.
bool OnlySelects(const LaneProgram& combine) {
  constexpr Op kSelecting[] = {Op::kCompare, Op::kSelect, Op::kMaximum, Op::kMinimum,
                               Op::kAnd,     Op::kOr,     Op::kNot,     Op::kCopy};
  return !combine.fallback() &&
         std::ranges::all_of(combine.operations(), [&](const LaneProgram::Operation& operation) {
           return std::ranges::count(kSelecting, operation.op) > 0;
         });
}

// Replaces each group of neighbours in the rows by its total. The order is kept, so the first of
// two equal elements still wins.
Tensors WithGroupsReduced(const LaneProgram& combine, const Tensors& rows, int64_t group) {
  const int64_t width = rows[0].dims[0], length = rows[0].dims[1], groups = length / group;
  Tensors firsts, others;
  for (const Tensor& row : rows) {
    const Tensor grouped = Reshaped(Narrowed(row, 1, 0, groups * group), {width, groups, group});
    firsts.push_back(At(grouped, 2, 0));
    others.push_back(Narrowed(grouped, 2, 1, group - 1));
  }
  Tensors totals = ReduceInOrder(combine, std::move(others), std::move(firsts), {2});
  for (size_t i = 0; i < rows.size() && length % group != 0; ++i)
    totals[i] =
        Concatenated({{totals[i], Narrowed(rows[i], 1, groups * group, length % group)}}, 1);
  return totals;
}

// ReduceInOrder has a lane for each result. That is slow if they are few, or lie far apart.
Tensors ReduceInGroups(const LaneProgram& combine, std::optional<Op> extreme, Tensors inputs,
                       Tensors initial, const Index& dims) {
  constexpr int64_t kGroup = 8, kEnoughLanes = 64;
  TrimToCommonSizes(inputs);
  const Index kept = OtherDims(inputs[0].rank(), dims), reduced = OtherDims(inputs[0].rank(), kept);
  const Index sizes = Picked(inputs[0].dims, kept);
  const int64_t width = Product(sizes), length = Product(Picked(inputs[0].dims, reduced));
  const bool has_lanes = width >= kEnoughLanes && inputs[0].strides[kept.back()] == 1;
  if (has_lanes || width == 0 || length <= kGroup)
    return ReduceInOrder(combine, std::move(inputs), std::move(initial), dims);
  ConvertToInputs(combine, inputs.size(), inputs);
  for (Tensor& rows : inputs)
    rows = Reshaped(Transposed(rows, Chained({kept, reduced})), {width, length});
  if (extreme) inputs = Contenders(*extreme, std::move(inputs));
  while (inputs[0].dims[1] > kGroup) inputs = WithGroupsReduced(combine, inputs, kGroup);
  Tensors results = ReduceInOrder(combine, std::move(inputs), std::move(initial), {1});
  for (Tensor& result : results) result = Reshaped(result, sizes);
  return results;
}

}  // namespace

Tensors ReduceInOrder(const LaneProgram& combine, Tensors inputs, Tensors initial,
                      const Index& dims) {
  const size_t arity = inputs.size();
  TrimToCommonSizes(inputs);
  ConvertToInputs(combine, 0, initial);
  ConvertToInputs(combine, arity, inputs);
  const Index kept = OtherDims(inputs[0].rank(), dims), reduced = OtherDims(inputs[0].rank(), kept);
  const Index sizes = Picked(inputs[0].dims, kept);
  const int64_t width = Product(sizes), length = Product(Picked(inputs[0].dims, reduced));
  Tensors results;
  std::vector<Walker> totals, layers;
  for (size_t i = 0; i < arity; ++i) {
    const Tensor start = Broadcast(initial[i], sizes, Sequence(0, initial[i].rank()));
    totals.emplace_back(results.emplace_back(Copied(start)));
    layers.emplace_back(Transposed(inputs[i], Chained({reduced, kept})));
  }
  if (length == 0) return results;
  constexpr int64_t kLanes = kBlockLanes / 4;
  const int64_t grain = ItemsPerTask(kLanes * length) * kLanes;
  ForEachRange(width, grain, [&](int64_t begin, int64_t size) {
    LaneRunner runner(combine, std::min(size, kLanes));
    for (int64_t first = begin; first < begin + size; first += kLanes) {
      const int64_t count = std::min(kLanes, begin + size - first);
      for (int64_t layer = 0; layer < length; ++layer) {
        for (size_t i = 0; i < arity; ++i) {
          if (layer == 0) runner.Load(i, totals[i], first, count);
          if (layer > 0) runner.FeedBack(i, i, count);
          runner.Load(arity + i, layers[i], layer * width + first, count);
        }
        runner.Run(count);
      }
      for (size_t i = 0; i < arity; ++i) runner.Store(i, totals[i], first, count);
    }
  });
  return results;
}

Tensor ReduceFreely(Op op, const Tensor& input, const Tensor& initial, const Index& dims) {
  if (input.count() == 0)
    return Broadcast(initial, Picked(input.dims, OtherDims(input.rank(), dims)));
  const ElementType& wide = WideType(*input.type);
  if (runs_plainly)
    return Converted(ReduceInOrder(BinaryProgram(op, wide), {input}, {initial}, dims)[0],
                     *input.type);
  return Converted(Apply(op, {Converted(initial, wide), WideTotals(op, input, dims)}), *input.type);
}

Tensor ReduceProduced(Op op, const LaneProgram& producer, std::span<const Tensor> inputs,
                      const Index& sizes, const Tensor& initial, const Index& dims) {
  const auto is_flat = [](const Tensor& input) { return input.is_dense() || input.is_uniform(); };
  if (sizes.size() > 1 && dims.size() == sizes.size() && std::ranges::all_of(inputs, is_flat)) {
    // The slabs of a vector are dense, and so are read without a copy.
    const Index length = {Product(sizes)};
    Tensors vectors;
    for (const Tensor& input : inputs)
      vectors.push_back(input.rank() == 0 ? input : Reshaped(input, length));
    return ReduceProduced(op, producer, vectors, length, initial, {0});
  }
  const int64_t dim = std::ranges::max_element(sizes) - sizes.begin();
  const int64_t thickness = CeilDiv(kSlabElements, Product(sizes) / sizes[dim]);
  const Index kept = OtherDims(std::ssize(sizes), dims);
  const int64_t place = std::ranges::find(kept, dim) - kept.begin();
  const ElementType& wide = WideType(*initial.type);
  const Tensor totals = Copied(Broadcast(Converted(initial, wide), Picked(sizes, kept)));
  for (int64_t first = 0; first < sizes[dim]; first += thickness) {
    const int64_t count = std::min(thickness, sizes[dim] - first);
    Tensors slabs;
    for (const Tensor& input : inputs)
      slabs.push_back(input.rank() == 0 ? input : Narrowed(input, dim, first, count));
    Tensor values;
    Map(producer, slabs, {&values, 1});
    const Tensor own = place < std::ssize(kept) ? Narrowed(totals, place, first, count) : totals;
    CopyInto(Apply(op, {own, WideTotals(op, values, dims)}), own);
  }
  return totals;
}

Kernel MakeMap(const Setup& setup) {
  return [function = setup.function(0)](Call& call) {
    ConvertToInputs(*function, 0, call.operands);
    Map(*function, call.operands, call.results);
  };
}

// The operands are the inputs, and then an initial value for each.
Kernel MakeReduce(const Setup& setup) {
  const Function combine = setup.function(0);
  const bool selects = OnlySelects(*combine) && !runs_plainly;
  const Index dims = setup.attributes().dimensions();
  const int64_t length = Product(Picked(setup.site.operand_shape(0).dims, dims));
  const std::optional<Op> extreme = selects ? SoughtExtreme(*combine, length) : std::nullopt;
  return [combine, selects, extreme, dims, op = combine->AsCommutativeOperation()](Call& call) {
    const Operands in = call.operands;
    if (op) {
      ConvertToInputs(*combine, 0, in);
      call.results[0] = ReduceFreely(*op, in[0], in[1], dims);
      return;
    }
    const auto middle = in.begin() + std::ssize(call.results);
    const Tensors inputs(in.begin(), middle), initial(middle, in.end());
    std::ranges::move(selects ? ReduceInGroups(*combine, extreme, inputs, initial, dims)
                              : ReduceInOrder(*combine, inputs, initial, dims),
                      call.results.begin());
  };
}

// The operands and the results both end in the carries.
Kernel MakeScan(const Setup& setup) {
  const Attributes attributes = setup.attributes();
  const size_t carries = attributes.carry_count();
  const size_t inputs = setup.site.instruction.operands.size() - carries;
  const std::vector<const Shape*> shapes = LeavesOf(setup.shape());
  const int64_t dim = setup.only_dimension();
  const int64_t length = (inputs > 0 ? setup.site.operand_shape(0) : setup.result()).dims.at(dim);
  return [=, step = setup.subroutine(0), backwards = attributes.scans_backwards()](Call& call) {
    ThrowUnless(call.operands.size() == inputs + carries, "a scan's operands are no arrays");
    const size_t outputs = call.results.size() - carries;
    for (size_t i = 0; i < outputs; ++i)
      call.results[i] = Zeroed(*shapes[i]->type, shapes[i]->dims);
    std::ranges::move(call.operands.last(carries), call.results.begin() + outputs);
    for (int64_t done = 0; done < length; ++done) {
      const int64_t position = backwards ? length - 1 - done : done;
      Tensors values;
      for (const Tensor& input : call.operands.first(inputs))
        values.push_back(At(input, dim, position));
      std::ranges::move(call.results.last(carries), back_inserter(values));
      values = step(std::move(values));
      for (size_t i = 0; i < outputs; ++i)
        CopyInto(Converted(values[i], *shapes[i]->type), At(call.results[i], dim, position));
      std::move(values.begin() + outputs, values.end(), call.results.begin() + outputs);
    }
  };
}

}  // namespace xlatool::eval
