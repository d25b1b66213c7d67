#include "eval/lanes/runner.h"

#include <algorithm>
#include <cstring>

#include "eval/lanes/narrow.h"
#include "eval/tensor/views.h"

namespace xlatool::eval {

const void* ReadLanes(const Walker& from, const ElementType& type, int64_t first, int64_t count,
                      void* room) {
  const void* elements = from.Direct(first);
  if (!IsNarrow(type)) {
    if (!elements) from.Read(first, count, room);
    return elements ? elements : room;
  }
  if (elements) Widen(type, elements, count, room);
  for (int64_t done = 0; !elements && done < count; done += kBlockLanes) {
    const int64_t size = std::min(kBlockLanes, count - done);
    uint16_t gathered[kBlockLanes];
    from.Read(first + done, size, gathered);
    Widen(type, gathered, size, static_cast<uint32_t*>(room) + done);
  }
  return room;
}

void WriteLanes(const void* lanes, const ElementType& type, const Walker& to, int64_t first,
                int64_t count) {
  if (!IsNarrow(type)) return to.Write(first, count, lanes);
  if (char* const elements = to.Direct(first)) return Pack(type, lanes, count, elements);
  for (int64_t done = 0; done < count; done += kBlockLanes) {
    const int64_t size = std::min(kBlockLanes, count - done);
    uint16_t packed[kBlockLanes];
    Pack(type, static_cast<const uint32_t*>(lanes) + done, size, packed);
    to.Write(first + done, size, packed);
  }
}

LaneRunner::LaneRunner(const LaneProgram& program, int64_t capacity)
    : program_(program),
      capacity_(std::max<int64_t>(capacity, 1)),
      homes_(program.value_count()),
      lanes_(program.value_count()) {
  int64_t register_bytes = capacity_ * program.widest_lane_bytes();
  char* registers = small_;
  if (std::cmp_greater(register_bytes * program.register_count(), kSmallBytes)) {
    // Registers a multiple of 4 KiB apart would map to the same sets of the cache.
    register_bytes = (register_bytes / kAlignment + 1) * kAlignment;
    large_ = std::make_unique_for_overwrite<char[]>(register_bytes * program.register_count() +
                                                    kAlignment);
    registers = large_.get() + -reinterpret_cast<uintptr_t>(large_.get()) % kAlignment;
  }
  for (LaneProgram::Value value = 0; value < std::ssize(homes_); ++value)
    homes_[value] = registers + program.register_of(value) * register_bytes;
  for (const auto& [value, scalar] : program.constants()) {
    const Walker repeated(Broadcast(scalar, {capacity_}));
    lanes_[value] = ReadLanes(repeated, *scalar.type, 0, capacity_, RegisterOf(value));
  }
}

void LaneRunner::Load(size_t input, const Walker& from, int64_t first, int64_t count) {
  const LaneProgram::Value value = program_.inputs()[input];
  lanes_[value] = ReadLanes(from, program_.type(value), first, count, RegisterOf(value));
}

void LaneRunner::FeedBack(size_t output, size_t input, int64_t count) {
  const LaneProgram::Value value = program_.inputs()[input];
  lanes_[value] = std::memcpy(RegisterOf(value), lanes_[program_.outputs()[output]],
                              count * WideType(program_.type(value)).bytes());
}

void LaneRunner::Run(const LaneProgram::Operation& operation, int64_t count) {
  LaneCall call{RegisterOf(operation.result), {}, count, &operation.options};
  const void** in = call.in;
  for (const LaneProgram::Value operand : operation.operands) *in++ = lanes_[operand];
  operation.kernel(call);
  if (operation.rounding) operation.rounding({call.out, {call.out}, count, call.options});
  lanes_[operation.result] = call.out;
}

void LaneRunner::Run(int64_t count) {
  if (program_.fallback()) return RunFallback(count);
  for (const LaneProgram::Operation& operation : program_.operations()) Run(operation, count);
}

void LaneRunner::RunFallback(int64_t count) {
  for (int64_t lane = 0; lane < count; ++lane) {
    const auto offset = [&](const ElementType& type) { return lane * WideType(type).bytes(); };
    Tensors scalars;
    for (const LaneProgram::Value value : program_.inputs()) {
      const ElementType& type = program_.type(value);
      WriteLanes(static_cast<const char*>(lanes_[value]) + offset(type), type,
                 Walker(scalars.emplace_back(Uninitialized(type, {}))), 0, 1);
    }
    scalars = program_.fallback()(std::move(scalars));
    for (size_t i = 0; i < scalars.size(); ++i) {
      const LaneProgram::Value value = program_.outputs()[i];
      const ElementType& type = program_.type(value);
      char* const room = RegisterOf(value) + offset(type);
      std::memmove(room, ReadLanes(Walker(scalars[i]), type, 0, 1, room), WideType(type).bytes());
      lanes_[value] = RegisterOf(value);
    }
  }
}

void LaneRunner::Store(size_t output, const Walker& to, int64_t first, int64_t count) const {
  const LaneProgram::Value value = program_.outputs()[output];
  if (lanes_[value] != to.Direct(first))
    WriteLanes(lanes_[value], program_.type(value), to, first, count);
}

}  // namespace xlatool::eval
