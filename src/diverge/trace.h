// Runs a program in f64, and keeps a sketch of each value and what it was computed from. Errors are
// thrown (core/failure.h).

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "diverge/constants.h"
#include "diverge/pairing.h"
#include "diverge/sketch.h"
#include "eval/plan/interpreter.h"
#include "eval/trace/indexing.h"

namespace xlatool::diverge {

// A value's position in its trace. Each value comes after its operands.
using ValueId = int32_t;
using ValueIds = std::vector<ValueId>;
inline constexpr int32_t kNone = -1;

// A run traces at most this many values, and only computes the rest. docs/diverge.md has the
// number.
inline constexpr int64_t kMaxTracedValues = 1'000'000;

// One array that an instruction gave, in one iteration and on one device.
struct Value {
  enum class Role : uint8_t {
    kArgument,
    kConstant,
    kRearranges,  // It has all the elements of its operand, and no others.
    kPicks,       // Each element is one of an operand's, as after a slice, a select or a maximum.
    kComputes,
  };

  Role role;
  const eval::Step* step = nullptr;  // It is null for an argument.
  size_t leaf = 0;                   // Which argument it is, or which of the step's results.
  Op op = Op::kParameter;
  bool is_float = false;
  bool depends_on_arguments = false;
  bool is_only_moved = false;  // Whether its elements are those of arguments and constants.
  Index dims, iterations;
  std::optional<int64_t> device;
  ValueIds operands;
  // Its position in Trace::contents. An update of a buffer within a loop has none, since reading
  // the whole buffer in each iteration would take long.
  int32_t sketch = kNone;

  bool moves() const { return role == Role::kRearranges || role == Role::kPicks; }
};

// The sketch of an array. Values whose sketches have equal sums share one Content.
struct Content {
  Sketch sketch;
  ValueId first = kNone;
  double noise = 0;  // By how much rounding can move it, relative to its size.
};

struct Trace {
  std::vector<Value> values;
  std::vector<Content> contents;
  Leaves results;
  ValueIds result_values;  // One for each of `results`, or kNone.
  std::map<ValueId, eval::Tensor> captured;
  std::unique_ptr<eval::IndexWatcher> indices;
  int64_t elements = 0;  // Of all values together.
  bool is_cut = false;   // Whether the program has more values than kMaxTracedValues.

  const Content* ContentOf(ValueId id) const {
    return values[id].sketch == kNone ? nullptr : &contents[values[id].sketch];
  }
};

// What a run adds to show how far rounding can move each value.
struct Nudges {
  uint64_t seed = 0;
  double of_arguments = 0;
  double of_values = 0;  // Each computed value is moved by this much, and each product further.
  F32Products f32_products = F32Products::kExact;
};

struct TraceOptions {
  std::optional<Nudges> nudges;
  // The values below this one get no sketch. It saves time if only the later ones matter.
  ValueId first_sketched = 0;
  std::optional<ValueId> last;  // The run stops after it, and has no results.
  ValueIds captured;            // The values to keep whole.
  std::function<void(ValueId, const Value&, const eval::Tensor&)> inspect;
};

// A program with its arguments. The module must outlive it.
struct Subject {
  const Module* module = nullptr;
  eval::Inputs inputs;  // It has arrays, and no seed.
  eval::RunOptions options;
};

// A program that is ready to run in f64. It must outlive its traces, which point to its steps.
class WideProgram {
 public:
  explicit WideProgram(const Subject& subject);
  WideProgram(const WideProgram&) = delete;

  // Returns the module in its own types. It has the places of the traces, except for conversions
  // that widening has added.
  const Module& typed() const { return defined_ ? *defined_ : given_; }
  const Module& wide() const { return wide_; }
  const std::vector<std::string>& notes() const { return interpreter_->notes(); }

  Trace Run(const Constants& constants, const TraceOptions& options);

 private:
  const Module& given_;
  std::optional<Module> defined_;
  Module wide_;
  std::unique_ptr<eval::Interpreter> interpreter_;
};

// Runs the program in its own types.
Leaves TypedResults(const Subject& subject);

// Returns the results of one run in the positions that those of another have.
Leaves ArrangedLike(const Leaves& leaves, const Leaves& like);

// A value with this much noise says nothing, as a sum does that is 0 in exact arithmetic.
inline constexpr double kRuinedByRounding = 0.2;

// Raises the noise of each content to what it differs by in a nudged run.
void MeasureNoise(Trace& trace, const Trace& nudged);

}  // namespace xlatool::diverge
