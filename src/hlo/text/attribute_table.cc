#include "hlo/text/attribute_table.h"

#include <array>
#include <vector>

namespace xlatool {
namespace {

constexpr auto kAttributeRows = std::to_array<AttributeSyntax>({
#define ATTRIBUTE(enumerator, text, how, when, ...) \
  {.id = Attr::enumerator,                          \
   .name = text,                                    \
   .spelling = Spelling::how,                       \
   .shown = Shown::when,                            \
   __VA_ARGS__},
#include "hlo/text/attributes.def"
#undef ATTRIBUTE
});

std::vector<const AttributeSyntax*> RowsOf(std::initializer_list<Attr> attributes) {
  std::vector<const AttributeSyntax*> rows;
  for (const Attr attribute : attributes) rows.push_back(&SyntaxOf(attribute));
  return rows;
}

}  // namespace

std::span<const AttributeSyntax> AllAttributes() { return kAttributeRows; }

const AttributeSyntax& SyntaxOf(Attr attribute) {
  return kAttributeRows[static_cast<size_t>(attribute)];
}

AttributeList OwnAttributes(Op op) {
  using enum Attr;
  static const std::vector<const AttributeSyntax*> kByOp[] = {
#define OP(enumerator, name, operands, callees, traits, rule, ...) RowsOf({__VA_ARGS__}),
#include "hlo/ir/opcodes.def"
#undef OP
      RowsOf({kCalledComputations}),  // Op::kUnknown
  };
  return kByOp[static_cast<size_t>(op)];
}

AttributeList CommonAttributes() {
  using enum Attr;
  static const std::vector<const AttributeSyntax*> kCommon =
      RowsOf({kSharding, kFrontendAttributes, kControlPredecessors, kStatistics, kResultAccuracy,
              kOrigin});
  return kCommon;
}

const AttributeSyntax* FindAttribute(Op op, std::string_view name) {
  for (const AttributeList list : {OwnAttributes(op), CommonAttributes()}) {
    for (const AttributeSyntax* attribute : list) {
      if (attribute->name == name) return attribute;
    }
  }
  return nullptr;
}

}  // namespace xlatool
