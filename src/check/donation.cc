// The rule `donation`: a large argument is replaced by a result, and is not donated.
#include <algorithm>

#include "attribution/argument_trees.h"
#include "check/rule.h"
#include "core/lists.h"

namespace xlatool {
namespace {

// JAX leaves unused and static arguments out of a program, so only their names are certain.
std::string DonationFix(const std::vector<std::string>& roots) {
  if (roots.empty())
    return "Donate them (donate_argnums in JAX), if the caller does not use them after the call.";
  std::vector<std::string> names, numbers;
  for (std::string_view root : roots) {
    if (ConsumePrefix(root, "args[") && ConsumeSuffix(root, "]")) {
      numbers.emplace_back(root);
    } else if (ConsumePrefix(root, "kwargs[") && ConsumeSuffix(root, "]")) {
      names.emplace_back(root);
    } else {
      names.push_back(Cat("'", root, "'"));
    }
  }
  std::vector<std::string> options;
  for (const auto& [option, values] :
       {std::pair("donate_argnums", numbers), std::pair("donate_argnames", names)}) {
    if (!values.empty())
      options.push_back(Cat(option, "=(", Join(values, ", "), values.size() == 1 ? ",)" : ")"));
  }
  return Cat("Use jax.jit(..., ", Join(options, ", "),
             "), if the caller does not use the old values after the call.");
}

void CheckDonation(const MemoryAnswer& memory, Findings& findings) {
  const Donation& donation = memory.advice.donation;
  constexpr int64_t kPartsOfPeak = 100;
  if (!findings.IsLarge(donation.allocated_saved) ||
      donation.allocated_saved < memory.spaces[0].profile.peak_bytes / kPartsOfPeak)
    return;
  std::vector<std::string> roots;
  std::string first;
  int64_t wanted_bytes = 0;
  for (const Donation::Argument& argument : donation.arguments) {
    const std::string root(RootOfLabel(argument.label));
    const std::string& label = argument.label.empty() ? argument.name : root;
    if (findings.IsIgnored({.program = memory.input().name, .label = label})) continue;
    wanted_bytes = AddBytes(wanted_bytes, argument.bytes);
    if (first.empty()) first = label;
    if (!root.empty()) AddOnce(roots, root);
  }
  if (!findings.IsLarge(wanted_bytes)) return;
  findings.Add({.at = {.program = memory.input().name, .label = first},
                .message = Cat("The program returns ", HumanBytes(donation.bytes),
                               " of updated arguments in new memory, beside the old values: ",
                               donation.summary, "."),
                .fix = DonationFix(roots),
                .bytes = std::min(donation.allocated_saved, wanted_bytes)});
}

const Registration<Rule> kDonationRule({.name = "donation", .of_memory = CheckDonation});

}  // namespace
}  // namespace xlatool
