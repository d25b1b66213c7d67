#include "hlo/transform/probe_table.h"

#include <algorithm>
#include <numeric>

namespace xlatool::probing {
namespace {

using namespace library;  // NOLINT(google-build-using-namespace): it is the language of formulas.

constexpr int kShardDim = 0, kRowDim = 1, kColumnDim = 2, kTableRank = 3;

Term Counting(Term table, int dim) {
  return Cast(library::Iota(*table.formula, kTableRank, dim, table.dims()[dim]), CellType());
}

Term IsAt(Term table, int dim, int64_t position) {
  const Term counted = Counting(table, dim);
  return Compare(counted, "EQ", Like(counted, static_cast<double>(position)));
}

Term WithHeader(Term table, absl::FunctionRef<Term(Term)> change) {
  const Term header = change(Slice(table, kRowDim, 0, 1));
  return Update(table, kRowDim, table.formula->Scalar(TypeNamed("s32"), 0), header);
}

Term Advanced(Term header, int64_t column) {
  return header + Cast(IsAt(header, kColumnDim, column), CellType());
}

// Returns the record with the earliest time, and of equal ones that of the first shard.
Term EarliestRecord(Term records) {
  const Term time = Slice(records, kColumnDim, 0, 1);
  // An empty record has the time 0, which wraps around here and so comes last.
  const Term order = time - Like(time, 1);
  const Term is_earliest =
      Compare(order, "EQ", Reduce(Op::kMinimum, order, {kShardDim}, UINT32_MAX));
  const Term shards = Counting(records, kShardDim);
  const Term owner =
      Reduce(Op::kMinimum, Select(is_earliest, shards, UINT32_MAX), {kShardDim}, UINT32_MAX);
  return Sum(Select(Compare(shards, "EQ", owner), records, 0), {kShardDim});
}

// Reduces the first dimension.
Term Combined(Term rows, const Columns& columns) {
  Terms parts;
  if (columns.sums > 0)
    parts.push_back(CountCell(Sum(InF32(Slice(rows, kColumnDim, 0, columns.sums)), {kShardDim})));
  if (columns.maxima > 0) {
    const Term maxima = Slice(rows, kColumnDim, columns.sums, columns.maxima);
    parts.push_back(Reduce(Op::kMaximum, maxima, {kShardDim}, 0));
  }
  for (size_t i = 0; i < columns.records.size(); ++i) {
    parts.push_back(
        EarliestRecord(Slice(rows, kColumnDim, columns.RecordStart(i), columns.records[i])));
  }
  return Concatenate(parts, kColumnDim);
}

}  // namespace

int64_t Columns::RecordStart(size_t record) const {
  return std::accumulate(records.begin(), records.begin() + static_cast<ptrdiff_t>(record),
                         sums + maxima);
}

int64_t Columns::width() const { return RecordStart(records.size()); }

Term CellOf(Term table, int64_t row, int64_t column) {
  return Reshape(Slice(Slice(table, kRowDim, row, 1), kColumnDim, column, 1), {});
}

Term RowOf(const Terms& cells) {
  Terms parts;
  for (const Term& cell : cells) parts.push_back(Reshape(cell, {1, 1, 1}));
  return Concatenate(parts, kColumnDim);
}

Term CountCell(Term count) {
  constexpr double kLargestF32BelowLimit = 4294967040.0;
  return Cast(Apply(Op::kMinimum, {count, Like(count, kLargestF32BelowLimit)}), CellType());
}

Terms TimeCells(Term table, Term happened, int64_t depth) {
  const Term clock = CellOf(table, 0, kClock);
  Terms cells = {Select(happened, clock + Like(clock, 1), 0)};
  for (int64_t loop = 0; loop < depth; ++loop)
    cells.push_back(Select(happened, CellOf(table, 0, kIterations + loop), 0));
  return cells;
}

Term WithRows(Term table, int64_t first_row, Term rows, const Columns& columns) {
  const Term old = Slice(table, kRowDim, first_row, rows.dims()[kRowDim]);
  const Term start = table.formula->Scalar(TypeNamed("s32"), static_cast<double>(first_row));
  return Update(table, kRowDim, start, Combined(Concatenate({old, rows}, kShardDim), columns));
}

// The first iteration wraps the count around to 0.
Term BeforeLoop(Term table, int64_t depth) {
  return WithHeader(table, [&](Term header) {
    return Select(IsAt(header, kColumnDim, kIterations + depth), UINT32_MAX, header);
  });
}

Term BeginIteration(Term table, int64_t depth) {
  return WithHeader(
      table, [&](Term header) { return Advanced(Advanced(header, kClock), kIterations + depth); });
}

Term AfterLoop(Term table) {
  return WithHeader(table, [](Term header) { return Advanced(header, kClock); });
}

Term Spread(Term table, int64_t shards, const Columns& columns) {
  const Term copies = Broadcast(table, {shards, table.dims()[kRowDim], table.dims()[kColumnDim]});
  const Term shard = Counting(copies, kShardDim), column = Counting(copies, kColumnDim);
  const Term zero = Like(shard, 0);
  // Only the first shard carries the sums so far, or they would count several times.
  const Term is_copied_sum = (zero < shard) & (zero < Counting(copies, kRowDim)) &
                             (column < Like(column, static_cast<double>(columns.sums)));
  const Term is_shard_cell = IsAt(copies, kRowDim, 0) & IsAt(copies, kColumnDim, kShard);
  return Select(is_shard_cell, copies * static_cast<double>(shards) + shard,
                Select(is_copied_sum, 0, copies));
}

Term Gathered(Term tables, const Columns& columns) {
  const Term header = Reduce(Op::kMaximum, Slice(tables, kRowDim, 0, 1), {kShardDim}, 0);
  const Term outer_shard = header / Like(header, static_cast<double>(tables.dims()[kShardDim]));
  const Term rows = Slice(tables, kRowDim, 1, tables.dims()[kRowDim] - 1);
  return Concatenate(
      {Select(IsAt(header, kColumnDim, kShard), outer_shard, header), Combined(rows, columns)},
      kRowDim);
}

}  // namespace xlatool::probing
