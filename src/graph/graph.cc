#include "graph/graph.h"

#include <algorithm>
#include <array>

#include "core/log.h"
#include "core/number_text.h"
#include "message/generated.h"
#include "message/view.h"
#include "proto/tensorflow/saved_model.pb.h"

namespace xlatool {
namespace {

using tensorflow::AttrValue;
using tensorflow::NodeDef;

// Whether `word` is one of the space-separated `words`.
bool IsAmong(std::string_view word, std::string_view words) {
  return Contains(Cat(" ", words, " "), Cat(" ", word, " "));
}

template <class Proto>
absl::Status Parse(const Bytes& bytes, Proto& proto) {
  ASSIGN_OR_RETURN(const std::string wire, bytes.ReadAll(kMaxProtoBytes));
  return ParseMessage(wire, proto)
             ? absl::OkStatus()
             : bytes.ErrorAtByte(0, Cat("not a valid ", std::string(Proto::descriptor()->name())));
}

// A sparse or composite tensor is several tensors of the graph.
void AddTensors(const std::string& key, const tensorflow::TensorInfo& info,
                std::vector<std::pair<std::string, InputArray>>& tensors) {
  if (!info.name().empty())
    tensors.emplace_back(
        key, InputArray{{info.dtype(),
                         info.has_tensor_shape() ? DimsOf(info.tensor_shape()) : std::nullopt},
                        info.name()});
  for (const tensorflow::TensorInfo& component : info.composite_tensor().components())
    AddTensors(key, component, tensors);
  if (!info.has_coo_sparse()) return;
  const auto& sparse = info.coo_sparse();
  tensors.emplace_back(
      key, InputArray{{tensorflow::DT_INT64, Index{-1, -1}}, sparse.indices_tensor_name()});
  tensors.emplace_back(key, InputArray{{info.dtype(), Index{-1}}, sparse.values_tensor_name()});
  tensors.emplace_back(
      key, InputArray{{tensorflow::DT_INT64, Index{-1}}, sparse.dense_shape_tensor_name()});
}

absl::StatusOr<Signature> ReadSignature(const Bytes& entry_bytes, const MessageType& entry_type) {
  Window window(entry_bytes);
  const MessageView entry(window, entry_type);
  tensorflow::SignatureDef proto;
  RETURN_IF_ERROR(Parse(entry.Payload("value"), proto));
  Signature signature{entry.String("key"), proto.method_name()};
  for (const auto& input : proto.inputs()) AddTensors(input.first, input.second, signature.inputs);
  for (const auto& output : proto.outputs())
    AddTensors(output.first, output.second, signature.outputs);
  for (auto* tensors : {&signature.inputs, &signature.outputs}) {
    std::stable_sort(tensors->begin(), tensors->end(),
                     [](const auto& a, const auto& b) { return a.first < b.first; });
  }
  return signature;
}

// The attribute in which many ops list the types of their outputs.
const AttrValue* OutputTypeList(const NodeDef& node) {
  const bool makes_handle = node.op().ends_with("Dataset") || Contains(node.op(), "DatasetV") ||
                            node.op().ends_with("QueueV2") ||
                            IsAmong(node.op(), "Iterator IteratorV2 OneShotIterator SaveV2");
  for (const char* name : {"Tout", "output_types", "component_types", "dtypes"}) {
    if (const AttrValue* types = FindAttr(node, name); types && types->has_list() && !makes_handle)
      return types;
  }
  return IsAmong(node.op(), "IdentityN While StatelessWhile") ? FindAttr(node, "T") : nullptr;
}

}  // namespace

TensorName::TensorName(std::string_view text) : node(text) {
  const size_t colon = text.rfind(':');
  const std::optional<int64_t> number = colon == std::string_view::npos || !IsDigit(text.back())
                                            ? std::nullopt
                                            : ParseInteger(text.substr(colon + 1));
  if (ConsumePrefix(node, "^")) {
    index = kControl;
  } else if (number >= 0) {
    node = text.substr(0, colon);
    index = *number;
  }
}

absl::StatusOr<std::vector<Graph>> Graph::ReadAll(const Message& message) {
  std::vector<Graph> graphs;
  if (message.type->name == "tensorflow.GraphDef") {
    RETURN_IF_ERROR(graphs.emplace_back().Load(message.bytes, {}));
    return graphs;
  }
  Window window(message.bytes);
  const std::vector<Bytes> meta_graphs =
      message.type->name == "tensorflow.MetaGraphDef"
          ? std::vector{message.bytes}
          : MessageView(window, BuiltinType("tensorflow.SavedModel")).Payloads("meta_graphs");
  for (const Bytes& bytes : meta_graphs) {
    Window inner(bytes);
    const MessageView meta(inner, BuiltinType("tensorflow.MetaGraphDef")),
        info = meta.Child("meta_info_def");
    Graph& graph = graphs.emplace_back();
    RETURN_IF_ERROR(graph.Load(meta.Payload("graph_def"), info.Payload("stripped_op_list")));
    for (const Bytes& tag : info.Payloads("tags")) graph.tags.push_back(tag.ReadAll().value_or(""));
    for (const Bytes& entry : meta.Payloads("signature_def")) {
      ASSIGN_OR_RETURN(graph.signatures.emplace_back(),
                       ReadSignature(entry, *meta.type().Find("signature_def")->message));
    }
    RETURN_IF_ERROR(inner.status());
  }
  return graphs;
}

absl::Status Graph::Load(const Bytes& graph_def, const Bytes& op_list) {
  arena_ = std::make_shared<google::protobuf::Arena>();
  proto_ = tensorflow::GraphDef::default_instance().New(arena_.get());
  tensorflow::OpList& ops = *tensorflow::OpList::default_instance().New(arena_.get());
  RETURN_IF_ERROR(Parse(graph_def, *proto_));
  RETURN_IF_ERROR(Parse(op_list, ops));
  for (const tensorflow::OpDef& op : ops.op()) ops_[op.name()] = &op;
  for (const tensorflow::FunctionDef& function : proto_->library().function())
    ops_[function.signature().name()] = &function.signature();
  positions_.reserve(size());
  for (int i = 0; i < size(); ++i) {
    KeepOnOneLine(node(i).name());
    if (!positions_.emplace(node(i).name(), i).second)
      return Error(graph_def.name(), ": two nodes are named ", Quote(node(i).name()));
  }
  return absl::OkStatus();
}

int Graph::Find(std::string_view name) const {
  const auto found = positions_.find(name);
  return found == positions_.end() ? -1 : found->second;
}

absl::Status Graph::NoSuchNode(std::string_view flag, std::string_view name) const {
  std::vector<std::string> names;
  names.reserve(size());
  for (const NodeDef& known : proto_->node()) names.push_back(known.name());
  return Error(flag, ": the graph has no node ", Quote(name), DidYouMean(name, names));
}

std::optional<std::vector<int>> Graph::DefinedTypes(const NodeDef& node) const {
  const auto op = ops_.find(node.op());
  if (op == ops_.end()) return std::nullopt;
  const auto attr = [&](const std::string& name) -> const AttrValue& {
    const auto& defaults = op->second->attr();
    const auto declared = std::find_if(defaults.begin(), defaults.end(),
                                       [&](const auto& d) { return d.name() == name; });
    if (const AttrValue* own = FindAttr(node, name)) return *own;
    return declared != defaults.end() ? declared->default_value() : AttrValue::default_instance();
  };
  std::vector<int> types;
  for (const tensorflow::OpDef::ArgDef& output : op->second->output_arg()) {
    const auto& list = attr(output.type_list_attr()).list().type();
    int64_t count = output.number_attr().empty() ? 1 : attr(output.number_attr()).i();
    if (!output.type_list_attr().empty()) count = 0;
    types.insert(types.end(), list.begin(), list.end());
    types.insert(types.end(), std::clamp<int64_t>(count, 0, 1 << 20),
                 output.type_attr().empty() ? output.type() : attr(output.type_attr()).type());
  }
  return types;
}

std::optional<int64_t> Graph::OutputCount(const NodeDef& node) const {
  if (const auto types = DefinedTypes(node)) return types->size();
  if (const AttrValue* shapes = FindAttr(node, "_output_shapes");
      shapes && shapes->list().shape_size() > 0)
    return shapes->list().shape_size();
  if (const AttrValue* types = OutputTypeList(node)) return types->list().type_size();
  const AttrValue* count = FindAttr(node, node.op() == "Unpack" ? "num" : "num_split");
  if (count && IsAmong(node.op(), "Unpack Split SplitV")) return count->i();
  if (IsAmong(
          node.op(),
          "NoOp Assert _Retval AssignVariableOp AssignAddVariableOp AssignSubVariableOp SaveV2"))
    return 0;
  if (IsAmong(node.op(), "Switch Merge TopKV2 Unique")) return 2;
  const bool single =
      IsPlaceholder(node) ||
      IsAmong(node.op(),
              "Const Identity _Arg VariableV2 VarHandleOp ReadVariableOp Add AddV2 Sub Mul RealDiv "
              "MatMul "
              "BiasAdd Conv2D Relu Sigmoid Tanh Softmax ArgMax Reshape Cast ConcatV2");
  return single ? std::optional(1) : std::nullopt;
}

std::optional<int> Graph::TypeOf(const NodeDef& node, int64_t index) const {
  const auto entry = [&](const auto& types) {
    return index < static_cast<int64_t>(types.size()) ? std::optional(BaseType(types[index]))
                                                      : std::nullopt;
  };
  const auto attr = [&](const char* name) {
    return FindAttr(node, name) && FindAttr(node, name)->type() != 0
               ? std::optional(BaseType(FindAttr(node, name)->type()))
               : std::nullopt;
  };
  if (const auto types = DefinedTypes(node)) return entry(*types);
  if (const AttrValue* types = OutputTypeList(node)) return entry(types->list().type());
  const std::string& op = node.op();
  if (op == "VarHandleOp") return tensorflow::DT_RESOURCE;
  if (IsAmong(op,
              "Equal NotEqual Less LessEqual Greater GreaterEqual LogicalAnd LogicalOr LogicalNot "
              "IsNan IsInf IsFinite All Any LoopCond"))
    return tensorflow::DT_BOOL;
  if (op == "Where") return tensorflow::DT_INT64;
  if (IsAmong(op, "ArgMax ArgMin")) return attr("output_type").value_or(tensorflow::DT_INT64);
  if (IsAmong(op, "Shape ShapeN Size Rank")) return attr("out_type").value_or(tensorflow::DT_INT32);
  if (index == 1 && IsAmong(op, "TopKV2 Merge Unique"))
    return attr(op == "Unique" ? "out_idx" : "index_type").value_or(tensorflow::DT_INT32);
  if (index > 0 && !IsAmong(op, "Split SplitV Unpack Switch")) return std::nullopt;
  for (const char* name : {"dtype", "DstT", "out_type", "Tout", "Tparams", "T"}) {
    if (attr(name)) return attr(name);
  }
  return std::nullopt;
}

PartialDims Graph::ShapeOf(const NodeDef& node, int64_t index) const {
  if (const AttrValue* shape = IsPlaceholder(node) ? FindAttr(node, "shape") : nullptr) {
    // Before version 22, a placeholder without dimensions had an unknown rank.
    const bool old = proto_->versions().producer() > 0 && proto_->versions().producer() < 22;
    if (!(old && shape->shape().dim().empty()) && !shape->shape().unknown_rank())
      return DimsOf(shape->shape());
  }
  if (const AttrValue* value = node.op() == "Const" ? FindAttr(node, "value") : nullptr)
    return DimsOf(value->tensor().tensor_shape());
  for (const char* name : {"_output_shapes", "output_shapes"}) {
    const AttrValue* shapes = FindAttr(node, name);
    if (shapes && index < shapes->list().shape_size())
      return DimsOf(shapes->list().shape(static_cast<int>(index)));
  }
  return std::nullopt;
}

const AttrValue* FindAttr(const NodeDef& node, const std::string& name) {
  const auto found = node.attr().find(name);
  return found == node.attr().end() ? nullptr : &found->second;
}

bool IsPlaceholder(const NodeDef& node) {
  return node.op() == "Placeholder" || node.op() == "PlaceholderV2" ||
         node.op() == "PlaceholderWithDefault";
}

bool IsV1ControlFlow(const NodeDef& node) {
  std::string_view op = node.op();
  ConsumePrefix(op, "Ref");
  return op == "Switch" || op == "Merge" || op == "Enter" || op == "Exit" || op == "NextIteration";
}

PartialDims DimsOf(const tensorflow::TensorShapeProto& shape) {
  if (shape.unknown_rank()) return std::nullopt;
  Index dims;
  for (const auto& dim : shape.dim()) dims.push_back(std::max<int64_t>(dim.size(), -1));
  return dims;
}

void SetDims(const PartialDims& dims, tensorflow::TensorShapeProto& shape) {
  shape.Clear();
  shape.set_unknown_rank(!dims);
  for (const int64_t size : dims.value_or(Index())) shape.add_dim()->set_size(size);
}

}  // namespace xlatool
