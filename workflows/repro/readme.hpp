#pragma once

#include "workflows/repro/exhibits.hpp"

namespace vkvet {

// An exhibit that has been written.
struct WrittenExhibit {
  Exhibit exhibit;
  std::string subfolder;  // Empty if it is the only one.
  std::size_t checked_values = 0;
  std::size_t checked_workgroups = 0;
  bool depends_on_subgroup_size = false;
  std::optional<Replayed> replayed;  // What the written files did on this machine.
};

// The report to paste into a bug tracker.
std::string repro_readme(const ReproSource& source, std::span<const WrittenExhibit> exhibits);

}  // namespace vkvet
