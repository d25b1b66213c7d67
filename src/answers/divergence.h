// Whether two programs that should agree do, and if not, where they first part.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "answers/replay.h"
#include "answers/source_frames.h"
#include "diverge/programs.h"

namespace xlatool {

// A value of a program, one of its arguments, or an array that another framework saved.
struct ValuePlace {
  std::string name, label;  // These are set for an argument and for a saved array.
  std::string instruction, opcode, computation, shape;
  std::string source, short_source, function;
  bool is_inferred = false, is_backward = false;
  std::string op_name, scope;
  std::vector<SourceFrame> stack;
  // The iterations of the loops around it, and the slices of their stacked arrays that those take.
  Index iterations, layers;
  std::optional<int64_t> device;
  // Where a Python loop has repeated its stack of lines: which time this is from 0, and of how
  // many.
  int64_t repeat = 0, repeats = 1;
  std::string argument;  // The argument that was used last on the way to it, such as a weight.
};

using PlacePair = diverge::Both<std::optional<ValuePlace>>;

struct PlacedDifference {
  PlacePair places;
  diverge::Difference difference;
};

// A result or an argument of A and its counterpart in B, or several where they are split otherwise.
struct NamedPair {
  enum class Relation : uint8_t { kInPlace, kMoved, kPart, kSet };

  diverge::Both<std::string> names;
  Relation relation = Relation::kInPlace;
  bool differs = false;
  double error = 0;                   // In f64.
  double allowed = 0;                 // What the rounding of constants explains of that.
  std::optional<double> factor;       // It is set if B's is A's times a constant.
  std::optional<double> typed_error;  // In the programs' own types.
};

struct ArgumentRemark {
  diverge::ArgumentFinding::Kind kind;
  diverge::Both<std::string> names;
  double error = 0;
};

struct SavedArrayRow {
  std::string name;
  std::optional<bool> is_computed;  // It is unset if the array cannot tell.
  std::optional<ValuePlace> nearest;
  double error = 0, allowed = 0;
};

struct Divergence {
  diverge::Agreement verdict = diverge::Agreement::kSame;
  // The largest relative error of a result: in f64 if they differ there, else in their own types.
  // Against saved arrays, it is that of the first that is missing, or else the largest.
  std::optional<double> error;
  bool overflows = false;

  std::vector<ArgumentRemark> arguments;
  std::vector<NamedPair> results;
  bool is_against_saved = false;
  std::vector<SavedArrayRow> saved;
  // Whether A's place resembles the missing array, or only has its size.
  bool has_resemblance = false;

  PlacePair first, agreed;
  std::optional<PlacedDifference> difference, operand;
  diverge::Both<std::vector<ValuePlace>> rivals;

  std::vector<std::string> notes;
  std::vector<Gap> gaps;
};

struct DivergenceOptions {
  ReplayOptions replay;  // Its arrays or seed are for each side that brings no arguments.
  FrameChoice frame;
};

// Each is a lone file or a program of a dump. `b` may be a file of arrays.
absl::StatusOr<Divergence> FindDivergence(const Program& a, const Program& b,
                                          const DivergenceOptions& options);

}  // namespace xlatool
