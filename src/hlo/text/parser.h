// HLO text to a Module.

#pragma once

#include <set>
#include <string>

#include "core/scanner.h"
#include "hlo/ir/module.h"

namespace xlatool {

// What the user should hear about a text.
struct ParseLog {
  static constexpr size_t kMostUnknown = 20;

  std::set<std::string> repairs;  // Such as "upgraded the opcode less-than".
  std::set<std::string> unknown;  // Opcodes and attributes that are kept as written.
};

// How much the text may lack. What it lacks gets a stand-in.
enum class Completeness : uint8_t {
  // Only what the text shows to be left out: by a line of `...`, or by having no header or no
  // callees at all. Any other unknown name is more likely a mistake.
  kAsItLooks,
  kAnyName,
  kCutShort,  // As kAnyName, and it can end after any line.
};

struct ParseOptions {
  Completeness completeness = Completeness::kAsItLooks;
  int depth = 0;  // Of a module within another's header.
};

// Reads one module, with or without its header, and stops before the first text that does not
// start a computation. The result means nothing unless in.ok().
Module ReadModule(Scanner& in, ParseLog& log, const ParseOptions& options = {});

// Skips lines such as `...` and `[... 20 lines ...]`, and returns whether there were any.
bool AcceptGap(Scanner& in);

// An instruction as some errors print it: a shape, an opcode and its operands' shapes.
bool AtUnnamedInstruction(Scanner in);

// Whether a computation comes next, or an instruction.
bool AtComputation(Scanner in);
bool AtInstruction(Scanner in);

}  // namespace xlatool
