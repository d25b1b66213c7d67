#include "hlo/transform/probe_scope.h"

#include "core/failure.h"
#include "hlo/sharding/shardy.h"
#include "proto/xla/hlo.pb.h"

namespace xlatool::probing {
namespace {

constexpr std::string_view kAddedName = "probe";

}  // namespace

Scope::Scope(ModuleBuilder& builder, const Module& module, int32_t computation, const Where* caller)
    : module(module),
      from(module.computations[computation]),
      builder_(builder),
      computation_(computation),
      caller_(caller),
      values_(from.instructions.size(), kNoValue) {
  out.SetThread(from.execution_thread);
}

void Scope::Copy(int32_t old) {
  Instruction copy = from.instructions[old];
  if (copy.op() == Op::kGetTupleElement && elements_.contains(copy.operands[0])) {
    values_[old] = elements_[copy.operands[0]][copy.attributes.tuple_index()];
    return;
  }
  for (int32_t& operand : copy.operands) operand = ValueOf(operand);
  for (int32_t& earlier : copy.control_predecessors) earlier = ValueOf(earlier);
  if (copy.op() == Op::kTuple) {
    elements_[old] = copy.operands;
  } else {
    values_[old] = out.Add(std::move(copy));
  }
}

int32_t Scope::CopyWithTable(int32_t old, const Positions& operands, const Positions& callees,
                             const Shape& table_shape) {
  Instruction copy = from.instructions[old];
  const Shape& shape = copy.shape->shape;
  std::vector<Shape> shapes = shape.is_tuple() ? shape.children : std::vector{shape};
  shapes.push_back(table_shape);
  copy.shape = builder_.storage().Share(TupleShape(std::move(shapes)));
  copy.operands = operands;
  copy.callees = callees;
  for (int32_t& earlier : copy.control_predecessors) earlier = ValueOf(earlier);
  const int32_t position = out.Add(std::move(copy));
  // A sharding of the old results would not fit, and propagation finds it again.
  EditAttributes(position, [](xla::HloInstructionProto& proto) {
    proto.clear_sharding();
    proto.mutable_frontend_attributes()->mutable_map()->erase(std::string(kShardySharding));
    if (proto.frontend_attributes().map().empty()) proto.clear_frontend_attributes();
  });
  Positions elements = ElementsOf(position);
  table = elements.back();
  elements.pop_back();
  if (shape.is_tuple()) {
    elements_[old] = std::move(elements);
  } else {
    values_[old] = elements[0];
  }
  return position;
}

int32_t Scope::ValueOf(int32_t old) {
  if (values_[old] == kNoValue) values_[old] = Tuple(elements_.at(old));
  return values_[old];
}

const Positions& Scope::OldElements(int32_t old) {
  if (!elements_.contains(old)) elements_[old] = ElementsOf(values_[old]);
  return elements_[old];
}

Positions Scope::ElementsOf(int32_t tuple) {
  Positions elements;
  for (const Shape& shape : out[tuple].shape->shape.children) {
    elements.push_back(Add(Op::kGetTupleElement, shape, {tuple}));
    EditAttributes(elements.back(), [&](xla::HloInstructionProto& proto) {
      proto.set_tuple_index(std::ssize(elements) - 1);
    });
  }
  return elements;
}

int32_t Scope::LeafOf(int32_t old, const Index& path) {
  if (path.empty()) return ValueOf(old);
  int32_t value = OldElements(old)[path[0]];
  for (const int64_t element : std::span(path).subspan(1)) value = ElementsOf(value)[element];
  return value;
}

int32_t Scope::Replaced(int32_t value, std::span<const int64_t> path, int32_t leaf) {
  if (path.empty()) return leaf;
  Positions elements = ElementsOf(value);
  elements[path[0]] = Replaced(elements[path[0]], path.subspan(1), leaf);
  return Tuple(elements);
}

void Scope::ReplaceLeaf(int32_t old, const Index& path, int32_t leaf) {
  if (path.empty()) {
    values_[old] = leaf;
    return;
  }
  const int32_t element = Replaced(OldElements(old)[path[0]], std::span(path).subspan(1), leaf);
  elements_[old][path[0]] = element;
  values_[old] = kNoValue;
}

int32_t Scope::WithTable(int32_t old) {
  const bool is_tuple = from.instructions[old].shape->shape.is_tuple();
  Positions elements = is_tuple ? OldElements(old) : Positions{ValueOf(old)};
  elements.push_back(table);
  return Tuple(elements);
}

int32_t Scope::Add(Op op, const Shape& shape, const Positions& operands) {
  return out.Add({.name = kAddedName,
                  .opcode = &OpcodeOf(op),
                  .shape = builder_.storage().Share(shape),
                  .operands = operands});
}

int32_t Scope::AddParameter(const Shape& shape) {
  const int32_t position = Add(Op::kParameter, shape, {});
  out.Edit(position).parameter_number = std::ssize(from.parameters);
  return position;
}

int32_t Scope::Tuple(const Positions& elements) {
  std::vector<Shape> shapes;
  for (const int32_t element : elements) shapes.push_back(out[element].shape->shape);
  return Add(Op::kTuple, TupleShape(std::move(shapes)), elements);
}

void Scope::EditAttributes(int32_t position,
                           absl::FunctionRef<void(xla::HloInstructionProto&)> edit) {
  xla::HloInstructionProto proto;
  ThrowIfError(out[position].attributes.ToProto(proto));
  edit(proto);
  out.Edit(position).attributes = ValueOrThrow(builder_.storage().Share(proto));
}

void Scope::SetSharding(int32_t position, const xla::OpSharding& sharding) {
  EditAttributes(position,
                 [&](xla::HloInstructionProto& proto) { *proto.mutable_sharding() = sharding; });
}

Positions Scope::ComputeAll(const Positions& operands, const std::vector<Shape>& shapes,
                            absl::FunctionRef<Terms(library::Formula&)> write) {
  const int32_t call = Add(Op::kCall, TupleUnlessOne(shapes), operands);
  library::Formula formula(builder_, {builder_.module(), out.computation(), out[call]});
  const int32_t callee = formula.Finish(write(formula));
  out.Edit(call).callees = {callee};
  return shapes.size() == 1 ? Positions{call} : ElementsOf(call);
}

int32_t Scope::Compute(const Positions& operands, const Shape& shape,
                       absl::FunctionRef<Term(library::Formula&)> write) {
  return ComputeAll(operands, {shape},
                    [&](library::Formula& formula) { return Terms{write(formula)}; })[0];
}

void Scope::ChangeTable(absl::FunctionRef<Term(Term)> change, int64_t shards) {
  const Index& dims = out[table].shape->shape.dims;
  table = Compute({table}, ArrayShape(CellType(), {shards, dims[1], dims[2]}),
                  [&](library::Formula& formula) { return change(formula.Operand(0)); });
}

int32_t Scope::Close(int32_t root) {
  out.SetRoot(root);
  return builder_.Add(std::move(out), from.name);
}

}  // namespace xlatool::probing
