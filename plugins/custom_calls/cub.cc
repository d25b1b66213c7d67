// The sorts and scans of CUB, which XLA uses on a GPU. Their last result is scratch memory.
#include <algorithm>
#include <numeric>

#include "eval/kernels/custom_call.h"
#include "eval/kernels/movement.h"
#include "eval/kernels/sort.h"
#include "eval/lanes/lane.h"
#include "eval/lanes/map.h"
#include "eval/tensor/copy.h"
#include "eval/tensor/views.h"
#include "hlo/transform/widen.h"
#include "options.h"

namespace xlatool::eval {
namespace {

// All operands follow the first, so a tracer can pass its labels as further ones.
Kernel MakeRadixSort(const Setup& setup) {
  const RoutineOptions options(setup);
  const Index& dims = setup.result().dims;
  ThrowUnless(!dims.empty(), "a scalar cannot be sorted");
  ThrowUnless(!options.Has("batch_size") ||
                  options.Count("batch_size") == Product(Index(dims.begin(), dims.end() - 1)),
              "its batch_size is not the number of its rows");
  return [is_descending = options.IsSet("descending")](Call& call) {
    call.RequireCounts(1, call.operands.size());
    std::ranges::move(SortedByKeys(call.operands, is_descending), call.results.begin());
  };
}

// CUB adds in a tree. Summing floats in f64 keeps the error of this loop below that of the tree.
Tensor CumulativeSums(const Tensor& rows) {
  const Tensor sums = Copied(Converted(rows, WideType(Widest(*rows.type))));
  WithLaneType(LaneOf(*sums.type), [&]<class T>(T) {
    using Term = Wrapping<T>;
    const int64_t length = sums.dims.back();
    for (Term* row = sums.As<Term>(); row != sums.As<Term>() + sums.count(); row += length)
      std::partial_sum(row, row + length, row);
  });
  return sums;
}

// The options cut the operand's memory into rows.
Kernel MakeCubScan(const Setup& setup) {
  const RoutineOptions options(setup);
  const std::string kind = options.Choice("kind");
  if ((kind != "1" && kind != "SUM") || options.Count("vector_length") != 1)
    Throw(Unsupported("only sums along rows of single elements are supported"));
  const Shape& shape = setup.result();
  const int64_t rows = options.Count("column_length"), length = options.Count("row_length");
  ThrowUnless(__int128_t{rows} * length == Product(shape.dims),
              "its row_length and column_length do not fit its result");
  const Index reversed = options.IsSet("is_reverse") ? Index{1} : Index();
  return [&shape, rows, length, reversed](Call& call) {
    call.RequireCounts(1, 1);
    ThrowUnless(call.operands[0].dims == shape.dims, "its operand and result differ in size");
    const Tensor terms = Reshaped(MemoryOf(call.operands[0], shape), {rows, length});
    call.results[0] =
        FromMemory(Reversed(CumulativeSums(Reversed(terms, reversed)), reversed), shape);
  };
}

const CustomCalls kCubCalls = {
    {"__cub$DeviceRadixSort*", MakeRadixSort},
    {"xla.gpu.ext.cub_sort_*", MakeRadixSort},
    {"xla.gpu.ext.cub_scan*", MakeCubScan},
};

}  // namespace
}  // namespace xlatool::eval
