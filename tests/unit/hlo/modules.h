// Modules from text and back, for tests.

#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "io/file.h"
#include "tests/unit/convert.h"

namespace xlatool {

inline std::string ContentOf(const std::string& path) {
  return OpenFile(path).value().ReadAll().value();
}

// The paths of the files in `folder` that end in `extension`, without it.
inline std::vector<std::string> CasesIn(const std::string& folder, const std::string& extension) {
  std::vector<std::string> cases;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::filesystem::path path = entry.path();
    if (path.extension() == extension) cases.push_back(path.replace_extension());
  }
  EXPECT_FALSE(cases.empty());
  return cases;
}

inline absl::StatusOr<Module> TryParse(std::string text) {
  ASSIGN_OR_RETURN(const Document document,
                   Read(std::move(text), {.format = "hlo", .quiet = true}));
  ASSIGN_OR_RETURN(const Module* module, OnlyModule(document));
  return *module;
}

inline Module Parse(std::string text) { return TryParse(std::move(text)).value(); }

inline Module CaseModule(const std::string& name) {
  return Parse(ContentOf("data/hlo/" + name + ".hlo"));
}

inline std::string Print(const Module& module, HloStyle style = HloStyle::kDefault) {
  StringSink out;
  EXPECT_TRUE(PrintModule(module, {.style = style}, out).ok() && out.Finish().ok());
  return out.Take();
}

inline const Instruction& Named(const Module& module, std::string_view name) {
  for (const Computation& computation : module.computations) {
    for (const Instruction& instruction : computation.instructions) {
      if (instruction.name == name) return instruction;
    }
  }
  throw std::out_of_range(std::string(name));
}

}  // namespace xlatool
