#pragma once

// Which faults a build takes over from others. A failure holds until the build itself passes that case: on newer
// versions of the driver, on other builds of the same version, and in any set-up that adds variables. Passes never
// carry over.
//
// Builds of one version, such as the commits of a development branch, are in no order. Nothing that a driver reports
// says which is the newer, and the time of a probe does not.

#include "quirks/evidence/fault.hpp"

namespace vkvet {

// Text that sorts driver versions from old to new.
std::string version_position(const Device& device);

// The builds of `all` that are in the subject's lineage, by version and then by when each was first probed.
std::vector<const Evidence*> lineage_of(const Subject& subject, std::span<const Evidence> all);

// The faults of a lineage at one version of the driver.
struct VersionFaults {
  std::string lineage;
  std::string position;
  std::vector<Fault> standing;  // Those of this version's builds, and the older ones that none of them has passed.
  std::vector<Fault> passed;  // Older ones that some build of this version has passed. The others may still have them.

  // For a build at this position, or at a later one with no stored version between.
  std::vector<Fault> inherited_at(std::string_view its_position) const;
};

// One step along a lineage. `builds` are all those of one version; `older` is what stands at the version before.
VersionFaults faults_at_version(std::span<const Fault> older, std::span<const Evidence* const> builds);

// Those of `inherited` whose case and variant this build has neither passed nor failed itself.
std::vector<Fault> still_inherited(std::span<const Fault> inherited, const Evidence& evidence);

// Whether `setup` has all of `base` and more. A value counts as a list of flags with commas between.
bool extends(const Setup& setup, const Setup& base);

// Adds what holds for the same driver build in a set-up that this one extends. `evidence` may be empty.
void inherit_from_setup(std::vector<Fault>& inherited, const Evidence& evidence, std::span<const Fault> its_inherited);

// All of the above, for evidence that is in memory.
class Inheritance {
 public:
  // `builds` may be of any devices, and must outlive this.
  explicit Inheritance(std::span<const Evidence> builds) : builds_(builds) {}

  // Empty evidence for a build that was not probed.
  const Evidence& evidence_of(const Device& device, const Setup& setup) const;

  std::vector<Fault> inherited_by(const Device& device, const Setup& setup);

 private:
  std::vector<Fault> from_lineage(const Device& device, const Setup& setup);

  std::span<const Evidence> builds_;
  std::map<std::string, std::map<std::string, VersionFaults>> walked_;  // By lineage and position.
};

}  // namespace vkvet
