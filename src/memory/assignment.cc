#include "memory/assignment.h"

#include "absl/container/flat_hash_map.h"
#include "hlo/syntax.h"
#include "proto/xla/buffers.pb.h"

namespace xlatool {
namespace {

constexpr int64_t kHostColor = 5;
// Far above any device, and low enough that sums cannot overflow.
constexpr int64_t kMostBytes = int64_t{1} << 50;

using Position = std::pair<int32_t, int32_t>;

template <class Key>
absl::flat_hash_map<Key, Position> PlacesBy(const Module& module, Key Instruction::* key) {
  absl::flat_hash_map<Key, Position> places;
  places.reserve(module.instruction_count());
  for (size_t c = 0; c < module.computations.size(); ++c) {
    const std::vector<Instruction>& instructions = module.computations[c].instructions;
    for (size_t i = 0; i < instructions.size(); ++i)
      places.emplace(instructions[i].*key, Position(c, i));
  }
  return places;
}

bool IsSize(int64_t bytes) { return bytes >= 0 && bytes <= kMostBytes; }

// ` value: <12 name{0} (phi) @0> (size=384,offset=0): f32[6,16]`, after the colon.
void ReadValue(Scanner& in, const absl::flat_hash_map<std::string_view, Position>& places,
               Assignment& assignment) {
  in.Expect('<');
  in.Integer();
  const size_t start = in.Offset();
  const auto place = places.find(ReadName(in));
  if (place == places.end()) return in.FailAt(start, "the module has no such instruction");
  const Index index = in.Peek() == '{' ? ReadBraced(in) : Index();
  in.Seek(std::min(in.text().find("(size=", in.position()), in.text().size()));
  in.Expect("(size=");
  const int64_t bytes = in.Integer();
  if (!IsSize(bytes)) in.Fail("this size is out of range");
  in.Expect(",offset=");
  assignment.values.push_back({place->second.first, place->second.second, index, bytes,
                               static_cast<int64_t>(assignment.allocations.size()), in.Integer()});
}

}  // namespace

absl::StatusOr<Assignment> ReadAssignmentProto(const Bytes& proto, const Module& module) {
  ASSIGN_OR_RETURN(const std::string wire, proto.ReadAll(kMaxProtoBytes));
  xla::BufferAssignmentProto parsed;
  if (!parsed.ParseFromString(wire))
    return proto.ErrorAtByte(0, "the buffer assignment is damaged");
  const auto by_id = PlacesBy(module, &Instruction::id);
  std::optional<absl::flat_hash_map<std::string_view, Position>> by_name;  // Older XLA gives names.
  Assignment assignment;
  absl::flat_hash_map<int64_t, size_t> values;
  for (const xla::LogicalBufferProto& buffer : parsed.logical_buffers()) {
    const xla::LogicalBufferProto::Location& at = buffer.defined_at();
    if (!at.instruction_name().empty() && !by_name) by_name = PlacesBy(module, &Instruction::name);
    const bool named = by_name && by_name->contains(at.instruction_name());
    if ((!named && !by_id.contains(at.instruction_id())) || !IsSize(buffer.size())) {
      return proto.ErrorAtByte(
          0, Cat("buffer ", buffer.id(),
                 " of the buffer assignment has no instruction or no valid size"));
    }
    const Position place = named ? by_name->at(at.instruction_name()) : by_id.at(at.instruction_id());
    values[buffer.id()] = assignment.values.size();
    assignment.values.push_back({place.first, place.second, ToIndex(at.shape_index()),
                                 buffer.color() == kHostColor ? 0 : buffer.size()});
  }
  for (const xla::BufferAllocationProto& allocation : parsed.buffer_allocations()) {
    if (!IsSize(allocation.size()))
      return proto.ErrorAtByte(0, Cat("allocation ", allocation.index(), " has no valid size"));
    if (allocation.color() == kHostColor) continue;
    const bool parameter = allocation.is_entry_computation_parameter(),
               output = allocation.maybe_live_out();
    assignment.allocations.push_back(
        {allocation.size(), parameter, output,
         !parameter && !output && !allocation.is_constant() && !allocation.is_thread_local()});
    for (const auto& assigned : allocation.assigned()) {
      const auto value = values.find(assigned.logical_buffer_id());
      if (value == values.end()) continue;
      assignment.values[value->second].allocation = allocation.index();
      assignment.values[value->second].offset = assigned.offset();
    }
  }
  return assignment;
}

absl::StatusOr<Assignment> ReadAssignmentText(const Bytes& text, const Module& module) {
  ASSIGN_OR_RETURN(const std::string all, text.ReadAll(kMaxProtoBytes));
  const auto places = PlacesBy(module, &Instruction::name);
  Assignment assignment;
  bool on_host = false;
  for (const std::string_view line : Split(all, '\n')) {
    if (line.starts_with("Total bytes used")) break;
    Scanner in(line);
    if (in.AcceptWord("allocation")) {
      on_host = Contains(line, Cat("color ", kHostColor, ","));
      in.Seek(std::min(line.find("size "), line.size()));
      in.Expect("size");
      const int64_t bytes = in.Integer();
      if (!IsSize(bytes)) in.Fail("this size is out of range");
      const bool parameter = Contains(line, ", parameter "),
                 output = Contains(line, "maybe-live-out");
      if (!on_host)
        assignment.allocations.push_back(
            {bytes, parameter, output, Contains(line, "preallocated-temp")});
    } else if (!on_host && in.Accept("value:")) {
      ReadValue(in, places, assignment);
    }
    if (!in.ok())
      return text.ErrorAtText(line.data() - all.data() + in.failure_offset(), in.cause());
  }
  if (assignment.allocations.empty())
    return text.ErrorAtText(0, "expected the allocations of a buffer assignment");
  return assignment;
}

}  // namespace xlatool
