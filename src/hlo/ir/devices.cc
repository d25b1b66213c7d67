#include "hlo/ir/devices.h"

#include <algorithm>

#include "core/limits.h"
#include "shape/size.h"
#include "shape/text.h"

namespace xlatool {
namespace {

// One dimension of an Iota after its transposition: ids step by `stride`.
struct Segment {
  int64_t size, stride;
};
using Segments = std::vector<Segment>;

Segments ToSegments(const Iota& iota) {
  Segments segments;
  for (const int64_t dim : iota.permutation)
    segments.push_back({iota.reshape[dim], Product(std::span(iota.reshape).subspan(dim + 1))});
  return segments;
}

Iota FromSegments(const Segments& segments) {
  Segments merged;
  for (const Segment& next : segments) {
    if (next.size == 1) continue;
    if (!merged.empty() && merged.back().stride == next.size * next.stride) {
      merged.back() = {merged.back().size * next.size, next.stride};
    } else {
      merged.push_back(next);
    }
  }
  if (merged.empty()) return {{1}, {0}};
  Iota iota{Index(merged.size()), {}};
  for (const Segment& segment : merged) {
    iota.permutation.push_back(
        std::count_if(merged.begin(), merged.end(),
                      [&](const Segment& other) { return other.stride > segment.stride; }));
    iota.reshape[iota.permutation.back()] = segment.size;
  }
  return iota;
}

// Returns the segments that make up each of `dims`, or nullopt if their sizes do not divide evenly.
std::optional<std::vector<Segments>> Regroup(const Iota& iota, const Index& dims) {
  Segments rest = ToSegments(iota);
  std::reverse(rest.begin(), rest.end());
  std::vector<Segments> groups;
  for (int64_t wanted : dims) {
    Segments& group = groups.emplace_back();
    while (wanted > 1) {
      Segment& next = rest.back();
      const int64_t taken = std::min(wanted, next.size);
      if (wanted % taken != 0 || next.size % taken != 0) return std::nullopt;
      next.size /= taken;
      wanted /= taken;
      group.push_back({taken, next.stride * next.size});
      if (next.size == 1) rest.pop_back();
    }
  }
  return groups;
}

Iota FromGroups(const std::vector<Segments>& groups, const Index& order) {
  Segments all;
  for (const int64_t dim : order) all.insert(all.end(), groups[dim].begin(), groups[dim].end());
  return FromSegments(all);
}

// Returns the ids that a row-major walk over `segments` visits.
Index Enumerate(const Segments& segments) {
  Index ids = {0};
  for (const Segment& segment : segments) {
    Index finer;
    for (const int64_t id : ids) {
      for (int64_t i = 0; i < segment.size; ++i) finer.push_back(id + i * segment.stride);
    }
    ids = std::move(finer);
  }
  return ids;
}

absl::Status Expand(DeviceArray& array) {
  constexpr int64_t kMaxListedDevices = 1 << 22;
  if (!array.list.empty()) return absl::OkStatus();
  if (Product(array.dims) > kMaxListedDevices)
    return PastLimit("a list of more than ", kMaxListedDevices, " devices would be needed");
  array.list = Enumerate(ToSegments(std::exchange(array.iota, {})));
  return absl::OkStatus();
}

}  // namespace

std::optional<int64_t> DeviceCount(const Index& dims) {
  int64_t count = 1;
  for (const int64_t size : dims) {
    if (size <= 0 || dims.size() > kMaxRank || __builtin_mul_overflow(count, size, &count))
      return std::nullopt;
  }
  return count;
}

absl::StatusOr<Iota> Simplify(const Iota& iota, std::optional<int64_t> count) {
  if (!count || DeviceCount(iota.reshape) != count)
    return Error("the devices ", IndexText(iota.reshape),
                 " do not fill the dimensions before them");
  const Index identity = Sequence(0, std::ssize(iota.reshape));
  if (!std::is_permutation(iota.permutation.begin(), iota.permutation.end(), identity.begin(),
                           identity.end())) {
    return Error("T(", Join(iota.permutation, ","), ") must name each dimension of ",
                 IndexText(iota.reshape), " once");
  }
  return FromSegments(ToSegments(iota));
}

absl::StatusOr<Index> ListDevices(const Iota& iota) {
  DeviceArray array{iota.reshape};
  ASSIGN_OR_RETURN(array.iota, Simplify(iota, DeviceCount(iota.reshape)));
  RETURN_IF_ERROR(Expand(array));
  return std::move(array.list);
}

absl::Status DeviceArray::Transpose(const Index& order) {
  if (const auto groups = list.empty() ? Regroup(iota, dims) : std::nullopt) {
    iota = FromGroups(*groups, order);
  } else if (!std::is_sorted(order.begin(), order.end())) {
    Index moved = order;
    std::erase_if(moved, [&](int64_t dim) { return dims[dim] == 1; });
    if (!std::is_sorted(moved.begin(), moved.end())) {
      RETURN_IF_ERROR(Expand(*this));
      Index places = Enumerate(ToSegments({dims, order}));
      for (int64_t& place : places) place = list[place];
      list = std::move(places);
    }
  }
  const Index old = dims;
  for (size_t i = 0; i < order.size(); ++i) dims[i] = old[order[i]];
  return absl::OkStatus();
}

absl::Status DeviceArray::SortGroups() {
  const int64_t size = dims.back();
  if (auto groups = list.empty() ? Regroup(iota, {Product(dims) / size, size}) : std::nullopt) {
    std::sort(groups->back().begin(), groups->back().end(),
              [](const Segment& a, const Segment& b) { return a.stride > b.stride; });
    iota = FromGroups(*groups, {0, 1});
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(Expand(*this));
  for (auto group = list.begin(); group != list.end(); group += size)
    std::sort(group, group + size);
  return absl::OkStatus();
}

}  // namespace xlatool
