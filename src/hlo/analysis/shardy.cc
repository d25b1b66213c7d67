#include "hlo/analysis/shardy.h"

#include "hlo/ir/devices.h"
#include "proto/xla/hlo.pb.h"
#include "shape/text.h"

namespace xlatool {
namespace {

// `["data"=4, "model"=2], device_ids=[...]`
NamedMesh ReadNamedMesh(Scanner& in) {
  NamedMesh mesh;
  in.Expect('[');
  in.ListUntil(']', [&] {
    mesh.axes.push_back(in.String());
    in.Expect('=');
    mesh.sizes.push_back(in.Integer());
  });
  if (in.Accept(',') && in.Accept("device_ids=[")) mesh.devices = ReadIntegersUntil(in, ']');
  return mesh;
}

// `{"data", "model"}`. A `?` leaves the dimension open to more axes.
std::string ReadDimension(Scanner& in) {
  std::vector<std::string> axes;
  bool is_open = false;
  in.Expect('{');
  in.ListUntil('}', [&] {
    if (in.Accept('?')) {
      is_open = true;
    } else {
      axes.push_back(Cat("'", in.String(), "'"));
    }
  });
  if (axes.empty()) return is_open ? "UNCONSTRAINED" : "None";
  return axes.size() == 1 ? axes[0] : Cat("(", Join(axes, ", "), ")");
}

}  // namespace

std::string NamedMesh::ToString() const {
  std::vector<std::string> parts;
  for (size_t i = 0; i < axes.size(); ++i) parts.push_back(Cat(axes[i], "=", sizes[i]));
  return Join(parts, ", ");
}

std::vector<NamedMesh> ShardyMeshes(const Module& module) {
  constexpr std::string_view kStart = "#sdy.mesh<";
  std::vector<NamedMesh> meshes;
  const auto& attributes = module.header->frontend_attributes().map();
  const auto found = attributes.find(std::string(kShardyMeshes));
  if (found == attributes.end()) return meshes;
  const std::string_view text = found->second;
  for (size_t at = 0; (at = text.find(kStart, at)) != std::string_view::npos;) {
    Scanner in(text, at += kStart.size());
    NamedMesh mesh = ReadNamedMesh(in);
    const std::optional<int64_t> count = DeviceCount(mesh.sizes);
    const bool is_filled = count && (mesh.devices.empty() || std::ssize(mesh.devices) == count);
    if (in.ok() && is_filled && !mesh.axes.empty()) meshes.push_back(std::move(mesh));
  }
  return meshes;
}

std::string PartitionSpec(std::string_view sharding) {
  Scanner in(sharding);
  in.Expect("#sdy.sharding<@");
  in.Word("a mesh");
  in.Expect(',');
  in.Expect('[');
  std::vector<std::string> dimensions;
  in.ListUntil(']', [&] { dimensions.push_back(ReadDimension(in)); });
  in.Expect('>');
  return in.ok() ? Cat("P(", Join(dimensions, ", "), ")") : "";
}

}  // namespace xlatool
