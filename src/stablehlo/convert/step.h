// One op while it is converted: its operands, attributes and regions, and the place for its
// results.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/failure.h"
#include "stablehlo/convert/fields.h"
#include "stablehlo/convert/scope.h"

namespace xlatool::stablehlo {

class Step : public Fields {
 public:
  Step(Scope& scope, const Operation& op) : Fields(op.attributes), scope_(scope), op_(op) {}

  const Operation& op() const { return op_; }
  Op opcode() const { return op_.row->opcode; }
  Scope& scope() const { return scope_; }
  Converter& converter() const { return scope_.converter(); }

  // These fail if the op has no such part.
  Node operand(size_t number) const;
  Nodes operands(size_t first = 0, size_t count = SIZE_MAX) const;
  const Shape& operand_shape(size_t number) const { return scope_.shape(operand(number)); }
  const SharedShape* result_shape(size_t number = 0) const;
  const Region& region(size_t number) const;
  // A tuple, unless there is one.
  const SharedShape* ShapeOfResults() const;

  // A region that sees nothing from outside but constants. Its parameters have the types of its
  // arguments, or `shapes`.
  int32_t Computation(size_t region_number, std::string_view name = "region",
                      const Nodes& shapes = {}) const;
  const SharedShape* ResultOf(int32_t computation) const;

  // Adds the instruction that stands for the op, and gives it the op's sharding and frontend
  // attributes. By default it has the shape of the results.
  Node AddMain(Recipe recipe) const;
  // The same, and its value is the op's results.
  void Finish(Recipe recipe) { GiveAll(AddMain(std::move(recipe))); }
  // With the table's opcode and all operands.
  void Finish(const Proto& attributes, Positions callees = {}) {
    Finish({opcode(), nullptr, operands(), &attributes, std::move(callees)});
  }

  // The next result.
  void Give(Node node);
  // The next `count` results are the first elements of a tuple.
  void GiveElements(Node tuple, size_t count);
  // One result is the node itself, and several are its elements.
  void GiveAll(Node node);
  void RequireAllResults() const;

  // Converts the op as if it were another, with other attributes.
  void ConvertAs(const OpRow& row, const Attribute* attributes);

 private:
  Scope& scope_;
  const Operation& op_;
  int32_t given_ = 0;
};

}  // namespace xlatool::stablehlo
