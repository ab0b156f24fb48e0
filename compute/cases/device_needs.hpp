#pragma once

// What a shader case needs of a device. Giving a driver what it does not advertise is invalid, and would prove nothing.

#include <set>

#include "compute/cases/case_folder.hpp"
#include "compute/cases/spirv/reflection.hpp"
#include "quirks/matching/rule.hpp"

namespace vkvet {

struct DeviceNeeds {
  std::string unsupported;       // The first that the device lacks, in a sentence. Empty if it has them all.
  std::set<std::string> enable;  // Features and extensions, by their names in Vulkan.
  bool full_subgroups = false;   // Whether the pipeline must require them.
};

// The features of policy that the variant uses, sorted. Its shader must be valid, as for the rest of this file.
std::vector<std::string> features_of(const CaseDispatch& dispatch);

// `only_compiles` leaves out what concerns its buffers and its grid. The sizes of its cooperative matrices and of its
// shared memory are left to the reference.
DeviceNeeds needs_of(const CaseDispatch& dispatch, const Reflection& reflection, const Subject& device,
                     bool only_compiles);

// A device with the same subgroups, for which the reference finds nothing too large and no matrix shape missing.
Capabilities without_limits(const Capabilities& capabilities);

}  // namespace vkvet
