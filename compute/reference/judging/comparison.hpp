#pragma once

#include "compute/reference/judgement.hpp"

namespace vkvet::reference {

struct Comparison {
  Tally values;
  std::optional<Difference> first_wrong;
  std::optional<WorkgroupId> first_far;  // It has an undecided float that is so far off that it looks like garbage.
  std::string why_undecided;             // Of that value, or else of the first undecided one.
};

// `is_whole` says that the execution had all the workgroups of the grid. Bytes that none of them wrote must then be as
// they were, and values are not in doubt merely because workgroups interact.
Comparison compare(const Dispatch& dispatch, const Execution& execution, bool is_whole, BuffersAfter after);

// Whether two executions of the same workgroups wrote the same places, with values inside each other's bounds.
bool write_alike(const Execution& a, const Execution& b);

}  // namespace vkvet::reference
