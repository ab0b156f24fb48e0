#pragma once

#include <memory>

#include "probe/discovery/machine.hpp"
#include "quirks/lookup/vkvet.h"
#include "quirks/policy/planned_case.hpp"

namespace vkvet {

// Learns what to run as any runtime would: through the C library.
class LibraryPicker {
 public:
  // Throws std::runtime_error if the file cannot be used.
  LibraryPicker(const std::filesystem::path& policy_file, const LocalDevice& device);

  const Policy& policy() const { return policy_; }

  // The library's pick for the case's shape, unless the device cannot run that variant on this case.
  CaseChoice choose(const PlannedCase& planned, bool allow_reduced_precision) const;

 private:
  std::unique_ptr<vkvet_policy, decltype(&vkvet_close)> opened_;
  Policy policy_;
};

}  // namespace vkvet
