// Parallel sums over the elements of several arrays. Errors are thrown (core/failure.h).

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "eval/lanes/program.h"
#include "eval/tensor/prefetcher.h"
#include "eval/tensor/tasks.h"

namespace xlatool::eval {

// The same elements of each column, as doubles.
struct Block {
  std::span<const double* const> columns;
  int64_t count;
  Prefetcher* ahead;  // Loops that call this as they go find the next block in the cache.
};

// Equally sized arrays, read block by block as AsReals would give them. None is converted whole.
class Columns {
 public:
  explicit Columns(std::span<const Tensor> arrays);

  // Adds a last column, which is an operation in f64 on the columns with these numbers.
  void Compute(const Elementwise& what, std::span<const size_t> operands);
  // The same for a column that exists, whose dense array of f64 is then written and not read.
  void ComputeInto(size_t column, const Elementwise& what, std::span<const size_t> operands);

  int64_t count() const { return arrays_[0].count(); }
  void ForEachBlock(int64_t begin, int64_t size, absl::FunctionRef<void(const Block&)> use) const;

 private:
  Tensors arrays_;
  LaneProgram program_;
  std::vector<LaneProgram::Value> columns_;
  std::optional<size_t> written_;
};

// Calls `add(sums, block)` for each block. The tasks' sums are combined in order by `Sums::Merge`.
template <class Sums, class Add>
Sums SumOverBlocks(const Columns& columns, Add add) {
  std::vector<Sums> by_task(CeilDiv(columns.count(), kTaskElements));
  ForEachRange(columns.count(), kTaskElements, [&](int64_t begin, int64_t size) {
    Sums sums;
    columns.ForEachBlock(begin, size, [&](const Block& block) { add(sums, block); });
    by_task[begin / kTaskElements] = sums;
  });
  Sums all;
  for (const Sums& sums : by_task) all.Merge(sums);
  return all;
}

// The same, but calls `add(sums, values)` with the arrays' elements at each index.
template <class Sums, class Add>
Sums SumOver(std::span<const Tensor> arrays, Add add) {
  return SumOverBlocks<Sums>(Columns(arrays), [&](Sums& sums, const Block& block) {
    std::vector<double> values(arrays.size());
    for (int64_t element = 0; element < block.count; ++element) {
      for (size_t i = 0; i < values.size(); ++i) values[i] = block.columns[i][element];
      add(sums, values);
    }
  });
}

}  // namespace xlatool::eval
