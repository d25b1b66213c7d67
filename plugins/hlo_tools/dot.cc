// The `dot` format: a module's entry computation, for Graphviz.
#include "core/lists.h"
#include "core/registry.h"
#include "document/format.h"
#include "hlo/flow/source.h"
#include "hlo/ir/order.h"
#include "shape/text.h"

namespace xlatool {
namespace {

// Within a quoted label, Graphviz gives a meaning to backslashes, quotes and entities.
std::string Escaped(std::string_view text) {
  constexpr size_t kLongest = 60;
  std::string out;
  for (const char c : Printable(text.substr(0, kLongest))) {
    if (c == '\\' || c == '"') out += '\\';
    out += c;
    if (c == '&') out += "amp;";
  }
  return text.size() > kLongest ? out + "..." : out;
}

constexpr const char* kRootColor = "#ffd8a8";

const char* ColorOf(Op op) {
  switch (op) {
    case Op::kParameter: return "#d0ebff";
    case Op::kConstant: return "#f1f3f5";
    default: return "white";
  }
}

// Returns the first few opcodes of the computations that an instruction calls.
std::string CalleeSummary(const Module& module, const Instruction& instruction) {
  std::vector<std::string_view> opcodes;
  for (const int32_t callee : instruction.callees) {
    for (const Instruction& inner : module.computations[callee].instructions) {
      const bool minor = inner.op() == Op::kParameter || inner.op() == Op::kConstant ||
                         inner.op() == Op::kGetTupleElement;
      if (opcodes.size() < 8 && !minor) AddOnce(opcodes, inner.opcode->name);
    }
  }
  return opcodes.empty() ? "" : Cat(" {", Join(opcodes, ", "), "}");
}

absl::Status WriteDot(const Document& document, const WriteOptions& /*options*/, Sink& out) {
  ASSIGN_OR_RETURN(const Module* module, OnlyModule(document));
  const Computation& entry = module->entry_computation();
  const Sources sources(*module);
  out.Write(Cat(
      "digraph \"", Escaped(module->name),
      "\" {\n  node [shape=box, style=\"rounded,filled\", fontname=\"sans-serif\", fontsize=11];\n",
      "  edge [fontname=\"sans-serif\", fontsize=9];\n"));
  for (const int32_t position : PostOrder(entry)) {
    const Instruction& instruction = entry.instructions[position];
    const Blame blame = sources.Of(Place{module->entry, position});
    const bool is_guess = blame.is_inferred && !blame.line.file.empty();
    std::vector<std::string> lines = {
        std::string(instruction.name),
        Cat(instruction.opcode->name, CalleeSummary(*module, instruction)),
        ShapeText(instruction.shape->shape), std::string(OpNameOf(instruction)),
        LineLabel(sources.ShortText(blame.line), is_guess)};
    std::erase(lines, "");
    const char* color = position == entry.root ? kRootColor : ColorOf(instruction.op());
    out.Write(Cat("  n", position, " [label=\"", Join(lines, "\\n", Escaped), "\", fillcolor=\"",
                  color, "\"];\n"));
    for (size_t i = 0; i < instruction.operands.size(); ++i) {
      out.Write(Cat("  n", instruction.operands[i], " -> n", position,
                    instruction.operands.size() > 1 ? Cat(" [label=\" ", i, "\"]") : "", ";\n"));
    }
    for (const int32_t other : instruction.control_predecessors)
      out.Write(Cat("  n", other, " -> n", position, " [style=dashed];\n"));
  }
  out.Write("}\n");
  return out.status();
}

const Registration<Format> kDot({.name = "dot",
                                 .summary = "The entry computation for Graphviz; written only",
                                 .extensions = {".dot", ".gv"},
                                 .write = WriteDot});

}  // namespace
}  // namespace xlatool
