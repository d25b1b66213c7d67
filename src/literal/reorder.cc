#include "literal/reorder.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>

#include "core/invariant.h"
#include "core/number_text.h"
#include "io/generated.h"
#include "shape/text.h"

namespace xlatool {
namespace {

// A dimension of the view. `from` and `to` are the signed source and target strides in bytes.
struct Axis {
  int64_t count;
  int64_t from;
  int64_t to = 0;
};

// Copies a box of elements out of the source, visiting it in the source's order.
class BoxCopier {
 public:
  BoxCopier(const Bytes& source, int64_t width) : source_(source), width_(width) {}

  absl::Status Copy(std::vector<Axis> axes, int64_t from, char* to) {
    for (Axis& axis : axes) {
      if (axis.from >= 0) continue;
      from += axis.from * (axis.count - 1);
      to += axis.to * (axis.count - 1);
      axis = {axis.count, -axis.from, -axis.to};
    }
    std::sort(axes.begin(), axes.end(),
              [](const Axis& a, const Axis& b) { return a.from > b.from; });
    return Read(axes, from, to);
  }

 private:
  static constexpr int64_t kChunk = 256 * kKiB;
  static constexpr int64_t kMaxReadGap = 4 * kKiB;  // A gap up to this size is read, not skipped.

  absl::Status Read(std::span<const Axis> axes, int64_t from, char* to) {
    if (axes.empty()) return source_.Read(from, width_, to);
    const Axis& outer = axes[0];
    int64_t inner_span = width_;
    for (const Axis& axis : axes.subspan(1)) inner_span += axis.from * (axis.count - 1);
    const int64_t rows_per_read =
        outer.from - inner_span > kMaxReadGap ? 1 : std::max<int64_t>(kChunk / outer.from, 1);
    for (int64_t i = 0; i < outer.count; i += rows_per_read) {
      if (inner_span > kChunk) {
        RETURN_IF_ERROR(Read(axes.subspan(1), from + i * outer.from, to + i * outer.to));
        continue;
      }
      const Axis group{std::min(rows_per_read, outer.count - i), outer.from, outer.to};
      chunk_.resize(inner_span + (group.count - 1) * outer.from);
      RETURN_IF_ERROR(source_.Read(from + i * outer.from, chunk_.size(), chunk_.data()));
      Scatter(group, axes.subspan(1), chunk_.data(), to + i * outer.to);
    }
    return absl::OkStatus();
  }

  template <size_t kWidth>
  static void CopyRow(Axis axis, const char* from, char* to) {
    for (int64_t i = 0; i < axis.count; ++i)
      std::memcpy(to + i * axis.to, from + i * axis.from, kWidth);
  }

  void Scatter(Axis axis, std::span<const Axis> inner, const char* from, char* to) const {
    if (!inner.empty()) {
      for (int64_t i = 0; i < axis.count; ++i)
        Scatter(inner[0], inner.subspan(1), from + i * axis.from, to + i * axis.to);
      return;
    }
    switch (width_) {
      case 1: return CopyRow<1>(axis, from, to);
      case 2: return CopyRow<2>(axis, from, to);
      case 4: return CopyRow<4>(axis, from, to);
      case 8: return CopyRow<8>(axis, from, to);
      default: return CopyRow<16>(axis, from, to);
    }
  }

  const Bytes& source_;
  int64_t width_;
  std::string chunk_;
};

// A strided view in row-major order, materialized one slab at a time. A slab is a contiguous box of
// the view: it has the leading indices fixed, a range of the next, and all of the rest.
class StridedSource final : public Source {
 public:
  StridedSource(Bytes source, int64_t width, int64_t start, std::vector<Axis> axes, uint64_t size)
      : Source(source.name(), size),
        source_(std::move(source)),
        width_(width),
        start_(start),
        axes_(std::move(axes)) {}

