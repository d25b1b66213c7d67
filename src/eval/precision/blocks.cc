#include "eval/precision/blocks.h"

#include <algorithm>

#include "eval/lanes/runner.h"
#include "eval/precision/rounding.h"

namespace xlatool::eval {

Columns::Columns(std::span<const Tensor> arrays) {
  for (const Tensor& array : arrays) {
    const Tensor& reals = arrays_.emplace_back(array.type->is_complex() ? AsReals(array) : array);
    columns_.push_back(program_.Add({Op::kConvert}, {program_.AddInput(*reals.type)}, Types().f64));
  }
  program_.Keep(columns_);
}

void Columns::Compute(const Elementwise& what, std::span<const size_t> operands) {
  LaneProgram::Values values;
  for (const size_t operand : operands) values.push_back(columns_[operand]);
  columns_.push_back(program_.Add(what, values, Types().f64));
  program_.Keep(columns_);
}

void Columns::ComputeInto(size_t column, const Elementwise& what,
                          std::span<const size_t> operands) {
  Compute(what, operands);
  columns_[column] = columns_.back();
  columns_.pop_back();
  program_.Keep(columns_);
  written_ = column;
}

void Columns::ForEachBlock(int64_t begin, int64_t size,
                           absl::FunctionRef<void(const Block&)> use) const {
  constexpr int64_t kBlock = 512;  // Seven columns of this length fit in the L1 cache.
  const std::vector<Walker> readers(arrays_.begin(), arrays_.end());
  LaneRunner runner(program_, std::min(kBlock, size));
  std::vector<const double*> columns(columns_.size());
  std::vector<std::string_view> upcoming;
  for (int64_t first = begin; first < begin + size; first += kBlock) {
    const int64_t count = std::min(kBlock, begin + size - first);
    upcoming.clear();
    for (size_t i = 0; i < readers.size(); ++i) {
      if (first == begin || !readers[i].is_uniform()) runner.Load(i, readers[i], first, count);
      if (first + 2 * count <= arrays_[i].count() && readers[i].Direct(first))
        upcoming.emplace_back(readers[i].Direct(first + count), count * arrays_[i].type->bytes());
    }
    if (written_) runner.Aim(*written_, readers[*written_].Direct(first));
    runner.Run(count);
    if (written_) runner.Store(*written_, readers[*written_], first, count);
    for (size_t i = 0; i < columns.size(); ++i)
      columns[i] = static_cast<const double*>(runner.LanesOf(columns_[i]));
    Prefetcher ahead(upcoming);
    use({columns, count, &ahead});
  }
}

}  // namespace xlatool::eval
