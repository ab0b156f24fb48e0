#include "compute/reference/hazard.hpp"

#include "base/text/text.hpp"

namespace vkvet::reference {

std::string describe(const WorkgroupId& workgroup) {
  return formatted("({}, {}, {})", workgroup[0], workgroup[1], workgroup[2]);
}

std::string describe(const Hazard& hazard) {
  std::string text = formatted("{}: {}", to_string(hazard.kind), hazard.instruction);
  if (!hazard.variable.empty()) {
    text += formatted(", on `{}`,", hazard.variable);
  }
  text += " " + hazard.what;
  if (!hazard.invocations.empty()) {
    std::vector<std::string> numbers;
    numbers.reserve(hazard.invocations.size());
    for (const std::uint32_t invocation : hazard.invocations) {
      numbers.push_back(std::to_string(invocation));
    }
    text += formatted(" ({} {} of workgroup {})", numbers.size() == 1 ? "invocation" : "invocations",
                      join(numbers, " and "), describe(hazard.workgroup));
  }
  if (!hazard.consequence.empty()) {
    text += "; " + hazard.consequence;
  }
  return text;
}

}  // namespace vkvet::reference
