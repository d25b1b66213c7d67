#include "eval/lanes/map.h"

#include <algorithm>

#include "core/failure.h"
#include "eval/lanes/narrow.h"
#include "eval/lanes/runner.h"
#include "eval/tensor/tasks.h"
#include "eval/tensor/views.h"

namespace xlatool::eval {
namespace {

using Walkers = absl::InlinedVector<Walker, 8>;

void RequireTypes(const LaneProgram& program, const std::vector<LaneProgram::Value>& values,
                  std::span<const Tensor> tensors) {
  const auto has_type = [&](LaneProgram::Value value, const Tensor& tensor) {
    return &program.type(value) == tensor.type;
  };
  ThrowUnless(std::ranges::equal(values, tensors, has_type),
              "an array has another type than it needs");
}

void MapScalars(const LaneProgram& program, std::span<const Tensor> inputs,
                std::span<const Tensor> outputs) {
  LaneRunner runner(program, 1);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (IsNarrow(*inputs[i].type)) {
      runner.Load(i, Walker(inputs[i]), 0, 1);
    } else {
      runner.Point(i, inputs[i].data.get());
    }
  }
  runner.Run(1);
  for (size_t i = 0; i < outputs.size(); ++i) runner.Store(i, Walker(outputs[i]), 0, 1);
}

// Whether it is a large transposed view, whose blocks would use one element per cache line.
bool IsScattered(const Tensor& view) {
  return view.count() > kTaskElements && view.dims.back() > 1 &&
         std::abs(view.strides.back()) * view.type->bytes() >= kCacheLine;
}

// Returns the sizes that all inputs but scalars have, after trimming any that differ.
Index CommonSizes(std::span<Tensor> inputs) {
  const Tensor& first = *std::ranges::max_element(inputs, {}, &Tensor::rank);
  const auto differs = [&](const Tensor& input) {
    return input.rank() > 0 && input.dims != first.dims;
  };
  if (std::ranges::any_of(inputs, differs)) {
    for (Tensor& input : inputs) {
      if (input.rank() == 0) input = Broadcast(input, first.dims);
    }
    TrimToCommonSizes(inputs);
  }
  return first.dims;
}

// Whether the operation that computes an output can write it to its place. It must not overwrite an
// input that is still to be read, though plain arithmetic reads each lane before it writes it.
bool CanAim(const LaneProgram& program, std::span<const Tensor> inputs, LaneProgram::Value value,
            const Tensor& output) {
  const std::vector<LaneProgram::Operation>& operations = program.operations();
  const auto writer = std::ranges::find(operations, value, &LaneProgram::Operation::result);
  if (writer == operations.end() || IsNarrow(*output.type) || !output.is_dense()) return false;
  constexpr Op kArithmetic[] = {Op::kAdd, Op::kSubtract, Op::kMultiply, Op::kDivide};
  const auto later = std::ranges::count(kArithmetic, writer->op) > 0 ? writer + 1 : writer;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto reads = [&](const LaneProgram::Operation& operation) {
      return std::ranges::count(operation.operands, program.inputs()[i]) > 0;
    };
    if (inputs[i].data == output.data && std::any_of(later, operations.end(), reads)) return false;
  }
  return true;
}

// Returns the elements of one task. A large array gets longer tasks, since the CPU starts to fetch
// ahead anew in each.
int64_t TaskLength(int64_t total) {
  constexpr int64_t kLeastTasks = 16, kMostJoined = 8;
  return std::clamp<int64_t>(total / kTaskElements / kLeastTasks, 1, kMostJoined) * kTaskElements;
}

// Converts a dense tensor to its wide type in one pass, where a program would make three.
Tensor InLaneType(const Tensor& narrow) {
  const Tensor wide = Uninitialized(WideType(*narrow.type), narrow.dims);
  ForEachRange(narrow.count(), kTaskElements, [&](int64_t first, int64_t count) {
    Widen(*narrow.type, narrow.data.get() + first * narrow.type->bytes(), count,
          wide.As<uint32_t>() + first);
  });
  return wide;
}

}  // namespace

