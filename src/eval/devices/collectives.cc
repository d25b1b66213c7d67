#include "eval/devices/collectives.h"

#include <algorithm>

#include "eval/devices/groups.h"
#include "eval/kernels/movement.h"
#include "eval/lanes/map.h"
#include "eval/tensor/copy.h"
#include "eval/tensor/literals.h"
#include "eval/tensor/views.h"
#include "shape/text.h"

namespace xlatool::eval {
namespace {

using Members = std::vector<Tensors>;

Kernel InGroups(const Setup& setup, Exchange exchange) {
  std::vector<Index> groups = DeviceGroups(ValueOrThrow(setup.attributes().replica_groups()),
                                           IdKindOf(setup.site.instruction), setup.devices);
  return ExchangeKernel(setup, std::move(groups), std::move(exchange));
}

// Returns that operand of each member of the group.
Tensors Column(const Members& members, size_t operand) {
  Tensors column;
  for (const Tensors& member : members) column.push_back(member.at(operand));
  return column;
}

Tensor PieceOf(const Tensor& array, int64_t dim, size_t piece, size_t pieces) {
  ThrowUnless(array.dims[dim] % pieces == 0, "the group's size does not divide the array");
  const auto size = static_cast<int64_t>(array.dims[dim] / pieces);
  return Narrowed(array, dim, static_cast<int64_t>(piece) * size, size);
}

// Reduces each operand over the members, in the order of the group.
Tensors Totals(const LaneProgram& combine, Members members) {
  Tensors totals = std::move(members[0]);
  for (size_t operand = 0; operand < totals.size(); ++operand) {
    for (size_t member = 1; member < members.size(); ++member) {
      Tensor pair[] = {std::move(totals[operand]), std::move(members[member][operand])};
      ThrowUnless(combine.outputs().size() == 1, "its computation does not give one scalar");
      ConvertToInputs(combine, 0, pair);
      Map(combine, pair, {&totals[operand], 1});
    }
  }
  return totals;
}

// For each device, the one that it sends to and the one that it receives from.
struct Partners {
  static constexpr int64_t kNone = -1;