  absl::Status Read(uint64_t offset, size_t size, char* out) const override {
    const std::lock_guard lock(mutex_);
    for (size_t done; size > 0; offset += done, out += done, size -= done) {
      if (!slabs_[0].Holds(offset)) std::swap(slabs_[0], slabs_[1]);
      if (!slabs_[0].Holds(offset)) RETURN_IF_ERROR(Fill(static_cast<int64_t>(offset), slabs_[0]));
      done = slabs_[0].data.copy(out, size, offset - slabs_[0].start);
    }
    // Free the slabs at the end, or a file with many arrays would keep those of every array.
    if (offset == this->size() && offset > kMiB) {
      for (Slab& slab : slabs_) std::string().swap(slab.data);
    }
    return absl::OkStatus();
  }

 private:
  static constexpr int64_t kSlabBytes = 40 * kMiB;

  struct Slab {
    bool Holds(uint64_t offset) const { return offset - start < data.size(); }

    uint64_t start = 0;
    std::string data;
  };

  absl::Status Fill(int64_t offset, Slab& slab) const {
    int64_t from = start_, begin = 0;
    size_t cut = 0;
    for (; axes_[cut].to > kSlabBytes; ++cut) {
      const int64_t index = (offset - begin) / axes_[cut].to;
      from += index * axes_[cut].from;
      begin += index * axes_[cut].to;
    }
    std::vector<Axis> box(axes_.begin() + static_cast<ptrdiff_t>(cut), axes_.end());
    const int64_t rows = kSlabBytes / box[0].to, first = (offset - begin) / box[0].to / rows * rows;
    box[0].count = std::min(rows, box[0].count - first);
    slab.start = begin + first * box[0].to;
    slab.data.resize(box[0].count * box[0].to);
    absl::Status status =
        BoxCopier(source_, width_).Copy(box, from + first * box[0].from, slab.data.data());
    if (!status.ok()) slab.data.clear();
    return status;
  }

  Bytes source_;
  int64_t width_, start_;
  std::vector<Axis> axes_;
  mutable std::mutex mutex_;
  // The two latest slabs. Threads do not all move on to the next slab at the same time.
  mutable std::array<Slab, 2> slabs_;
};

// Returns the distance in bytes between neighbours along each dimension, or 0s for an empty array.
Index ByteStrides(const Literal& array) {
  Index strides = Strides(array.shape);
  for (int64_t& stride : strides) stride *= array.data.empty() ? 0 : array.type().bytes();
  return strides;
}

Bytes View(const Literal& array, int64_t start, std::vector<Axis> axes) {
  std::erase_if(axes, [](const Axis& axis) { return axis.count == 1; });
  int64_t size = array.type().bytes();
  bool contiguous = true;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    axis->to = size;
    contiguous &= axis->from == size;
    size *= axis->count;
  }
  if (contiguous || size == 0) return array.data.Slice(std::max<int64_t>(start, 0), size);
  return Bytes(std::make_shared<StridedSource>(array.data, array.type().bytes(), start,
                                               std::move(axes), size));
}

struct Selection {
  int64_t start, step, count;
};

absl::StatusOr<Selection> SelectRange(const std::vector<std::string_view>& fields, int64_t size) {
  std::array<std::optional<int64_t>, 3> numbers;
  if (fields.size() > 3) return Error("a range has at most two colons");
  for (size_t i = 0; i < fields.size(); ++i) {
    numbers[i] = ParseInteger(Trim(fields[i]));
    if (!numbers[i] && !Trim(fields[i]).empty())
      return Error(Quote(fields[i]), " is not an integer");
  }
  const int64_t longest = std::max<int64_t>(size, 1),
                step = std::clamp(numbers[2].value_or(1), -longest, longest);
  if (step == 0) return Error("the step cannot be 0");
  const int64_t lowest = step > 0 ? 0 : -1, highest = step > 0 ? size : size - 1;
  const auto bound = [&](std::optional<int64_t> number, int64_t otherwise) {
    if (!number) return otherwise;
    return std::clamp(*number < 0 ? *number + size : *number, lowest, highest);
  };
  const int64_t start = bound(numbers[0], step > 0 ? lowest : highest),
                stop = bound(numbers[1], step > 0 ? highest : lowest);
  const int64_t length = step > 0 ? stop - start : start - stop;
  return Selection{start, step, length > 0 ? (length - 1) / std::abs(step) + 1 : 0};
}

}  // namespace

Literal RowMajor(const Literal& array) {
  return WithLayout(array, RowMajorLayout(array.shape.rank()));
}

