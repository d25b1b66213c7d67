#include "profile/call_costs.h"

#include <algorithm>
#include <map>
#include <utility>

#include "hlo/flow/call_tree.h"

namespace xlatool {
namespace {

// A kernel whose author gave no estimate is stated to have no flops, which says nothing about it.
std::optional<Cost> CostStatedIn(const CallRecord& record, bool is_custom_call) {
  const auto [flops, bytes] = record.stated_cost;
  if (is_custom_call ? flops <= 0 : flops + bytes <= 0) return std::nullopt;
  return Cost{.flops = flops, .bytes = bytes};
}

class CallCoster {
 public:
  CallCoster(std::span<const CallRecord> records, ProfileTimes& times)
      : records_(records), times_(times) {}

  void Run() {
    for (const InstructionTime& time : times_.instructions) {
      if (time.place) calls_[{time.program, time.place->computation}].push_back(time.calls);
    }
    for (auto& [computation, calls] : calls_) std::ranges::sort(calls);
    for (const auto& program : times_.programs) {
      if (program->module()) program->runs = RunsOf(*program, program->module()->entry);
    }
    for (size_t i = 0; i < records_.size(); ++i) {
      if (!records_[i].is_async_part) {
        AddOwnCost(i);
      } else if (records_[i].flights > 0) {
        AddAsyncCost(*records_[i].start, i);
      }
    }
  }

 private:
  // Returns the median of the calls of a computation's instructions, which should all be the same.
  // It is 0 if they have no events.
  int64_t RunsOf(const ProfiledProgram& program, int32_t computation) const {
    const auto found = calls_.find({&program, computation});
    return found == calls_.end() ? 0 : found->second[(found->second.size() - 1) / 2];
  }

  // What a loop, a branch or a call runs has events of its own, and does not count here.
  std::optional<Cost> CostOfOneCall(size_t index) const {
    const InstructionTime& time = times_.instructions[index];
    const CallRecord& record = records_[index];
    if (!time.place && record.activity == Activity::kControl) return Cost();
    if (!time.place) return CostStatedIn(record, record.stated.opcode == "custom-call");
    const Instruction& instruction = time.program->module()->At(*time.place);
    if (RunsCallees(instruction)) {
      const auto has_events = [&](int32_t callee) { return RunsOf(*time.program, callee) > 0; };
      if (std::ranges::any_of(instruction.callees, has_events)) return Cost();
      // A CPU compiles a small call, with any loop in it, into one kernel.
      if (instruction.op() != Op::kAsyncStart || record.device == DeviceKind::kCpu)
        return std::nullopt;
    }
    Cost cost = time.program->CostOf(*time.place);
    cost.bytes -= std::exchange(cost.unread_bytes, 0);
    return cost.is_partial ? CostStatedIn(record, instruction.op() == Op::kCustomCall) : cost;
  }

  void AddOwnCost(size_t index) {
    InstructionTime& time = times_.instructions[index];
    const Instruction* instruction =
        time.place ? &time.program->module()->At(*time.place) : nullptr;
    if (instruction && RunsCallees(*instruction)) time.handed_off_ps = 0;
    const std::optional<Cost> once = CostOfOneCall(index);
    if (!once || time.handed_off_ps > kNegligibleHandOff * time.self_ps) return;
    double runs = records_[index].whole_calls;
    if (instruction && instruction->op() == Op::kSort &&
        records_[index].device == DeviceKind::kCpu) {
      // A CPU has an event for copying each operand too, so only its neighbours tell.
      if (calls_.at({time.program, time.place->computation}).size() == 1) return;
      runs = std::min(runs, static_cast<double>(RunsOf(*time.program, time.place->computation)));
    }
    time.cost = *once * runs;
  }

  // The work is spread over the time from the start to the end. Each of the two gets the part that
  // falls into its own time, so both show the operation's rate, and no sum of rows is too fast.
  void AddAsyncCost(size_t start, size_t end) {
    std::optional<Cost> once = CostOfOneCall(start);
    const double in_flight_ps = times_.instructions[end].in_flight_ps;
    if (!once || in_flight_ps <= 0) return;
    *once += CostOfOneCall(end).value_or(Cost());
    const double flight_ps = in_flight_ps / static_cast<double>(records_[end].flights);
    for (const size_t index : {start, end}) {
      InstructionTime& time = times_.instructions[index];
      time.cost = *once * (time.self_ps / flight_ps);
    }
  }

  std::span<const CallRecord> records_;
  ProfileTimes& times_;
  // The numbers of calls of each computation's instructions.
  std::map<std::pair<const ProfiledProgram*, int32_t>, std::vector<int64_t>> calls_;
};

}  // namespace

void AddCosts(std::span<const CallRecord> records, ProfileTimes& times) {
  CallCoster(records, times).Run();
}

}  // namespace xlatool
