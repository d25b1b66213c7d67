// A computation while a region is converted into it.

#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "stablehlo/convert/converter.h"

namespace xlatool::stablehlo {

using Proto = xla::HloInstructionProto;
// The position of an instruction in its scope.
using Node = int32_t;
using Nodes = Positions;

// An instruction to add. It gets its name and metadata from the op that is being converted.
struct Recipe {
  Op op;
  const SharedShape* shape = nullptr;
  Nodes operands;
  const Proto* attributes = nullptr;
  Positions callees;
};

class Scope {
 public:
  explicit Scope(Converter& converter, Stamp stamp = {});
  Scope(const Scope&) = delete;
  ~Scope() { --converter_.depth; }

  Converter& converter() const { return converter_; }
  const Instruction& operator[](Node node) const { return computation_[node]; }
  const Shape& shape(Node node) const { return computation_[node].shape->shape; }
  const SharedShape* Share(const Shape& shape) const;

  // A constant from outside is copied in.
  Node Get(ValueId value);
  // Fails unless the node has the value's type.
  void Bind(ValueId value, Node node);
  Known KnownOf(Node node) const;
  // Null unless they are known.
  const Index* ElementsOf(Node node) const;
  void SetElements(Node node, const std::optional<Index>& elements);

  // Converts the region's ops, and gives what it returns. Its arguments have been bound.
  Nodes Run(const Region& region);
  void Convert(const Operation& op);
  // Adds the computation to the module.
  int32_t Finish(Node root, std::string_view name);

  // Of the instructions that are added from now on.
  Stamp stamp;

  Node Add(const Recipe& recipe);
  Node Parameter(const SharedShape* shape, const Proto* attributes = nullptr);
  // An empty literal is elided.
  Node Constant(const SharedShape* shape, Bytes literal);
  // A scalar, from its bits or its value, broadcast to the shape.
  Node FilledWithBits(const Shape& shape, uint64_t bits);
  Node Filled(const Shape& shape, double value);
  Node Broadcast(Node operand, const Shape& result, const Index& dims = {});
  Node Reshape(Node operand, const Index& sizes);
  Node Transpose(Node operand, const Index& order);
  Node Slice(Node operand, const std::vector<SliceDim>& ranges);
  Node Iota(const Shape& shape, int64_t dim);
  Node Cast(Node operand, const ElementType& type);
  Node Compare(Node left, std::string_view direction, Node right);
  Node Tuple(const Nodes& elements, const Proto* attributes = nullptr);
  // One value stays as it is.
  Node TupleUnlessOne(const Nodes& elements);
  // The reverse of that.
  Nodes Unpacked(Node node, size_t count);
  Node Element(Node tuple, int64_t index);

 private:
  Node Append(Instruction instruction, std::string_view stem);
  const SharedShape* SizedShape(Instruction instruction) const;

  Converter& converter_;
  ComputationBuilder computation_;
  absl::flat_hash_map<ValueId, Node> nodes_;
  absl::flat_hash_map<Node, Index> elements_;
  absl::flat_hash_map<std::pair<const SharedShape*, uint64_t>, Node> fillings_;
  int64_t parameter_count_ = 0;
};

// The same sizes, in the usual layout.
Shape WithElements(const Shape& shape, const ElementType& type);

}  // namespace xlatool::stablehlo
