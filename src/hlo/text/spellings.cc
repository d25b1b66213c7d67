#include "hlo/text/spellings.h"

#include <google/protobuf/reflection.h>

#include <algorithm>

#include "hlo/ir/precisions.h"
#include "hlo/text/attribute_text.h"
#include "hlo/text/mesh.h"
#include "hlo/text/sharding_text.h"
#include "hlo/text/syntax.h"
#include "message/fields.h"
#include "shape/proto.h"
#include "shape/text.h"

namespace xlatool {
namespace {

namespace pb = google::protobuf;
using Proto = xla::HloInstructionProto;
using FieldPath = std::vector<const pb::FieldDescriptor*>;

const FieldPath& PathOf(const AttributeSyntax& attribute) {
  static const std::vector<FieldPath> kPaths = [] {
    std::vector<FieldPath> paths;
    for (const AttributeSyntax& row : AllAttributes()) {
      FieldPath& path = paths.emplace_back();
      if (row.field.empty()) continue;
      for (const std::string_view name : Split(row.field, '.')) {
        const pb::Descriptor* type =
            path.empty() ? Proto::descriptor() : path.back()->message_type();
        path.push_back(type->FindFieldByName(std::string(name)));
        INVARIANT(path.back());
      }
    }
    return paths;
  }();
  return kPaths[static_cast<size_t>(attribute.id)];
}

// Returns the message that directly holds the attribute's field.
const pb::Message& ParentMessage(const FieldPath& path, const Proto& proto) {
  const pb::Message* message = &proto;
  for (size_t i = 0; i + 1 < path.size(); ++i)
    message = &message->GetReflection()->GetMessage(*message, path[i]);
  return *message;
}

pb::Message& MutableParentMessage(const FieldPath& path, Proto& proto) {
  pb::Message* message = &proto;
  for (size_t i = 0; i + 1 < path.size(); ++i)
    message = message->GetReflection()->MutableMessage(message, path[i]);
  return *message;
}

int64_t GetNumber(const pb::Message& message, const pb::FieldDescriptor* field) {
  const pb::Reflection& reflection = *message.GetReflection();
  if (field->enum_type()) return reflection.GetEnumValue(message, field);
  return field->cpp_type() == pb::FieldDescriptor::CPPTYPE_INT32
             ? reflection.GetInt32(message, field)
             : reflection.GetInt64(message, field);
}

std::string EnumText(const AttributeSyntax& attribute, const pb::EnumValueDescriptor& value) {
  const std::string name = std::string(value.name()).substr(attribute.enum_prefix.size());
  return attribute.spelling == Spelling::kEnum ? name : Lower(name);
}

int ReadEnum(Scanner& in, const AttributeSyntax& attribute, const pb::EnumDescriptor& type) {
  if (const auto* value = type.FindValueByName(Cat(attribute.enum_prefix, Upper(in.PeekWord())))) {
    in.Word("");
    return value->number();
  }
  std::vector<std::string> names;
  names.reserve(type.value_count());
  for (int i = 0; i < type.value_count(); ++i) names.push_back(EnumText(attribute, *type.value(i)));
  in.Expected("one of " + Join(names, ", "));
  return 0;
}

std::string_view UsualComparison(const Site& site) {
  return UsualComparisonType(*site.operand_shape(0).type);
}

// A total order of floats is spelled as a type, which every release of XLA reads.
std::string_view ComparisonTypeOf(const Site& site, const Proto& proto) {
  if (proto.comparison_order() == "TOTAL" && site.operand_shape(0).type->is_float())
    return "TOTALORDER";
  return proto.comparison_type().empty() ? UsualComparison(site) : proto.comparison_type();
}

std::string ShapeProtoText(const xla::ShapeProto& proto) {
  return ShapeTextWithLayout(ShapeFromProto(proto).value_or(Shape()));
}

// The proto holds one flat list, but text has a group for each index into each input.
void AppendSliceSizes(std::string& out, const Site& site, const Proto& proto) {
  std::vector<size_t> lengths;
  if (site.instruction.operands.size() > 2) {
    const Shape &input = site.operand_shape(0), &starts = site.operand_shape(2);
    const std::span<const Shape> inputs =
        input.is_tuple() ? std::span(input.children) : std::span(&input, 1);
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Shape& own =
          input.is_tuple() && i < starts.children.size() ? starts.children[i] : starts;
      const bool several = !own.children.empty() && own.children[0].is_tuple();
      lengths.insert(lengths.end(), several ? own.children.size() : 1, inputs[i].rank());
    }
  }
  const Index all = ToIndex(proto.dynamic_slice_sizes());
  std::span<const int64_t> rest = all;
  out += '{';
  for (size_t i = 0; !rest.empty(); ++i) {
    const size_t length = i < lengths.size() ? std::min(lengths[i], rest.size()) : rest.size();
    AppendBraced(out += i > 0 ? "," : "", rest.first(length));
    rest = rest.subspan(length);
  }
  out += '}';
}

bool IsShown(const AttributeSyntax& attribute, const Site& site, const Proto& proto) {
  const FieldPath& path = PathOf(attribute);
  const pb::Message& holder = ParentMessage(path, proto);
  const auto& precisions = proto.precision_config().operand_precision();
  switch (attribute.spelling) {
    case Spelling::kWindow:
      return attribute.id == Attr::kWindow ? !proto.window().dimensions().empty()
                                           : proto.has_window();
    case Spelling::kPrecisions:
      return std::any_of(precisions.begin(), precisions.end(),
                         [](int precision) { return precision != 0; });
    case Spelling::kShapes: return proto.constrain_layout();
    case Spelling::kFrontendAttributes: return !proto.frontend_attributes().map().empty();
    case Spelling::kStatistics: return !proto.statistics_viz().statistics().empty();
    case Spelling::kResultAccuracy:
      return proto.result_accuracy().has_tolerance() || proto.result_accuracy().mode() != 0;
    case Spelling::kSparsity:
      return proto.sparsity_config().has_lhs() || proto.sparsity_config().has_rhs();
    case Spelling::kReplication:
      return !proto.parameter_replication().replicated_at_leaf_buffers().empty();
    case Spelling::kComparisonType: return ComparisonTypeOf(site, proto) != UsualComparison(site);
    case Spelling::kChannel:
      return proto.channel_id() > 0 || proto.channel_id() == Attributes::kChannelZero;
    case Spelling::kThread: return !site.callee(0).execution_thread.empty();
    case Spelling::kFirstInteger: return !proto.dimensions().empty() && proto.dimensions(0) != -1;
    default: break;
  }
  if (attribute.shown == Shown::kIfNotOne)
    return GetNumber(holder, path.back()) != 1 &&
           (path.back()->enum_type() || GetNumber(holder, path.back()) != 0);
  if (attribute.shown == Shown::kAsWritten) return false;
  if (attribute.id == Attr::kComparisonOrder &&
      (proto.comparison_order() == "PARTIAL" || proto.comparison_order() == "TOTAL"))
    return false;
  if (attribute.shown != Shown::kIfSet) return true;
  return path.back()->is_repeated() ? holder.GetReflection()->FieldSize(holder, path.back()) > 0
                                    : holder.GetReflection()->HasField(holder, path.back());
}

void AppendPlainValue(std::string& out, const AttributeSyntax& attribute, const Proto& proto) {
  const pb::FieldDescriptor* field = PathOf(attribute).back();
  const pb::Message& holder = ParentMessage(PathOf(attribute), proto);
  const pb::Reflection& reflection = *holder.GetReflection();
  switch (attribute.spelling) {
    case Spelling::kOneInteger:
    case Spelling::kIntegers:
      return AppendBraced(out, reflection.GetRepeatedFieldRef<int64_t>(holder, field));
    case Spelling::kBool: return Append(out, reflection.GetBool(holder, field) ? "true" : "false");
    case Spelling::kFloat: return Append(out, reflection.GetFloat(holder, field));
    case Spelling::kString: return AppendQuoted(out, reflection.GetString(holder, field));
    case Spelling::kWord: return AppendCEscaped(out, reflection.GetString(holder, field));
    default: break;
  }
  const int64_t number = GetNumber(holder, field);
  const auto* named = field->enum_type()
                          ? field->enum_type()->FindValueByNumber(static_cast<int>(number))
                          : nullptr;
  if (named) return Append(out, EnumText(attribute, *named));
  Append(out, number);
}

void ReadPlainValue(Scanner& in, const AttributeSyntax& attribute, Proto& proto) {
  const pb::FieldDescriptor* field = PathOf(attribute).back();
  pb::Message* holder = &MutableParentMessage(PathOf(attribute), proto);
  const pb::Reflection& reflection = *holder->GetReflection();
  const size_t start = in.Offset();
  switch (attribute.spelling) {
    case Spelling::kOneInteger:
    case Spelling::kIntegers:
      in.Expect('{');
      in.ListUntil('}', [&] { reflection.AddInt64(holder, field, in.Integer()); });
      if (attribute.spelling == Spelling::kOneInteger && proto.dimensions_size() != 1)
        in.FailAt(start, "this opcode takes exactly one dimension");
      return;
    case Spelling::kBool: return reflection.SetBool(holder, field, ReadBool(in));
    case Spelling::kFloat:
      return reflection.SetFloat(holder, field, static_cast<float>(ReadDouble(in)));
    case Spelling::kThread:
    case Spelling::kString: {
      std::string value = ReadQuoted(in);
      if (field->type() == pb::FieldDescriptor::TYPE_STRING && !IsUtf8(value))
        return in.FailAt(start, "this string must be UTF-8");
      return reflection.SetString(holder, field, std::move(value));
    }
    case Spelling::kComparisonType:
    case Spelling::kWord: {
      const std::vector<std::string_view> allowed = Split(attribute.choices, ' ');
      if (!attribute.choices.empty() &&
          std::count(allowed.begin(), allowed.end(), in.PeekWord()) == 0)
        in.Expected("one of " + Join(allowed, ", "));
      return reflection.SetString(holder, field, std::string(in.Word("a word")));
    }
    case Spelling::kEnum:
    case Spelling::kLowerEnum:
      return reflection.SetEnumValue(holder, field, ReadEnum(in, attribute, *field->enum_type()));
    default:
      if (field->cpp_type() == pb::FieldDescriptor::CPPTYPE_INT32)
        return reflection.SetInt32(holder, field, ReadInt32(in));
      return reflection.SetInt64(holder, field, in.Integer());
  }
}

void ReadDomain(Scanner& in, Proto& proto) {
  in.Expect('{');
  in.ListUntil('}', [&] {
    if (in.Accept("entry=")) return ReadSharding(in, *proto.mutable_domain_exit_sharding());
    if (in.Accept("exit=")) return ReadSharding(in, *proto.mutable_domain_entry_sharding());
    in.Expect("kind=\"sharding\"");
  });
}

// The text's `entry` is the side of the domain's users, which the proto calls the exit.
void AppendDomain(std::string& out, const Proto& proto) {
  const auto append = [&](bool is_set, const xla::OpSharding& sharding) {
    if (is_set) return AppendSharding(out, sharding, false);
    out += "{}";
  };
  out += "{kind=\"sharding\", entry=";
  append(proto.has_domain_exit_sharding(), proto.domain_exit_sharding());
  out += ", exit=";
  append(proto.has_domain_entry_sharding(), proto.domain_entry_sharding());
  out += '}';
}

void FillDefault(const AttributeSyntax& attribute, const Site& site, Proto& proto) {
  const pb::FieldDescriptor* field = PathOf(attribute).back();
  pb::Message* holder = &MutableParentMessage(PathOf(attribute), proto);
  if (attribute.shown == Shown::kIfNotOne) {
    if (field->enum_type()) return holder->GetReflection()->SetEnumValue(holder, field, 1);
    return holder->GetReflection()->SetInt64(holder, field, 1);
  }
  switch (attribute.id) {
    case Attr::kOperandPrecision: FitPrecisions(site.instruction, proto); break;
    case Attr::kReplicaGroups: proto.mutable_collective_device_list(); break;
    case Attr::kComparisonType:
      proto.set_comparison_type(std::string(ComparisonTypeOf(site, proto)));
      break;
    case Attr::kIsAssociative: proto.set_is_associative(xla::TRI_STATE_FALSE); break;
    case Attr::kOutfeedShape:
      ShapeToProto(site.operand_shape(0), *proto.mutable_outfeed_shape());
      break;
    case Attr::kSparsityConfig: proto.mutable_sparsity_config(); break;
    case Attr::kWindow: proto.mutable_window(); break;
    case Attr::kLargest: proto.set_largest(true); break;
    default: break;
  }
}

// Whether the attribute's text shows that field of HloInstructionProto.
bool Shows(const AttributeSyntax& attribute, int field) {
  if (attribute.field.empty()) return false;
  if (PathOf(attribute)[0]->number() == field) return true;
  switch (field) {
    case Proto::kReplicaGroupsFieldNumber:
    case Proto::kIotaCollectiveDeviceListFieldNumber:
    case Proto::kMeshAxesReplicaGroupListFieldNumber: return attribute.id == Attr::kReplicaGroups;
    case Proto::kAllReduceIdFieldNumber: return attribute.id == Attr::kChannelId;
    case Proto::kConstrainLayoutFieldNumber: return attribute.id == Attr::kOperandLayoutConstraints;
    case Proto::kDomainExitShardingFieldNumber: return attribute.id == Attr::kDomain;
    default: return false;
  }
}

bool IsPrinted(const Instruction& instruction, int field) {
  const auto prints = [&](const AttributeSyntax* attribute) {
    return Shows(*attribute, field) && (attribute->shown != Shown::kAsWritten ||
                                        Contains(instruction.unknown_attributes, attribute->name));
  };
  return field == Proto::kBackendConfigFieldNumber ||
         field == Proto::kIsCrossProgramPrefetchFieldNumber ||
         field == Proto::kAsyncExecutionThreadFieldNumber ||
         std::ranges::any_of(OwnAttributes(instruction.op()), prints) ||
         std::ranges::any_of(CommonAttributes(), prints);
}

}  // namespace

