// Which devices a collective joins, and how they exchange data. Errors are thrown (core/failure.h).

#pragma once

#include <functional>
#include <vector>

#include "eval/devices/network.h"
#include "eval/kernels/kernel.h"

namespace xlatool::eval {

// What the ids in an instruction's groups or pairs stand for.
enum class IdKind : uint8_t {
  kReplica,                // The group is repeated for each partition.
  kPartition,              // The group is repeated for each replica.
  kReplicaWithPartitions,  // The group has all partitions of those replicas.
  kDevice,
};

IdKind IdKindOf(const Instruction& collective);

// Converts the groups' ids to device ids. An empty list means one group of all.
std::vector<Index> DeviceGroups(std::vector<Index> groups, IdKind kind, DeviceCounts devices);

// Takes the operands of each member of a group, and returns each member's results.
using Exchange = std::function<std::vector<Tensors>(std::vector<Tensors> operands)>;

// The first member does the work for its group. A device that is in no group gets zeros.
Kernel ExchangeKernel(const Setup& setup, std::vector<Index> groups, Exchange exchange);

Network& NetworkOf(const Call& call);
Network::Route RouteOf(const Instruction& instruction, int64_t from, int64_t to);

}  // namespace xlatool::eval
