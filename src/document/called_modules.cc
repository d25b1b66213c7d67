#include "document/called_modules.h"

#include <set>

#include "core/log.h"
#include "message/view.h"
#include "stablehlo/convert/convert.h"

namespace xlatool {
namespace {

class ModuleCollector {
 public:
  void Visit(const MessageView& view) {
    if (view.type().name == "tensorflow.NodeDef") return VisitNode(view);
    for (const char* name :
         {"meta_graphs", "graph_def", "node", "library", "function", "node_def"}) {
      if (view.type().Find(name))
        ForEachIn(view, name, [&](const MessageView& part) { Visit(part); });
    }
  }

  std::vector<Module> Take() { return std::move(modules_); }

 private:
  template <class Use>
  static void ForEachIn(const MessageView& view, std::string_view name, Use use) {
    const FieldRuns field = view.Get(name);
    ValueCursor cursor(view, field);
    for (Value value; cursor.Next(value);) use(view.Enter(*field.field, value));
  }

  void VisitNode(const MessageView& node) {
    if (node.String("op") != "XlaCallModule") return;
    ForEachIn(node, "attr", [&](const MessageView& attr) {
      if (attr.String("key") == "module")
        Add(attr.Child("value").Payload("s"), node.String("name"));
    });
  }

  // A function and its signatures each have a copy.
  void Add(const Bytes& program, const std::string& node) {
    if (!seen_.insert(program.ReadAll(kMaxProtoBytes).value_or("")).second) return;
    absl::StatusOr<Module> module = stablehlo::ReadProgram(program);
    if (module.ok()) return modules_.push_back(*std::move(module));
    Warn("skipped the program of the node ", Quote(node), ": ", module.status().message());
  }

  std::set<std::string> seen_;
  std::vector<Module> modules_;
};

}  // namespace

absl::StatusOr<std::vector<Module>> CalledModules(const Message& message) {
  Window window(message.bytes);
  ModuleCollector collector;
  collector.Visit(MessageView(window, BuiltinType(message.type->name)));
  RETURN_IF_ERROR(window.status());
  return collector.Take();
}

}  // namespace xlatool
