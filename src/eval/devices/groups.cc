#include "eval/devices/groups.h"

#include <algorithm>

#include "eval/tensor/views.h"

namespace xlatool::eval {

IdKind IdKindOf(const Instruction& collective) {
  if (collective.attributes.uses_global_ids()) return IdKind::kDevice;
  if (!collective.attributes.channel()) return IdKind::kReplica;
  switch (collective.op()) {
    case Op::kAllGather:
    case Op::kAllGatherStart:
    case Op::kAllReduce:
    case Op::kAllReduceStart:
    case Op::kReduceScatter: return IdKind::kReplicaWithPartitions;
    default: return IdKind::kPartition;
  }
}

std::vector<Index> DeviceGroups(std::vector<Index> groups, IdKind kind, DeviceCounts devices) {
  const auto [replicas, partitions] = devices;
  int64_t ids = kind == IdKind::kPartition ? partitions : replicas;
  if (kind == IdKind::kDevice) ids *= partitions;
  if (groups.empty()) groups.push_back(Sequence(0, ids));
  std::vector<Index> found;
  for (const Index& group : groups) {
    const auto add = [&](int64_t scale, const Index& offsets) {
      Index& members = found.emplace_back();
      for (const int64_t id : group) {
        if (id < 0 || id >= ids) Throw(Error("it names device ", id, ", but there are only ", ids));
        for (const int64_t offset : offsets) members.push_back(id * scale + offset);
      }
    };
    switch (kind) {
      case IdKind::kReplica:
        for (int64_t partition = 0; partition < partitions; ++partition)
          add(partitions, {partition});
        break;
      case IdKind::kPartition:
        for (int64_t replica = 0; replica < replicas; ++replica) add(1, {replica * partitions});
        break;
      case IdKind::kReplicaWithPartitions: add(partitions, Sequence(0, partitions)); break;
      case IdKind::kDevice: add(1, {0}); break;
    }
  }
  return found;
}

Network& NetworkOf(const Call& call) {
  ThrowUnless(call.device.network, "a collective cannot be applied to single elements");
  return *call.device.network;
}

Network::Route RouteOf(const Instruction& instruction, int64_t from, int64_t to) {
  const Op op = instruction.op() == Op::kRecvDone ? Op::kSend : instruction.op();
  return {from, to, op, instruction.attributes.channel().value_or(-1)};
}

Kernel ExchangeKernel(const Setup& setup, std::vector<Index> groups, Exchange exchange) {
  constexpr int64_t kNone = -1;
  Index group_of(setup.devices.total(), kNone);
  for (int64_t number = 0; number < std::ssize(groups); ++number) {
    for (const int64_t member : groups[number])
      ThrowUnless(std::exchange(group_of[member], number) == kNone, "a device is in two groups");
  }
  return [=, &instruction = setup.site.instruction](Call& call) {
    const int64_t own = call.device.id;
    if (group_of[own] == kNone) return;
    Network& network = NetworkOf(call);
    const Index& group = groups[group_of[own]];
    const int64_t first = group[0];
    const Operands in = call.operands;
    network.Post(RouteOf(instruction, own, first),
                 {std::move_iterator(in.begin()), std::move_iterator(in.end())});
    if (own == first) {
      std::vector<Tensors> operands;
      for (const int64_t member : group) {
        operands.push_back(network.Await(RouteOf(instruction, member, own)));
        ThrowUnless(operands.back().size() == in.size(),
                    "the devices are at different collectives");
      }
      std::vector<Tensors> results = exchange(std::move(operands));
      for (size_t i = 0; i < group.size(); ++i)
        network.Post(RouteOf(instruction, own, group[i]), std::move(results[i]));
    }
    const Tensors results = network.Await(RouteOf(instruction, first, own));
    ThrowUnless(results.size() == call.results.size(), "the devices are at different collectives");
    std::ranges::transform(results, call.results.begin(), Unmarked);
  };
}

}  // namespace xlatool::eval