Literal WithLayout(const Literal& array, const Layout& layout) {
  const Index strides = ByteStrides(array);
  std::vector<Axis> axes;
  for (auto dim = layout.minor_to_major.rbegin(); dim != layout.minor_to_major.rend(); ++dim) {
    axes.push_back({array.sizes[*dim], strides[*dim]});
  }
  return {{array.shape.type, array.sizes, std::vector<bool>(array.sizes.size()), layout},
          array.sizes,
          View(array, 0, std::move(axes))};
}

absl::StatusOr<Literal> Slice(const Literal& array, std::string_view notation) {
  if (!array.shape.is_array())
    return Error("only an array can be sliced, not ", ShapeText(array.shape));
  notation = Trim(notation);
  if (ConsumePrefix(notation, "[")) ConsumeSuffix(notation, "]");
  std::vector<std::string_view> entries = Split(notation, ',');
  for (std::string_view& entry : entries) entry = Trim(entry);
  if (entries.back().empty()) entries.pop_back();
  auto rest = std::find(entries.begin(), entries.end(), "...");
  if (rest != entries.end()) rest = entries.erase(rest);
  if (entries.size() > array.sizes.size()) {
    return Error("the slice has ", entries.size(), " entries, but ", ShapeText(array.shape),
                 " has ", Count(array.shape.rank(), "dimension"));
  }
  entries.insert(rest, array.sizes.size() - entries.size(), ":");

  const Index strides = ByteStrides(array);
  std::vector<Axis> axes;
  Index dims;
  int64_t start = 0;
  for (size_t dim = 0; dim < entries.size(); ++dim) {
    const int64_t size = array.sizes[dim], stride = strides[dim];
    if (Contains(entries[dim], ":")) {
      ASSIGN_OR_RETURN(const Selection range, In(Cat("slice entry ", Quote(entries[dim])),
                                                 SelectRange(Split(entries[dim], ':'), size)));
      start += range.start * stride;
      axes.push_back({range.count, range.step * stride});
      dims.push_back(range.count);
      continue;
    }
    const std::optional<int64_t> index = ParseInteger(entries[dim]);
    if (!index)
      return Error("slice entry ", Quote(entries[dim]),
                   " is neither an index nor a range such as 2:5");
    if (*index < -size || *index >= size)
      return Error("index ", *index, " is outside dimension ", dim, ", whose size is ", size);
    start += (*index < 0 ? *index + size : *index) * stride;
  }
  return Literal{ArrayShape(array.type(), dims), dims, View(array, start, std::move(axes))};
}

Literal Box(const Literal& array, const Index& starts, const Index& sizes) {
  const Index strides = ByteStrides(array);
  std::vector<Axis> axes;
  int64_t start = 0;
  for (size_t dim = 0; dim < sizes.size(); ++dim) {
    INVARIANT(starts[dim] + sizes[dim] <= array.sizes[dim]);
    axes.push_back({sizes[dim], strides[dim]});
    start += starts[dim] * strides[dim];
  }
  return {ArrayShape(array.type(), sizes), sizes, View(array, start, std::move(axes))};
}

absl::StatusOr<Literal> Embed(const Literal& array, const Shape& shape) {
  Literal full = RowMajor(array);
  if (full.sizes != shape.dims) {
    ASSIGN_OR_RETURN(const uint64_t size, DataBytes(shape));
    const size_t row_bytes = shape.dims.back() * shape.type->bytes();
    const auto make_rows = [values = full, dims = shape.dims, row_bytes](uint64_t first,
                                                                         size_t count, char* out) {
      std::memset(out, 0, count * row_bytes);
      for (size_t i = 0; i < count; ++i) {
        const auto start =
            Locate(values.shape, Unravel(static_cast<int64_t>(first + i) * dims.back(), dims));
        if (start.ok())
          RETURN_IF_ERROR(values.Read(start->linear, values.sizes.back(), out + i * row_bytes));
      }
      return absl::OkStatus();
    };
    full = {ArrayShape(*shape.type, shape.dims), shape.dims,
            Generate(array.data.name(), size, row_bytes, make_rows)};
  }
  return MakeArray(shape, WithLayout(full, Layout{shape.minor_to_major()}).data, array.sizes);
}

}  // namespace xlatool