  Index targets, sources;
};

Partners PartnersOf(const Setup& setup) {
  const Index none(setup.devices.total(), Partners::kNone);
  Partners partners{none, none};
  const std::vector<Index> pairs = PairsOf(setup.site.instruction);
  if (pairs.empty()) return partners;
  for (const Index& pair : DeviceGroups(pairs, IdKindOf(setup.site.instruction), setup.devices)) {
    partners.targets[pair[0]] = pair[1];
    partners.sources[pair[1]] = pair[0];
  }
  return partners;
}

// A device that has no source gets zeros.
void Receive(const Instruction& instruction, int64_t source, Call& call) {
  if (source == Partners::kNone) return;
  const Tensors message = NetworkOf(call).Await(RouteOf(instruction, source, call.device.id));
  ThrowUnless(message.size() <= call.results.size(), "what is sent is not what is received");
  std::ranges::transform(message, call.results.begin(), Unmarked);
}

void Transmit(const Instruction& instruction, int64_t target, Operands data, Call& call) {
  if (target == Partners::kNone) return;
  NetworkOf(call).Post(RouteOf(instruction, call.device.id, target), {data.begin(), data.end()});
}

void RequirePeers(const Setup& setup) {
  if (setup.attributes().is_host_transfer()) Throw(Unsupported("it needs the host"));
}

}  // namespace

std::vector<Index> PairsOf(const Instruction& instruction) {
  const std::optional<std::string_view> text =
      instruction.attributes.frontend_attribute("_xla_send_recv_source_target_pairs");
  if (!text || (instruction.op() != Op::kSend && instruction.op() != Op::kRecv))
    return instruction.attributes.source_target_pairs();
  std::vector<Index> pairs;
  Scanner in(*text);
  in.Expect('{');
  in.ListUntil('}', [&] {
    in.Expect('{');
    if (pairs.emplace_back(ReadIntegersUntil(in, '}')).size() != 2) in.Fail("it is no pair");
  });
  ThrowUnless(in.ok(), "its sources and targets cannot be read");
  return pairs;
}

Kernel MakeAllGather(const Setup& setup) {
  return InGroups(setup, [dim = setup.only_dimension()](const Members& members) {
    Tensors gathered;
    for (size_t i = 0; i < members[0].size(); ++i)
      gathered.push_back(Concatenated(Column(members, i), dim));
    return Members(members.size(), gathered);
  });
}

Kernel MakeAllReduce(const Setup& setup) {
  return InGroups(setup, [combine = setup.function(0)](Members members) {
    const size_t count = members.size();
    return Members(count, Totals(*combine, std::move(members)));
  });
}

Kernel MakeReduceScatter(const Setup& setup) {
  return InGroups(setup,
                  [combine = setup.function(0), dim = setup.only_dimension()](Members members) {
                    Members results(members.size());
                    for (const Tensor& total : Totals(*combine, std::move(members))) {
                      for (size_t i = 0; i < results.size(); ++i)
                        results[i].push_back(PieceOf(total, dim, i, results.size()));
                    }
                    return results;
                  });
}

// It splits one array along a dimension, or takes one operand for each member.
Kernel MakeAllToAll(const Setup& setup) {
  return InGroups(setup, [dims = setup.attributes().dimensions()](const Members& members) {
    ThrowUnless(!dims.empty() || members[0].size() == members.size(), "an operand is missing");
    Members results;
    for (size_t target = 0; target < members.size(); ++target) {
      Tensors pieces = Column(members, dims.empty() ? target : 0);
      for (const int64_t dim : dims) {
        for (Tensor& piece : pieces) piece = PieceOf(piece, dim, target, members.size());
        pieces = {Concatenated(pieces, dim)};
      }
      results.push_back(std::move(pieces));
    }
    return results;
  });
}

// Each list has the same number of entries for each member. The sender supplies the offsets.
Kernel MakeRaggedAllToAll(const Setup& setup) {
  enum Operand : uint8_t { kInput, kOutput, kInputOffsets, kSendSizes, kOutputOffsets };
  return InGroups(setup, [](const Members& members) {
    Members results;
    for (const Tensors& member : members) results.push_back({Copied(member[kOutput])});
    for (const Tensors& sender : members) {
      const Index starts = IntegersOf(sender[kInputOffsets]),
                  sizes = IntegersOf(sender[kSendSizes]);
      const Index places = IntegersOf(sender[kOutputOffsets]);
      ThrowUnless(sizes.size() % members.size() == 0, "the group's size does not divide the lists");
      for (size_t i = 0; i < sizes.size(); ++i) {
        const Tensor& output = results[i * members.size() / sizes.size()][0];
        CopyInto(Narrowed(sender[kInput], 0, starts[i], sizes[i]),
                 Narrowed(output, 0, places[i], sizes[i]));
      }
    }
    return results;
  });
}

// The first member is the root, unless a last operand names a root for each other operand.
Kernel MakeCollectiveBroadcast(const Setup& setup) {
  return InGroups(
      setup, [has_roots = setup.attributes().has_dynamic_root()](const Members& members) {
        const Index roots = has_roots ? IntegersOf(members[0].back()) : Index(members[0].size());
        Tensors sent;
        for (const int64_t root : roots) {
          ThrowUnless(root >= 0 && root < std::ssize(members), "a root is not in the group");
          sent.push_back(members[root][sent.size()]);
        }
        return Members(members.size(), sent);
      });
}

Kernel MakeCollectivePermute(const Setup& setup) {
  if (!setup.attributes().slice_sizes().empty())
    Throw(Unsupported("a collective-permute of slices is not supported"));
  return [partners = PartnersOf(setup), &instruction = setup.site.instruction](Call& call) {
    Transmit(instruction, partners.targets[call.device.id], call.operands, call);
    Receive(instruction, partners.sources[call.device.id], call);
  };
}

Kernel MakeDeviceId(const Setup& setup) {
  return [is_replica = setup.site.instruction.op() == Op::kReplicaId](Call& call) {
    const int64_t id = is_replica ? call.device.replica() : call.device.partition();
    call.results[0] = Scalar(Types().u32, static_cast<double>(id));
  };
}

// The last operand is a token.
Kernel MakeSend(const Setup& setup) {
  return [targets = PartnersOf(setup).targets, &instruction = setup.site.instruction](Call& call) {
    call.RequireCounts(1, 0);
    Transmit(instruction, targets[call.device.id], call.operands.first(call.operands.size() - 1),
             call);
  };
}

// The recv-done waits for the data, and may lie in another iteration of a loop. So the context,
// which comes before the token, carries the source's id plus one.
Kernel MakeRecv(const Setup& setup) {
  RequirePeers(setup);
  if (PairsOf(setup.site.instruction).empty()) Throw(Unsupported("it does not say who sends"));
  return [sources = PartnersOf(setup).sources](Call& call) {
    call.results.last(2)[0] = Scalar(Types().u32, static_cast<double>(sources[call.device.id] + 1));
  };
}

Kernel MakeRecvDone(const Setup& setup) {
  RequirePeers(setup);
  return [&instruction = setup.site.instruction](Call& call) {
    call.RequireCounts(2, 0);
    Receive(instruction, IntegersOf(Reshaped(call.operands.last(2)[0], {}))[0] - 1, call);
  };
}

}  // namespace xlatool::eval
