#include "stablehlo/convert/converter.h"

#include <algorithm>
#include <set>

#include "core/failure.h"
#include "literal/proto.h"
#include "stablehlo/convert/fields.h"

namespace xlatool::stablehlo {
namespace {

Shape TensorShape(const Type& tensor) {
  Shape shape = ArrayShape(*tensor.element, tensor.dims);
  for (int i = 0; i < shape.rank(); ++i) {
    shape.dynamic[i] = tensor.dims[i] == kUnbounded;
    if (shape.dynamic[i] && !tensor.bounds.empty()) shape.dims[i] = tensor.bounds[i];
  }
  ThrowIfError(Validate(shape));
  return shape;
}

Shape ShapeOfType(const Type& type) {
  if (type.kind == Type::Kind::kToken) return TokenShape();
  if (type.is_hlo_array()) return TensorShape(type);
  if (type.kind == Type::Kind::kBuffer) {
    Shape buffer = TupleShape({ShapeOfType(*type.parts[0])});
    buffer.type = &TypeNamed("buffer");
    return buffer;
  }
  if (Contains(type.text, "!quant.") && type.kind != Type::Kind::kTuple)
    Throw(Unsupported(Quote(type.text), " is quantized, and HLO has no such type"));
  if (type.kind != Type::Kind::kTuple) Throw(Unsupported("HLO has no type for ", Quote(type.text)));
  std::vector<Shape> elements;
  for (const Type* part : type.parts) elements.push_back(ShapeOfType(*part));
  return TupleShape(std::move(elements));
}

void CollectSymbols(const Region& region, std::set<std::string_view>& symbols) {
  for (const Operation& op : region.operations) {
    for (const char* name : {"callee", "decomposition"}) {
      if (const Attribute* symbol = op.Find(name)) symbols.insert(symbol->text);
    }
    for (const Region& inner : op.regions) CollectSymbols(inner, symbols);
  }
}

}  // namespace

const SharedShape* Converter::ShapeOf(const Type& type) {
  const SharedShape*& shape = shapes_[&type];
  if (!shape) shape = storage().Share(ShapeOfType(type));
  return shape;
}

std::string_view Converter::NewName(std::string_view stem) {
  if (++names_given_ > kMaxConvertedInstructions)
    Throw(PastLimit("it makes more than ", Grouped(kMaxConvertedInstructions), " instructions"));
  return storage().Keep(Cat(stem, ".", ++name_counts_[stem]));
}

void Converter::Declare(const Region& members) {
  for (const Operation& member : members.operations) {
    current = &member;
    if (!member.row) Throw(UnknownOp(member.name));
    ThrowUnless(member.Is("func.func") || member.Is("sdy.mesh"),
                "a module holds functions and meshes");
    const Fields fields(member.attributes);
    const std::string_view name = fields.Text("sym_name");
    if (member.Is("sdy.mesh")) {
      meshes.Add(name, fields.Text("mesh"));
    } else if (!functions_.emplace(name, &member).second) {
      Throw(Error("there is already a function named @", Printable(name)));
    }
  }
  current = nullptr;
}

const Operation* Converter::FindFunction(std::string_view name) const {
  const auto function = functions_.find(name);
  return function == functions_.end() ? nullptr : function->second;
}

std::vector<std::string_view> Converter::EntryNames() const {
  if (FindFunction("main")) return {"main"};
  std::set<std::string_view> called;
  for (const auto& [name, function] : functions_) {
    for (const Region& body : function->regions) CollectSymbols(body, called);
  }
  std::vector<std::string_view> candidates;
  for (const auto& [name, function] : functions_) {
    const bool is_private = Fields(function->attributes).Text("sym_visibility", "") == "private";
    if (functions_.size() == 1 || (!is_private && !called.contains(name)))
      candidates.push_back(name);
  }
  ThrowUnless(!candidates.empty(), "no function is named @main");
  std::ranges::sort(candidates, {},
                    [&](std::string_view name) { return functions_.at(name)->offset; });
  return candidates;
}

const Callee& Converter::Function(std::string_view name, std::vector<StaticValue> arguments) {
  const Operation* function = FindFunction(name);
  if (!function) Throw(Error("no function is named @", Printable(name)));
  if (!has_sizes) arguments.clear();
  const auto [entry, is_new] = callees_.try_emplace({function, arguments});
  if (is_new) entry->second = ConvertFunction(*this, *function, arguments, false);
  if (!entry->second)
    Throw(Unsupported("@", Printable(name), " calls itself, and HLO has no recursion"));
  return *entry->second;
}

Bytes Converter::LiteralOf(const Attribute& dense, const Shape& shape) {
  Bytes& literal = literals_[&dense];
  if (literal.empty())
    literal = ValueOrThrow(EncodeLiteralProto(ValueOrThrow(MakeArray(shape, dense.data))));
  return literal;
}

}  // namespace xlatool::stablehlo