void AppendAttribute(std::string& out, const AttributeSyntax& attribute, const Site& site,
                     const Proto& proto, bool with_metadata) {
  if (!IsShown(attribute, site, proto)) return;
  out.append(", ").append(attribute.name) += '=';
  const auto precision_text = [](int precision) {
    return Lower(std::string(xla::PrecisionConfig::Precision_Name(
        static_cast<xla::PrecisionConfig::Precision>(precision))));
  };
  switch (attribute.spelling) {
    case Spelling::kComparisonType: return AppendCEscaped(out, ComparisonTypeOf(site, proto));
    case Spelling::kWindow: return AppendWindow(out, proto.window());
    case Spelling::kDimLabels: return AppendDimLabels(out, proto.convolution_dimension_numbers());
    case Spelling::kPadding: return AppendPadding(out, proto.padding_config());
    case Spelling::kSlice: return AppendSlice(out, proto);
    case Spelling::kSliceSizes: return AppendSliceSizes(out, site, proto);
    case Spelling::kAliasing: return AppendAliasing(out, proto);
    case Spelling::kReplicaGroups: return AppendReplicaGroups(out, proto);
    case Spelling::kSharding: return AppendSharding(out, proto.sharding(), with_metadata);
    case Spelling::kDomain: return AppendDomain(out, proto);
    case Spelling::kFrontendAttributes:
      return AppendFrontendAttributes(out, proto.frontend_attributes());
    case Spelling::kStatistics: return AppendStatistics(out, proto.statistics_viz());
    case Spelling::kResultAccuracy: return AppendResultAccuracy(out, proto.result_accuracy());
    case Spelling::kSparsity: return AppendSparsity(out, proto.sparsity_config());
    case Spelling::kOrigin: return AppendOrigin(out, proto.original_value());
    case Spelling::kFirstInteger: return Append(out, proto.dimensions(0));
    case Spelling::kChannel: return Append(out, std::max<int64_t>(proto.channel_id(), 0));
    case Spelling::kTriState:
      return Append(out, proto.is_associative() == xla::TRI_STATE_TRUE ? "true" : "false");
    case Spelling::kMapDimensions:
      return AppendBraced(out, Sequence(0, site.instruction.shape->shape.rank()));
    case Spelling::kThread: return AppendQuoted(out, site.callee(0).execution_thread);
    case Spelling::kShape: return Append(out, ShapeProtoText(proto.outfeed_shape()));
    case Spelling::kShapes:
      return Append(out, "{", Join(proto.operand_shapes_with_layout(), ", ", ShapeProtoText), "}");
    case Spelling::kPrecisions:
      return Append(out, "{",
                    Join(proto.precision_config().operand_precision(), ",", precision_text), "}");
    case Spelling::kPairs:
      return Append(
          out, "{",
          Join(proto.source_target_pairs(), ",",
               [](const auto& pair) { return Cat("{", pair.source(), ",", pair.target(), "}"); }),
          "}");
    case Spelling::kReplication:
      return Append(out, "{",
                    Join(proto.parameter_replication().replicated_at_leaf_buffers(), ",",
                         [](bool b) { return b ? "true" : "false"; }),
                    "}");
    default: return AppendPlainValue(out, attribute, proto);
  }
}