void MapInto(const LaneProgram& program, std::span<const Tensor> inputs,
             std::span<const Tensor> outputs) {
  RequireTypes(program, program.inputs(), inputs);
  RequireTypes(program, program.outputs(), outputs);
  const Index& dims = outputs[0].dims;
  for (const Tensor& input : inputs)
    ThrowUnless(input.dims.empty() || input.dims == dims, "the sizes of two arrays differ");
  for (const Tensor& output : outputs)
    ThrowUnless(output.dims == dims, "the sizes of two arrays differ");
  const int64_t total = outputs[0].count();
  if (total == 1) return MapScalars(program, inputs, outputs);

  Walkers readers, writers;
  for (const Tensor& input : inputs)
    readers.emplace_back(input.dims.empty() ? Broadcast(input, dims) : input);
  for (const Tensor& output : outputs) writers.emplace_back(output);
  std::vector<size_t> aimed;
  for (size_t i = 0; total > kBlockLanes && !runs_plainly && i < outputs.size(); ++i) {
    if (CanAim(program, inputs, program.outputs()[i], outputs[i])) aimed.push_back(i);
  }
  ForEachRange(total, TaskLength(total), [&](int64_t begin, int64_t size) {
    LaneRunner runner(program, std::min(size, kBlockLanes));
    for (int64_t first = begin; first < begin + size; first += kBlockLanes) {
      const int64_t count = std::min(kBlockLanes, begin + size - first);
      for (size_t i = 0; i < readers.size(); ++i) {
        if (first == begin || !readers[i].is_uniform()) runner.Load(i, readers[i], first, count);
      }
      for (const size_t i : aimed) runner.Aim(i, writers[i].Direct(first));
      runner.Run(count);
      for (size_t i = 0; i < writers.size(); ++i) runner.Store(i, writers[i], first, count);
    }
  });
}

void Map(const LaneProgram& program, std::span<Tensor> inputs, std::span<Tensor> outputs) {
  const Index dims = CommonSizes(inputs);
  for (Tensor& input : inputs) {
    if (IsScattered(input) && WithoutRepeats(input).dims == dims) input = Copied(input);
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const ElementType& type = program.type(program.outputs()[i]);
    const auto spare = std::ranges::find_if(inputs, [&](const Tensor& input) {
      return input.is_writable() && input.type->bytes() == type.bytes() && input.dims == dims;
    });
    outputs[i] = spare == inputs.end() ? Uninitialized(type, dims) : Retyped(*spare, type);
  }
  MapInto(program, inputs, outputs);
}

Tensor Apply(const Elementwise& what, Tensors operands, const ElementType* type) {
  LaneProgram program;
  LaneProgram::Values inputs;
  for (const Tensor& operand : operands) inputs.push_back(program.AddInput(*operand.type));
  program.SetOutputs({program.Add(what, inputs, type ? *type : *operands.back().type)});
  Tensor result;
  Map(program, operands, {&result, 1});
  return result;
}

Tensor Converted(Tensor tensor, const ElementType& type) {
  if (tensor.type == &type) return tensor;
  if (&WideType(*tensor.type) == &type && tensor.is_dense() && !runs_plainly)
    return InLaneType(tensor);
  return Apply({Op::kConvert}, {std::move(tensor)}, &type);
}

double RealValueOf(const Tensor& scalar) { return *Converted(scalar, Types().f64).As<double>(); }

void ConvertToInputs(const LaneProgram& program, size_t first, std::span<Tensor> tensors) {
  ThrowUnless(first + tensors.size() <= program.inputs().size(),
              "its computation lacks parameters");
  for (Tensor& tensor : tensors)
    tensor = Converted(std::move(tensor), program.type(program.inputs()[first++]));
}

LaneProgram BinaryProgram(Op op, const ElementType& type) {
  LaneProgram program;
  program.SetOutputs({program.Add({op}, {program.AddInput(type), program.AddInput(type)}, type)});
  return program;
}

}  // namespace xlatool::eval
