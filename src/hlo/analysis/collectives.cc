#include "hlo/analysis/collectives.h"

#include <algorithm>
#include <map>
#include <set>

#include "hlo/analysis/signature.h"
#include "hlo/ir/devices.h"
#include "hlo/text/attributes.h"
#include "shape/proto.h"
#include "shape/size.h"
#include "shape/text.h"

namespace xlatool {
namespace {

using Groups = std::vector<Index>;

Groups Chunks(const Index& ids, int64_t size) {
  Groups groups;
  for (size_t start = 0; size > 0 && start + size <= ids.size(); start += size)
    groups.emplace_back(&ids[start], &ids[start] + size);
  return groups;
}

absl::StatusOr<Groups> FromIota(const xla::IotaReplicaGroupListProto& iota) {
  ASSIGN_OR_RETURN(const Index ids, ListDevices({ToIndex(iota.iota_reshape_dims()),
                                                 ToIndex(iota.iota_transpose_perm())}));
  return Chunks(ids, iota.num_devices_per_group());
}

absl::StatusOr<Index> DevicesOfMesh(const xla::MeshProto& mesh, const Index& sizes) {
  const auto& transform = mesh.iota_transform();
  if (!mesh.device_ids().empty()) return ToIndex(mesh.device_ids());
  if (transform.reshape_dims().empty()) return ListDevices({{DeviceCount(sizes).value_or(0)}, {0}});
  return ListDevices({ToIndex(transform.reshape_dims()), ToIndex(transform.transpose_perm())});
}

// An axis, or a part of one, is the factors of the mesh's size from `outer` up to `outer * size`.
struct AxisSpan {
  int64_t outer, size;
};

absl::StatusOr<AxisSpan> SpanOf(const xla::AxisRefProto& axis, const Index& sizes) {
  const int64_t index = axis.mesh_axis_index();
  if (index < 0 || index >= std::ssize(sizes)) return Error("the mesh has no axis ", index);
  const int64_t outer = Product(std::span(sizes).first(index));
  if (!axis.has_sub_axis_info()) return AxisSpan{outer, sizes[index]};
  const int64_t before = axis.sub_axis_info().pre_size(), size = axis.sub_axis_info().size();
  const std::optional<int64_t> reach = DeviceCount({before, size});
  if (!reach || sizes[index] % *reach != 0) return Error("a sub-axis does not divide its axis");
  return AxisSpan{outer * before, size};
}

// Cuts the mesh at the ends of each axis, and moves the pieces of those axes last.
absl::StatusOr<Groups> FromMeshAxes(const xla::MeshAxesReplicaGroupListProto& list) {
  Index sizes;
  for (const auto& axis : list.mesh().axes()) sizes.push_back(axis.size());
  ASSIGN_OR_RETURN(const Index devices, DevicesOfMesh(list.mesh(), sizes));
  if (DeviceCount(sizes) != std::ssize(devices)) return Error("the devices do not fill the mesh");
  std::vector<AxisSpan> spans;
  std::set<int64_t> cuts = {1, std::ssize(devices)};
  for (const xla::AxisRefProto& axis : list.axes()) {
    ASSIGN_OR_RETURN(const AxisSpan span, SpanOf(axis, sizes));
    spans.push_back(span);
    cuts.insert({span.outer, span.outer * span.size});
  }
  if (cuts.size() == 1) return Groups{devices};
  const Index ends(cuts.begin(), cuts.end());
  Iota places;
  Index grouped;
  for (const AxisSpan& span : spans) {
    if (span.size > 1) grouped.push_back(std::ranges::find(ends, span.outer) - ends.begin());
  }
  int64_t group_size = 1;
  for (int64_t piece = 0; piece + 1 < std::ssize(ends); ++piece) {
    places.reshape.push_back(ends[piece + 1] / ends[piece]);
    if (std::ranges::count(grouped, piece) == 0) {
      places.permutation.push_back(piece);
    } else {
      group_size *= places.reshape.back();
    }
  }
  places.permutation.insert(places.permutation.end(), grouped.begin(), grouped.end());
  ASSIGN_OR_RETURN(Index ids, ListDevices(places));
  for (int64_t& id : ids) id = devices[id];
  return Chunks(ids, group_size);
}

absl::StatusOr<Groups> ReplicaGroups(const xla::HloInstructionProto& proto) {
  const xla::CollectiveDeviceListProto& list = proto.collective_device_list();
  if (proto.has_iota_collective_device_list()) return FromIota(proto.iota_collective_device_list());
  if (list.has_iota_replica_group_list()) return FromIota(list.iota_replica_group_list());
  if (proto.has_mesh_axes_replica_group_list())
    return FromMeshAxes(proto.mesh_axes_replica_group_list());
  Groups groups;
  for (const auto& group :
       proto.replica_groups().empty() ? list.replica_groups() : proto.replica_groups())
    groups.push_back(ToIndex(group.replica_ids()));
  return groups;
}

// The axes along which the members of a group differ. A group must span them whole.
std::vector<std::string> AxesIn(const NamedMesh& mesh, const DeviceGroups& devices) {
  const int64_t count = Product(mesh.sizes);
  std::map<int64_t, int64_t> places;
  for (const int64_t id : mesh.devices) places.emplace(id, std::ssize(places));
  std::vector<bool> varies(mesh.axes.size(), devices.groups.empty());
  for (const Index& group : devices.groups) {
    Index first;
    for (const int64_t id : group) {
      if (places.empty() ? id < 0 || id >= count : !places.contains(id)) return {};
      const Index at = Unravel(places.empty() ? id : places[id], mesh.sizes);
      if (first.empty()) first = at;
      for (size_t i = 0; i < at.size(); ++i) varies[i] = varies[i] || at[i] != first[i];
    }
  }
  std::vector<std::string> axes;
  int64_t spanned = 1;
  for (size_t i = 0; i < varies.size(); ++i) {
    if (!varies[i] || mesh.sizes[i] == 1) continue;
    axes.push_back(mesh.axes[i]);
    spanned *= mesh.sizes[i];
  }
  const auto is_whole = [&](const Index& group) { return std::ssize(group) == spanned; };
  if (!devices.are_pairs && !std::ranges::all_of(devices.groups, is_whole)) return {};
  return axes;
}

// Meshes that explain the groups differently cancel out.
std::vector<std::string> AxesOf(std::span<const NamedMesh> meshes, const DeviceGroups& devices) {
  std::set<std::vector<std::string>> answers;
  for (const NamedMesh& mesh : meshes) answers.insert(AxesIn(mesh, devices));
  answers.erase(std::vector<std::string>());
  return answers.size() == 1 ? *answers.begin() : std::vector<std::string>();
}

// XLA's own meshes number their axes.
std::vector<std::string> UsersAxes(const xla::MeshAxesReplicaGroupListProto& list) {
  std::vector<std::string> names;
  for (const xla::AxisRefProto& axis : list.axes()) {
    names.push_back(list.mesh().axes(static_cast<int>(axis.mesh_axis_index())).name());
    if (names.back().starts_with("axis_") || axis.has_sub_axis_info()) return {};
  }
  return names;
}

}  // namespace

std::string DeviceGroups::ToString() const {
  constexpr size_t kGroupsShown = 4, kMembersShown = 8;
  if (groups.empty()) return are_pairs ? "no pairs" : "all devices";
  const auto group_text = [&](const Index& group) {
    if (are_pairs) return Join(group, ">");
    if (group.size() <= kMembersShown) return PathText(group);
    return Cat("{", group[0], ",", group[1], ",...,", group.back(), "}");
  };
  std::string text = Cat(groups.size(), " of ", groups[0].size());
  if (are_pairs) text = Count(std::ssize(groups), "pair");
  if (spans_partitions) text += " replicas, with all partitions";
  const auto shown = std::span(groups).first(std::min(groups.size(), kGroupsShown));
  return Cat(text, ": ", Join(shown, " ", group_text), shown.size() < groups.size() ? " ..." : "");
}

absl::StatusOr<std::optional<DeviceGroups>> GroupsOf(const Module& module, Place place,
                                                     std::span<const NamedMesh> meshes) {
  const Instruction& instruction = module.At(place);
  const Opcode& opcode = OpcodeNamed(instruction.opcode);
  DeviceGroups devices{.are_pairs = opcode.Find("source_target_pairs") != nullptr};
  if (!devices.are_pairs && !opcode.Find("replica_groups")) return std::nullopt;
  xla::HloInstructionProto proto;
  RETURN_IF_ERROR(
      LoadAttributes({module, module.computations[place.computation], instruction}, proto));
  ASSIGN_OR_RETURN(devices.groups, In(Quote(instruction.name), ReplicaGroups(proto)));
  for (const xla::SourceTarget& pair : proto.source_target_pairs())
    devices.groups.push_back({pair.source(), pair.target()});

  const bool has_channel = proto.channel_id() != 0;
  if (has_channel && opcode.Find("use_global_device_ids") && !proto.use_global_device_ids() &&
      DeviceCountsOf(module).partitions > 1) {
    if (devices.groups.size() == 1) devices.groups.clear();
    devices.spans_partitions = !devices.groups.empty();
  }
  // Without a channel the ids are replicas, and a mesh is made of partitions.
  if (has_channel && !devices.spans_partitions) devices.axes = AxesOf(meshes, devices);
  if (devices.axes.empty()) devices.axes = UsersAxes(proto.mesh_axes_replica_group_list());
  return devices;
}

absl::StatusOr<std::string> PrintedGroups(const Module& module, Place place) {
  const Site site{module, module.computations[place.computation], module.At(place)};
  const Opcode& opcode = OpcodeNamed(site.instruction.opcode);
  const Attribute* attribute = opcode.Find("replica_groups");
  if (!attribute) attribute = opcode.Find("source_target_pairs");
  std::string text;
  if (!attribute) return text;
  xla::HloInstructionProto proto;
  RETURN_IF_ERROR(LoadAttributes(site, proto));
  AppendAttribute(text, *attribute, site, proto, false);
  return text.substr(text.find('=') + 1);
}

}  // namespace xlatool