void ReadAttribute(Scanner& in, const AttributeSyntax& attribute, Proto& proto) {
  const auto list = [&](auto item) {
    in.Expect('{');
    in.ListUntil('}', item);
  };
  switch (attribute.spelling) {
    case Spelling::kWindow: return ReadWindow(in, *proto.mutable_window());
    case Spelling::kDimLabels:
      return ReadDimLabels(in, *proto.mutable_convolution_dimension_numbers());
    case Spelling::kPadding: return ReadPadding(in, *proto.mutable_padding_config());
    case Spelling::kSlice: return ReadSlice(in, proto);
    case Spelling::kAliasing: return ReadAliasing(in, proto);
    case Spelling::kReplicaGroups: return ReadReplicaGroups(in, proto);
    case Spelling::kSharding: return ReadSharding(in, *proto.mutable_sharding());
    case Spelling::kDomain: return ReadDomain(in, proto);
    case Spelling::kFrontendAttributes:
      return ReadFrontendAttributes(in, *proto.mutable_frontend_attributes());
    case Spelling::kStatistics: return ReadStatistics(in, *proto.mutable_statistics_viz());
    case Spelling::kResultAccuracy: return ReadResultAccuracy(in, *proto.mutable_result_accuracy());
    case Spelling::kSparsity: return ReadSparsity(in, *proto.mutable_sparsity_config());
    case Spelling::kOrigin: return ReadOrigin(in, *proto.mutable_original_value());
    case Spelling::kFirstInteger: return proto.add_dimensions(in.Integer());
    case Spelling::kTriState:
      return proto.set_is_associative(ReadBool(in) ? xla::TRI_STATE_TRUE : xla::TRI_STATE_FALSE);
    case Spelling::kMapDimensions: return Assign(proto.mutable_dimensions(), ReadBraced(in));
    case Spelling::kShape: return ShapeToProto(ReadShape(in), *proto.mutable_outfeed_shape());
    case Spelling::kReplication:
      return list([&] {
        proto.mutable_parameter_replication()->add_replicated_at_leaf_buffers(ReadBool(in));
      });
    case Spelling::kChannel:
      proto.set_channel_id(in.Integer());
      return proto.set_channel_id(proto.channel_id() == 0 ? Attributes::kChannelZero
                                                          : proto.channel_id());
    case Spelling::kShapes:
      proto.set_constrain_layout(true);
      return list([&] { ShapeToProto(ReadShape(in), *proto.add_operand_shapes_with_layout()); });
    case Spelling::kPrecisions:
      return list([&] {
        proto.mutable_precision_config()->mutable_operand_precision()->Add(
            ReadEnum(in, attribute, *xla::PrecisionConfig::Precision_descriptor()));
      });
    case Spelling::kSliceSizes:
      return list([&] { list([&] { proto.add_dynamic_slice_sizes(in.Integer()); }); });
    case Spelling::kPairs:
      return list([&] {
        const size_t start = in.Offset();
        const Index pair = ReadBraced(in);
        if (pair.size() != 2) return in.FailAt(start, "expected a source and a target");
        xla::SourceTarget& added = *proto.add_source_target_pairs();
        added.set_source(pair[0]);
        added.set_target(pair[1]);
      });
    default: return ReadPlainValue(in, attribute, proto);
  }
}

void FillDefaults(AttributeList given, const Site& site, Proto& proto) {
  for (const AttributeSyntax* attribute : OwnAttributes(site.instruction.op())) {
    if (!attribute->field.empty() && std::ranges::count(given, attribute) == 0)
      FillDefault(*attribute, site, proto);
  }
}

std::vector<std::string> UnprintedFields(const Instruction& instruction) {
  std::vector<std::string> names;
  ForEachField(instruction.attributes.wire(), [&](const WireField& field) {
    const auto number = static_cast<int>(field.number);
    if (field.value == 0 || IsPrinted(instruction, number)) return;
    const pb::FieldDescriptor* known = Proto::descriptor()->FindFieldByNumber(number);
    names.push_back(Cat(known ? std::string(known->name()) : Cat("field ", number), " of ",
                        instruction.opcode->name));
  });
  return names;
}

}  // namespace xlatool
