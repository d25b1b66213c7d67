#include "stablehlo/convert/scope.h"

#include "core/failure.h"
#include "hlo/ir/names.h"
#include "hlo/rules/rules.h"
#include "literal/element.h"
#include "literal/proto.h"
#include "shape/proto.h"
#include "shape/text.h"
#include "stablehlo/convert/conversions.h"
#include "stablehlo/convert/folding.h"

namespace xlatool::stablehlo {
namespace {

void Dispatch(OpContext& ctx) {
  using Conversion = void (*)(OpContext&);
  static constexpr Conversion kConversions[] = {
#define OP(name, results, grammar, properties, conversion, opcode) convert::conversion,
#include "stablehlo/tree/ops.def"
#undef OP
  };
  kConversions[ctx.op().row->number()](ctx);
}

// Replaces each `?` by the size that `model` has in that place.
void TakeSizes(Shape& shape, const Shape& model) {
  for (size_t i = 0; i < shape.children.size(); ++i)
    TakeSizes(shape.children[i], i < model.children.size() ? model.children[i] : model);
  for (int i = 0; i < std::min(shape.rank(), model.rank()); ++i) {
    if (shape.dims[i] != kUnbounded) continue;
    shape.dims[i] = model.dims[i];
    shape.dynamic[i] = model.dynamic[i];
  }
}

}  // namespace

Scope::Scope(Converter& converter, OpMetadata op_metadata)
    : op_metadata(op_metadata), converter_(converter) {
  if (converter.depth >= kMaxNesting)
    Throw(PastLimit("calls and regions are nested more than ", kMaxNesting, " levels deep"));
  ++converter.depth;
}

Shape Scope::TupleShapeOf(const Nodes& elements) const {
  std::vector<Shape> shapes;
  for (const Node element : elements) shapes.push_back(shape(element));
  return TupleShape(std::move(shapes));
}

const SharedShape* Scope::Share(const Shape& shape) const {
  ThrowIfError(Validate(shape));
  return converter_.storage().Share(shape);
}

Node Scope::Get(ValueId value) {
  if (const auto known = nodes_.find(value); known != nodes_.end()) return known->second;
  const auto constant = converter_.constants.find(value);
  if (constant == converter_.constants.end())
    Throw(Unsupported("it uses a value from outside its region, where HLO allows only constants"));
  Convert(*constant->second);
  return nodes_.at(value);
}

void Scope::Bind(ValueId value, Node node) {
  nodes_[value] = node;
  const Type& type = converter_.tree.TypeOf(value);
  if (type.kind == Type::Kind::kFuture) return;
  const SharedShape* declared = converter_.ShapeOf(type);
  if (declared != computation_[node].shape && !AreCompatible(declared->shape, shape(node)))
    Throw(Error("a value of the type ", type.text, " turns out to be ", ShapeText(shape(node))));
}

const Index* Scope::ElementsOf(Node node) const {
  const auto found = elements_.find(node);
  return found == elements_.end() ? nullptr : &found->second;
}

StaticValue Scope::StaticValueOf(Node node) const {
  const Index* elements = ElementsOf(node);
  return {computation_[node].shape, elements ? std::optional(*elements) : std::nullopt};
}

void Scope::SetElements(Node node, const std::optional<Index>& elements) {
  if (elements) elements_[node] = *elements;
}

Nodes Scope::Run(const Region& region) {
  ThrowUnless(!region.operations.empty(), "a body is missing or empty");
  const Operation* const outer = converter_.current;
  for (const Operation& op : std::span(region.operations).first(region.operations.size() - 1)) {
    if (op.row && op.row->opcode == Op::kConstant && op.result_count == 1) {
      converter_.constants[op.first_result] = &op;
    } else {
      Convert(op);
    }
  }
  const Operation& last = *(converter_.current = &region.operations.back());
  if (!last.row) Throw(UnknownOp(last.name));
  ThrowUnless(last.row->name.ends_with(".return"), "a region has to end with a return");
  Nodes results;
  for (const ValueId value : last.operands) results.push_back(Get(value));
  op_metadata = {.text_offset = converter_.tree.is_text ? last.offset : Instruction::kNotInText};
  converter_.current = outer;
  return results;
}

void Scope::Convert(const Operation& op) {
  const Operation* const outer = std::exchange(converter_.current, &op);
  const bool is_foreign =
      !op.row && converter_.tree.is_text && op.regions.empty() && IsForeignOp(op.name);
  if (!op.row && !is_foreign) Throw(UnknownOp(op.name));
  const OpMetadata outer_metadata =
      std::exchange(op_metadata, converter_.metadata_builder.ForOp(op.location));
  if (converter_.tree.is_text) op_metadata.text_offset = op.offset;
  OpContext ctx(*this, op);
  if (is_foreign) {
    ForeignOp(ctx);
  } else {
    Dispatch(ctx);
  }
  ctx.CheckAllBoundOrThrow();
  op_metadata = outer_metadata;
  converter_.current = outer;
}

int32_t Scope::Finish(Node root, std::string_view name) {
  computation_.SetRoot(root);
  const std::string_view stem = SanitizeName(name, converter_.storage());
  return converter_.builder.Add(std::move(computation_), converter_.NewName(stem));
}

Node Scope::Append(Instruction instruction, std::string_view stem) {
  instruction.name = converter_.NewName(stem.empty() ? instruction.opcode->name : stem);
  instruction.metadata = op_metadata.wire;
  instruction.text_offset = op_metadata.text_offset;
  return computation_.Add(std::move(instruction));
}

// Replaces each `?` in the instruction's shape, by shape inference or else from its operand's
// sizes. The verifier checks the outcome.
const SharedShape* Scope::SizedShape(Instruction instruction) const {
  Shape sized = std::exchange(instruction.shape, nullptr)->shape;
  if (instruction.opcode->Is(Opcode::kShapeOptional) && instruction.op() != Op::kBroadcast) {
    const Site site{converter_.builder.module(), computation_.computation(), instruction};
    TakeSizes(sized, ValueOrThrow(InferShape(site)));
  } else if (instruction.operands.size() == 1 || instruction.op() == Op::kDynamicUpdateSlice) {
    TakeSizes(sized, shape(instruction.operands[0]));
  }
  if (sized.is_unbounded())
    Throw(Unsupported("the sizes of its result do not follow from those of the arguments"));
  return Share(sized);
}

Node Scope::Add(const InstructionSpec& spec) {
  Instruction instruction{.opcode = &OpcodeOf(spec.op),
                          .shape = spec.shape,
                          .operands = spec.operands,
                          .callees = spec.callees,
                          .unknown_attributes = spec.unknown_attributes};
  ThrowIfError(CheckCounts(*instruction.opcode, spec.operands.size(), spec.callees.size()));
  if (spec.attributes)
    instruction.attributes = ValueOrThrow(converter_.storage().Share(*spec.attributes));
  if (converter_.has_sizes && spec.shape->shape.is_unbounded())
    instruction.shape = SizedShape(instruction);
  const Node node = Append(std::move(instruction), op_metadata.name);
  if (IsFoldable(shape(node))) SetElements(node, Fold(*this, node));
  return node;
}

Node Scope::Parameter(const SharedShape* shape, const Proto* attributes) {
  Instruction parameter{
      .opcode = &OpcodeOf(Op::kParameter), .shape = shape, .parameter_number = parameter_count_++};
  if (attributes) parameter.attributes = ValueOrThrow(converter_.storage().Share(*attributes));
  return Append(std::move(parameter), op_metadata.name);
}

Node Scope::Constant(const SharedShape* shape, Bytes literal) {
  return Append({.opcode = &OpcodeOf(Op::kConstant), .shape = shape, .literal = std::move(literal)},
                "");
}

Node Scope::FilledWithBits(const Shape& shape, uint64_t bits) {
  ThrowUnless(shape.is_array(), "it takes tensors");
  const std::pair key(Share(WithElementType(shape, *shape.type)), bits);
  if (const auto known = splats_.find(key); known != splats_.end()) return known->second;
  const SharedShape* scalar = Share(ArrayShape(*shape.type, {}));
  std::string data(reinterpret_cast<const char*>(&bits), sizeof bits);
  data.resize(shape.type->bytes());
  const Literal value = ValueOrThrow(MakeArray(scalar->shape, MemoryBytes(std::move(data))));
  const Node constant = Constant(scalar, ValueOrThrow(EncodeLiteralProto(value)));
  if (IsFoldable(scalar->shape)) SetElements(constant, Index{IntegerValue(*shape.type, bits)});
  return splats_[key] = shape.rank() == 0 ? constant : Broadcast(constant, key.first->shape);
}

Node Scope::Filled(const Shape& shape, double value) {
  ThrowUnless(shape.is_array(), "it takes tensors");
  return FilledWithBits(shape, shape.type->is_integer() ? static_cast<int64_t>(value)
                                                        : FloatBits(shape.type->format, value));
}

Node Scope::Broadcast(Node operand, const Shape& result, const Index& dims) {
  Proto proto;
  Assign(proto.mutable_dimensions(), dims);
  return Add({Op::kBroadcast, Share(result), {operand}, &proto});
}

Node Scope::Reshape(Node operand, const Index& sizes) {
  ThrowUnless(shape(operand).is_array(), "it takes tensors");
  Shape result = ArrayShape(*shape(operand).type, sizes);
  for (int i = 0; i < result.rank(); ++i) result.dynamic[i] = sizes[i] == kUnbounded;
  return Add({Op::kReshape, Share(result), {operand}});
}

Node Scope::Transpose(Node operand, const Index& order) {
  Shape result = WithElementType(shape(operand), *shape(operand).type);
  for (int i = 0; i < result.rank(); ++i) {
    result.dims[i] = shape(operand).dims[order[i]];
    result.dynamic[i] = shape(operand).dynamic[order[i]];
  }
  Proto proto;
  Assign(proto.mutable_dimensions(), order);
  return Add({Op::kTranspose, Share(result), {operand}, &proto});
}

Node Scope::Slice(Node operand, const std::vector<SliceDim>& ranges) {
  ThrowUnless(shape(operand).is_array(), "it takes tensors");
  Proto proto;
  Index sizes;
  for (const auto& [start, limit, stride] : ranges) {
    ThrowUnless(start >= 0 && start <= limit && stride > 0,
                "a slice has to run forwards from 0 on");
    sizes.push_back(start == limit ? 0 : (limit - start - 1) / stride + 1);
    Proto::SliceDimensions& range = *proto.add_slice_dimensions();
    range.set_start(start);
    range.set_limit(limit);
    range.set_stride(stride);
  }
  return Add({Op::kSlice, Share(ArrayShape(*shape(operand).type, sizes)), {operand}, &proto});
}

Node Scope::Iota(const Shape& shape, int64_t dim) {
  Proto proto;
  proto.add_dimensions(dim);
  return Add({Op::kIota, Share(shape), {}, &proto});
}

Node Scope::Cast(Node operand, const ElementType& type) {
  if (shape(operand).type == &type) return operand;
  return Add({Op::kConvert, Share(WithElementType(shape(operand), type)), {operand}});
}

Node Scope::Compare(Node left, std::string_view direction, Node right) {
  Proto proto;
  proto.set_comparison_direction(std::string(direction));
  proto.set_comparison_type(UsualComparisonType(*shape(left).type));
  return Add({Op::kCompare,
              Share(WithElementType(shape(left), TypeNamed("pred"))),
              {left, right},
              &proto});
}

Node Scope::Tuple(const Nodes& elements, const Proto* attributes) {
  return Add({Op::kTuple, Share(TupleShapeOf(elements)), elements, attributes});
}

Node Scope::TupleUnlessOne(const Nodes& elements) {
  return elements.size() == 1 ? elements[0] : Tuple(elements);
}

Nodes Scope::Unpacked(Node node, size_t count) {
  if (count == 1) return {node};
  Nodes elements;
  while (elements.size() < count) elements.push_back(Element(node, std::ssize(elements)));
  return elements;
}

Node Scope::Element(Node tuple, int64_t index) {
  const Shape* element = Subshape(shape(tuple), {&index, 1});
  if (!element) Throw(Error(ShapeText(shape(tuple)), " has no element ", index));
  Proto proto;
  proto.set_tuple_index(index);
  return Add({Op::kGetTupleElement, Share(*element), {tuple}, &proto});
}

Shape WithElementType(const Shape& shape, const ElementType& type) {
  ThrowUnless(shape.is_array() && type.is_array(), "it takes tensors");
  Shape result = ArrayShape(type, shape.dims);
  result.dynamic = shape.dynamic;
  return result;
}

}  // namespace xlatool::stablehlo
