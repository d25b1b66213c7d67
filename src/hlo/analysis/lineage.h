// Tells whether two programs with a name as vague as `jit__lambda` come from one function.

#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "hlo/ir/module.h"

namespace xlatool {

// It keeps nothing of the module.
class Lineage {
 public:
  explicit Lineage(const Module& module);

  // By the places of their lambdas in the source if both have those, else by their operations.
  bool IsSameFunction(const Lineage& other) const;

  // The share of their operations that the two have in common, from 0 to 1.
  double Likeness(const Lineage& other) const;

 private:
  std::set<std::string> lambdas_;  // "file:line:column" of each frame that runs in one.
  std::map<std::string, int64_t, std::less<>> opcodes_;
};

// The size of the intersection of two multisets over that of their union. 1 if both are empty.
double Overlap(const std::map<std::string, int64_t, std::less<>>& a,
               const std::map<std::string, int64_t, std::less<>>& b);

}  // namespace xlatool
