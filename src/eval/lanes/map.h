// Applies functions of single elements to whole tensors. Errors are thrown (core/failure.h).

#pragma once

#include <span>

#include "eval/lanes/program.h"

namespace xlatool::eval {

// The tensors have the program's types and equal sizes, except that a scalar input is broadcast. An
// output may be the same view as an input.
void MapInto(const LaneProgram& program, std::span<const Tensor> inputs,
             std::span<const Tensor> outputs);

// Like MapInto, but allocates the outputs. They reuse inputs that nothing else holds.
void Map(const LaneProgram& program, std::span<Tensor> inputs, std::span<Tensor> outputs);

// Applies one operation. Without a `type`, the result has that of the last operand.
Tensor Apply(const Elementwise& what, Tensors operands, const ElementType* type = nullptr);
inline Tensor Apply(Op op, Tensors operands) { return Apply(Elementwise{op}, std::move(operands)); }

Tensor Converted(Tensor tensor, const ElementType& type);

// Returns the number in a scalar of any type but a complex one.
double RealValueOf(const Tensor& scalar);
// Converts the tensors to the types of the program's inputs from `first` on.
void ConvertToInputs(const LaneProgram& program, size_t first, std::span<Tensor> tensors);

// Returns a program that combines two values of the type with `op`.
LaneProgram BinaryProgram(Op op, const ElementType& type);

}  // namespace xlatool::eval
