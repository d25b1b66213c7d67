// Builds one computation from a region. The functions here throw on error (core/failure.h).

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
struct InstructionSpec {
  Op op;
  const SharedShape* shape = nullptr;
  Nodes operands;
  const Proto* attributes = nullptr;
  Positions callees;
  std::string_view unknown_attributes;  // As in Instruction. It must outlive the module.
};

class Scope {
 public:
  explicit Scope(Converter& converter, OpMetadata op_metadata = {});
  Scope(const Scope&) = delete;
  ~Scope() { --converter_.depth; }

  Converter& converter() const { return converter_; }
  const Instruction& operator[](Node node) const { return computation_[node]; }
  const Shape& shape(Node node) const { return computation_[node].shape->shape; }
  Shape TupleShapeOf(const Nodes& elements) const;
  const SharedShape* Share(const Shape& shape) const;

  // Returns the value's node. A constant from an outer region is copied in.
  Node Get(ValueId value);
  // Throws unless the node has the value's type.
  void Bind(ValueId value, Node node);
  StaticValue StaticValueOf(Node node) const;
  // Returns the node's elements, or null if they are not known.
  const Index* ElementsOf(Node node) const;
  void SetElements(Node node, const std::optional<Index>& elements);

  // Converts the region's ops and returns its results. Its arguments must be bound already.
  Nodes Run(const Region& region);
  void Convert(const Operation& op);
  // Adds the computation to the module.
  int32_t Finish(Node root, std::string_view name);

  // The metadata of the instructions that are added from now on.
  OpMetadata op_metadata;

  Node Add(const InstructionSpec& spec);
  Node Parameter(const SharedShape* shape, const Proto* attributes = nullptr);
  // An empty literal makes an elided constant.
  Node Constant(const SharedShape* shape, Bytes literal);
  // These broadcast a scalar, given by its bits or its value, to the shape.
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
  // Returns a single element as it is, and otherwise a tuple.
  Node TupleUnlessOne(const Nodes& elements);
  // The inverse of TupleUnlessOne.
  Nodes Unpacked(Node node, size_t count);
  Node Element(Node tuple, int64_t index);

 private:
  Node Append(Instruction instruction, std::string_view stem);
  const SharedShape* SizedShape(Instruction instruction) const;

  Converter& converter_;
  ComputationBuilder computation_;
  absl::flat_hash_map<ValueId, Node> nodes_;
  absl::flat_hash_map<Node, Index> elements_;
  absl::flat_hash_map<std::pair<const SharedShape*, uint64_t>, Node> splats_;
  int64_t parameter_count_ = 0;
};

// Returns an array of `type` with the sizes of `shape`, in the default layout.
Shape WithElementType(const Shape& shape, const ElementType& type);

}  // namespace xlatool::stablehlo
