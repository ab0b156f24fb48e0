#include "compute/reference/machine/lanes.hpp"

#include <algorithm>
#include <numeric>

#include "compute/reference/machine/registers.hpp"

namespace vkvet::reference {

ActiveLanes::ActiveLanes(std::uint32_t lanes)
    : total_(lanes), count_(lanes), list_(lanes), mask_(Registers::width_for(lanes)) {
  std::iota(list_.begin(), list_.end(), 0);
  std::fill_n(mask_.begin(), lanes, ~0U);
}

void ActiveLanes::select(const std::vector<std::uint32_t>& entries, std::uint32_t wanted) {
  std::uint32_t count = 0;
  for (std::uint32_t lane = 0, total = total_; lane < total; ++lane) {
    const bool is_active = entries[lane] == wanted;
    mask_[lane] = is_active ? ~0U : 0;
    list_[count] = lane;
    count += is_active ? 1 : 0;
  }
  count_ = count;
}

}  // namespace vkvet::reference
