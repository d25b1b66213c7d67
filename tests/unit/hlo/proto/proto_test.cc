#include "hlo/proto/proto.h"

#include "hlo/analysis/verify.h"
#include "tests/unit/hlo/modules.h"

namespace xlatool {
namespace {

std::string_view AfterFirstLine(const std::string& text) {
  return std::string_view(text).substr(text.find('\n'));
}

// The first line has attributes that a proto has no place for.
TEST(ModuleProto, KeepsEveryOpcodeAndAttribute) {
  for (const std::string& name : CasesIn("data/hlo", ".hlo")) {
    const Module module = Parse(ContentOf(name + ".hlo"));
    const Bytes proto = WriteModuleProto(module).value();
    const Module again = ReadModuleProto(proto).value();
    EXPECT_EQ(AfterFirstLine(Print(again)), AfterFirstLine(Print(module)));
    EXPECT_EQ(WriteModuleProto(again)->ReadAll().value(), proto.ReadAll().value()) << name;
    EXPECT_TRUE(Verify(again).faults.empty()) << name;
  }
}

}  // namespace
}  // namespace xlatool
