#include "hlo/transform/probe_regions.h"

#include <ranges>

#include "core/failure.h"
#include "hlo/ir/launch.h"
#include "hlo/sharding/shardy.h"
#include "hlo/transform/probe_plan.h"
#include "proto/xla/hlo.pb.h"

namespace xlatool::probing {
namespace {

struct ManualMesh {
  std::shared_ptr<const Mesh> mesh;
  Axes axes;  // The manual ones, in the mesh's order.

  // Returns Shardy's text for a table whose first dimension those axes split.
  std::string TableSharding() const {
    const auto quoted = [](const std::string& name) { return Cat("\"", name, "\""); };
    return Cat("<@", mesh->name, ", [{", Join(mesh->NamesTouching(axes), ", ", quoted),
               "}, {}, {}]>");
  }
};

ManualMesh ManualMeshOf(const Module& module, Attributes entry) {
  const std::vector<Sharding> shardings = ValueOrThrow(ParseShardings(
      entry.frontend_attribute(kShardyInShardings).value_or(""), ShardyMeshes(module)));
  ThrowUnless(!shardings.empty() && shardings[0].mesh, "a manual region has no mesh");
  return {shardings[0].mesh, ManualAxes(entry, *shardings[0].mesh)};
}

Shape TableShape(const Scope& scope, int64_t shards) {
  const Index& dims = scope.out[scope.table].shape->shape.dims;
  return ArrayShape(CellType(), {shards, dims[1], dims[2]});
}

xla::OpSharding SplitAmong(int64_t shards) {
  xla::OpSharding sharding;
  sharding.set_type(xla::OpSharding::OTHER);
  for (const int64_t tiles : {shards, int64_t{1}, int64_t{1}})
    sharding.add_tile_assignment_dimensions(tiles);
  sharding.add_iota_reshape_dims(shards);
  sharding.add_iota_transpose_perm(0);
  return sharding;
}

xla::OpSharding Manual() {
  xla::OpSharding sharding;
  sharding.set_type(xla::OpSharding::MANUAL);
  return sharding;
}

void PassTableThrough(Scope& scope, const char* target, int64_t shards,
                      const xla::OpSharding& sharding) {
  scope.table = scope.Add(Op::kCustomCall, TableShape(scope, shards), {scope.table});
  scope.EditAttributes(scope.table, [&](xla::HloInstructionProto& proto) {
    proto.set_custom_call_target(target);
    proto.set_custom_call_api_version(xla::API_VERSION_ORIGINAL);
    *proto.mutable_sharding() = sharding;
  });
}

}  // namespace

void CrossShardyEdge(Scope& scope, int32_t edge, int32_t call, const Columns& columns) {
  const int32_t entry = EdgesOf(scope.from, call).entry;
  const ManualMesh mesh = ManualMeshOf(scope.module, scope.from.instructions[entry].attributes);
  const int64_t shards = PieceCount(mesh.axes);
  const bool enters = edge == entry;
  if (enters) scope.ChangeTable([&](Term table) { return Spread(table, shards, columns); }, shards);
  Positions operands;
  for (const int32_t operand : scope.from.instructions[edge].operands)
    operands.push_back(scope.ValueOf(operand));
  operands.push_back(scope.table);
  const int32_t copy =
      scope.CopyWithTable(edge, operands, {}, TableShape(scope, enters ? 1 : shards));
  scope.EditAttributes(copy, [&](xla::HloInstructionProto& proto) {
    std::string& list =
        (*proto.mutable_frontend_attributes()
              ->mutable_map())[std::string(enters ? kShardyInShardings : kShardyOutShardings)];
    ThrowUnless(list.ends_with("]>"), "a manual region has no list of shardings");
    list.insert(list.size() - 2, ", " + mesh.TableSharding());
  });
  if (!enters) scope.ChangeTable([&](Term tables) { return Gathered(tables, columns); });
}

void EnterGspmdRegion(Scope& scope, const Columns& columns) {
  const int64_t shards = DeviceCountsOf(scope.module).partitions;
  scope.ChangeTable([&](Term table) { return Spread(table, shards, columns); }, shards);
  PassTableThrough(scope, "Sharding", shards, SplitAmong(shards));
  PassTableThrough(scope, "SPMDFullToShardShape", 1, Manual());
}

void LeaveGspmdRegion(Scope& scope, const Columns& columns) {
  const int64_t shards = DeviceCountsOf(scope.module).partitions;
  PassTableThrough(scope, "Sharding", 1, Manual());
  PassTableThrough(scope, "SPMDShardToFullShape", shards, SplitAmong(shards));
  scope.ChangeTable([&](Term tables) { return Gathered(tables, columns); });
}

std::optional<int64_t> DeviceOfShardOrThrow(const Module& module, const Where& where,
                                            int64_t shard) {
  std::shared_ptr<const Mesh> mesh;
  int64_t place = 0;
  // The innermost region's axes are the last digits of the shard's number.
  for (const Where* call = where.caller; call; call = call->caller) {
    const Computation& computation = module.computations[call->place.computation];
    const RegionEdges edges = EdgesOf(computation, call->place.instruction);
    if (edges.kind == RegionEdges::Kind::kGspmd) return shard;
    if (edges.kind != RegionEdges::Kind::kShardy) continue;
    const ManualMesh manual =
        ManualMeshOf(module, computation.instructions[edges.entry].attributes);
    mesh = manual.mesh;
    for (const MeshAxis& axis : std::views::reverse(manual.axes)) {
      place += shard % axis.size * axis.stride;
      shard /= axis.size;
    }
  }
  if (!mesh) return std::nullopt;
  return mesh->DeviceAt(place);
}

}  // namespace xlatool::probing
