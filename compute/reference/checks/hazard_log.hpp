#pragma once

#include <functional>
#include <map>

#include "compute/reference/machine/workgroup.hpp"

namespace vkvet::reference {

// What the checks have found, one entry for each kind of hazard at each instruction.
//
// A hazard that only makes a value undefined starts as harmless, and gives the value a doubt that leads back here. It
// becomes harmful when such a value is stored in a buffer, or decides a branch or an address.
class HazardLog {
 public:
  struct Details {
    std::string variable;
    std::vector<std::uint32_t> invocations;
    std::string what;
  };

  explicit HazardLog(const Program& program);

  // Returns the doubt for the values that the hazard makes undefined. `details` is called only the first time.
  Doubt note(HazardKind kind, const Instruction& site, const Workgroup& workgroup,
             const std::function<Details()>& details);
  // The same for a hazard that is harmful by itself.
  void note_harmful(HazardKind kind, const Instruction& site, const Workgroup& workgroup,
                    const std::function<Details()>& details);

  // An undefined value has come to matter. `lane` is the invocation in which it did, if that is known.
  void note_harm(Doubt doubt, const Workgroup& workgroup, std::optional<std::uint32_t> lane,
                 const std::function<std::string()>& consequence);

  // Adds the hazards to a list. One that the list has already replaces it only by being harmful.
  void add_to(std::vector<Hazard>& hazards) const;

 private:
  const Program* program_;
  std::vector<std::optional<Hazard>> by_origin_;  // Empty for a source of undefined values that has done no harm.
  std::map<std::pair<HazardKind, std::uint32_t>, Origin> origins_;
};

void merge_hazard(std::vector<Hazard>& hazards, const Hazard& hazard);

}  // namespace vkvet::reference
