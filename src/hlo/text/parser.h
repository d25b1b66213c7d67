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

// Reads one module, with or without its header, and stops before the first text that does not
// start a computation. The result means nothing unless in.ok().
Module ReadModule(Scanner& in, ParseLog& log, int depth = 0);

// Whether a computation comes next, or an instruction.
bool AtComputation(Scanner in);
bool AtInstruction(Scanner in);

}  // namespace xlatool
