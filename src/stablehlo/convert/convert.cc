#include "stablehlo/convert/convert.h"

#include "core/failure.h"
#include "hlo/ir/names.h"
#include "shape/proto.h"
#include "stablehlo/bytecode/reader.h"
#include "stablehlo/convert/converter.h"
#include "stablehlo/convert/fields.h"
#include "stablehlo/text/parser.h"

namespace xlatool::stablehlo {
namespace {

// PyTorch/XLA states its buffer donations in this attribute of the module.
void AddModuleAliases(const Fields& fields, xla::HloModuleProto& header) {
  for (const Entry& listed : fields.List("mhlo.input_output_alias")) {
    const Fields output = Fields::Of(listed.value), input = Fields::Of(output.Find("alias"));
    auto& alias = *header.mutable_input_output_alias()->add_entries();
    Assign(alias.mutable_output_shape_index(), output.OptionalIntegers("output_index"));
    alias.set_parameter_number(input.Integer("parameter_number"));
    Assign(alias.mutable_parameter_shape_index(), input.OptionalIntegers("parameter_index"));
    alias.set_kind(input.Text("kind", "") == "must_alias" ? xla::MUST_ALIAS : xla::MAY_ALIAS);
  }
}

void AddModuleAttributes(const Fields& fields, Converter& converter) {
  Module& module = converter.builder.module();
  xla::HloModuleProto& header = converter.builder.header();
  module.name = SanitizeName(fields.Text("sym_name", "main"), converter.storage());
  for (const auto& [ours, theirs] : {std::pair("replica_count", "mhlo.num_replicas"),
                                     std::pair("num_partitions", "mhlo.num_partitions")}) {
    if (const int64_t count = fields.Integer(theirs, 1); count > 1)
      module.header_attributes.push_back({ours, Cat(count)});
  }
  AddModuleAliases(fields, header);
  for (const Entry& entry : Fields::Of(fields.Find("mhlo.frontend_attributes")).entries())
    SetFrontendAttribute(*header.mutable_frontend_attributes(), entry.name, *entry.value);
  converter.meshes.AddTo(header);
  if (fields.Find("mhlo.spmd_output_sharding"))
    *header.mutable_spmd_output_sharding() =
        ParseSharding(fields.Text("mhlo.spmd_output_sharding"));
  for (const Entry& sharding : fields.List("mhlo.spmd_parameters_shardings"))
    *header.add_spmd_parameters_shardings() = ParseSharding(sharding.value->text);
}

// Returns the op of the module, or null if the functions have none around them.
const Operation* DeclareMembers(Converter& converter) {
  const Region& top = converter.tree.top;
  const bool has_module = top.operations.size() == 1 && top.operations[0].Is("builtin.module") &&
                          top.operations[0].regions.size() == 1;
  converter.Declare(has_module ? top.operations[0].regions[0] : top);
  return has_module ? &top.operations[0] : nullptr;
}

// `entry` is the function to convert, whose name the module then takes. It may be empty if only one
// function can be the entry.
Module ConvertTree(Converter& converter, std::string_view entry,
                   const std::vector<Shape>& argument_shapes) {
  const Operation* const outermost = converter.current = DeclareMembers(converter);
  AddModuleAttributes(outermost ? Fields(outermost->attributes) : Fields::Of(nullptr), converter);
  if (entry.empty()) {
    const std::vector<std::string_view> names = converter.EntryNames();
    if (names.size() > 1)
      Throw(Error("no function is named @main, and the entry could be ", FirstFew(names)));
    entry = names[0];
  } else {
    converter.builder.module().name = SanitizeName(entry, converter.storage());
  }
  std::vector<StaticValue> arguments;
  for (const Shape& shape : argument_shapes)
    arguments.push_back({converter.storage().Share(shape)});
  Module& module = converter.builder.module();
  module.entry =
      ConvertFunction(converter, *converter.FindFunction(entry), arguments, true).computation;
  if (converter.tree.is_text) {
    module.text = converter.tree.source;
    module.text_is_source = !converter.metadata_builder.has_sources();
  }
  converter.builder.Prune();
  return ValueOrThrow(std::move(converter.builder).Finish());
}

absl::Status WithOpLocation(const Tree& tree, const Operation* op, absl::Status error) {
  if (!tree.is_text && error.code() == absl::StatusCode::kUnimplemented)
    error = WithSuffix(error, "\nthe file was written by ", Printable(tree.producer));
  if (!op) return In(tree.source.name(), error);
  if (op->row) error = In(op->name, error);
  if (const std::string source = SourceOf(op->location); !source.empty())
    error = WithSuffix(error, "\nthe op comes from ", source);
  return tree.ErrorAt(op->offset, error);
}

absl::StatusOr<Module> ConvertFor(const Tree& tree, std::string_view entry,
                                  const std::vector<Shape>* arguments) {
  Converter converter(tree, arguments != nullptr);
  Module module;
  const absl::Status status = Catch([&] {
    module = ConvertTree(converter, entry, arguments ? *arguments : std::vector<Shape>());
  });
  if (!status.ok()) return WithOpLocation(tree, converter.current, status);
  return module;
}

}  // namespace

absl::StatusOr<Module> Convert(std::shared_ptr<const Tree> tree, std::string_view entry) {
  ASSIGN_OR_RETURN(Module module, ConvertFor(*tree, entry, nullptr));
  if (HasSymbolicSizes(module))
    module.with_sizes = [tree, entry](const std::vector<Shape>& shapes) {
      return ConvertFor(*tree, entry, &shapes);
    };
  return module;
}

std::vector<std::string_view> EntriesOf(const Tree& tree) {
  // Each entry converts its callees anew.
  constexpr size_t kMostEntries = 200;
  Converter converter(tree, false);
  std::vector<std::string_view> names;
  const absl::Status status = Catch([&] {
    DeclareMembers(converter);
    names = converter.EntryNames();
  });
  // Convert reports what is wrong.
  return status.ok() && names.size() > 1 && names.size() <= kMostEntries
             ? names
             : std::vector<std::string_view>(1);
}

absl::StatusOr<Module> ReadProgram(const Bytes& bytes) {
  const auto tree = std::make_shared<Tree>();
  ASSIGN_OR_RETURN(std::string content, bytes.ReadAll(kMaxHloTextBytes));
  const bool is_bytecode = content.starts_with(kBytecodeMagic);
  tree->content = MemoryBytes(std::move(content));
  tree->source = bytes;
  RETURN_IF_ERROR(is_bytecode ? ReadBytecode(*tree) : ReadText(*tree, 0).status());
  return Convert(tree);
}

}  // namespace xlatool::stablehlo
