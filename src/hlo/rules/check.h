// What shape rules are written with.
//
// A rule states its requirements and goes on whether or not they hold, as the parser wants a shape
// from a faulty instruction too. So it reads dimensions and adds sizes only through Check, which
// never reads out of bounds or overflows.

#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "hlo/rules/rules.h"

namespace xlatool::rules {

struct Dim {
  int64_t size;
  bool is_dynamic = false;
};
using Dims = std::vector<Dim>;

// The result's shape, and the rule that gives it as a sentence.
struct Expected {
  Shape shape;
  std::string_view rule;
};

class Check {
 public:
  Check(const Site& site, const DeviceCounts& devices) : site_(site), devices_(devices) {}

  const Site& site() const { return site_; }
  const DeviceCounts& devices() const { return devices_; }
  Op op() const { return site_.instruction.op(); }
  Attributes attributes() const { return site_.instruction.attributes; }
  // -1 unless `dimensions` has exactly one.
  int64_t only_dimension() const;
  size_t operand_count() const { return site_.instruction.operands.size(); }
  const Shape& operand(size_t i);
  std::vector<Shape> Operands(size_t first, size_t count);
  std::vector<Shape> AllOperands() { return Operands(0, operand_count()); }
  // The same as `operand`, and it requires an array.
  const Shape& Array(size_t i);

  // False while the shape is being inferred.
  bool has_declared() const { return site_.instruction.shape != nullptr; }
  const Shape& declared() const;
  // For a result that no operand determines.
  Expected AsDeclared() const { return {declared(), "the result is as declared"}; }

  // These return whether the requirement holds. Only the first that does not is kept.
  bool Require(bool holds, const Focus& focus, std::string_view rule);
  bool RequireSize(int64_t found, int64_t expected, const Focus& focus, std::string_view rule);
  bool RequireCount(size_t found, size_t expected, const Focus& focus, std::string_view rule);
  bool RequireExactShape(const Shape& found, const Shape& expected, const Focus& focus,
                         std::string_view rule);
  // Here one float type can stand for another.
  bool RequireShape(const Shape& found, const Shape& expected, const Focus& focus,
                    std::string_view rule);
  // `dims`, of the attribute `name`, are below `rank` and differ from each other.
  bool RequireDims(const Index& dims, int64_t rank, std::string_view name);
  // A requirement without which there is no result shape at all.
  bool Need(bool holds, const Focus& focus, std::string_view rule);

  // The callee has these parameters, as far as `rule` asks for them.
  void RequireParameters(size_t callee, std::span<const Shape> shapes, std::string_view name,
                         std::string_view rule);
  // Each stated alias joins a part of the result to a like part of an operand.
  void RequireAliases();

  // It needs the dimension, which the attribute `name` gave, to exist.
  Dim Pick(const Shape& shape, int64_t dim, std::string_view name);
  // These need their result to fit.
  int64_t Add(int64_t a, int64_t b);
  int64_t Times(int64_t a, int64_t b);
  // With `by - 1` holes between each two elements.
  int64_t Dilate(int64_t size, int64_t by);
  // How many windows fit along each dimension.
  Dims Windowed(Dims dims);

  const std::optional<Violation>& violation() const { return violation_; }
  // The first need that was not met, or "".
  std::string_view obstacle() const { return obstacle_; }

 private:
  bool Record(Violation violation);

  const Site& site_;
  DeviceCounts devices_;
  std::optional<Violation> violation_;
  std::string_view obstacle_;
};

// An unbounded size equals any other.
bool SameSize(int64_t a, int64_t b);
bool SameSizes(const Shape& a, const Shape& b);
// Equal, or both floats.
bool AreAlike(const ElementType& a, const ElementType& b);
const ElementType& Wider(const ElementType& a, const ElementType& b);
// Without pred.
bool IsIntegral(const ElementType& type);
bool IsScalar(const Shape& shape);
bool Has(const Index& list, int64_t value);
// 0 if there is no such dimension.
int64_t SizeAt(const Shape& shape, int64_t dim);

// The dimensions of `shape` that are not in `except`.
Dims DimsOf(const Shape& shape, const Index& except = {});
Index Joined(Index first, const Index& second);

Shape ArrayOf(const ElementType& type, const Dims& dims);
Shape ScalarOf(const ElementType& type);
Shape WithType(Shape shape, const ElementType& type);

// The rules, by family in the files of this folder.
#define OP(enumerator, name, operands, callees, traits, rule, ...) Expected rule(Check& check);
#include "hlo/ir/opcodes.def"
#undef OP

}  // namespace xlatool::rules
