// Chooses the workgroups that stand for a dispatch too large to run whole.

#include <set>

#include "compute/kernels/common/kernel.hpp"
#include "compute/reference/execution.hpp"

namespace vkvet::reference {

std::uint64_t workgroup_count(const Extent& grid) {
  const std::uint64_t plane = std::uint64_t{grid[0]} * grid[1];
  return grid[2] != 0 && plane > ~std::uint64_t{0} / grid[2] ? ~std::uint64_t{0} : plane * grid[2];
}

WorkgroupId workgroup_at(const Extent& grid, std::uint64_t index) {
  return {static_cast<std::uint32_t>(index % grid[0]), static_cast<std::uint32_t>(index / grid[0] % grid[1]),
          static_cast<std::uint32_t>(index / grid[0] / grid[1])};
}

std::vector<WorkgroupId> choose_workgroups(const Extent& grid, std::size_t most, std::uint32_t seed) {
  std::vector<WorkgroupId> chosen;
  if (const std::uint64_t count = workgroup_count(grid); count <= most) {
    for (std::uint64_t index = 0; index < count; ++index) {
      chosen.push_back(workgroup_at(grid, index));
    }
    return chosen;
  }
  std::set<WorkgroupId> seen;
  const auto choose = [&](const WorkgroupId& id) {
    if (chosen.size() < most && seen.insert(id).second) {
      chosen.push_back(id);
    }
  };
  const WorkgroupId last{grid[0] - 1, grid[1] - 1, grid[2] - 1};
  // The first and the last corner come first, in case there is room for only two.
  for (const std::uint32_t corner : {0U, 7U, 1U, 2U, 4U, 3U, 5U, 6U}) {
    choose({(corner & 1) * last[0], (corner >> 1 & 1) * last[1], (corner >> 2) * last[2]});
  }
  // Many shaders fold a plane of tiles into one axis, and its ragged row then lies just before the end.
  choose({last[0] - std::min(last[0], 1U), last[1], last[2]});
  Dice dice(seed);
  for (std::size_t draw = 0; chosen.size() < most; ++draw) {
    WorkgroupId id{};
    for (std::size_t axis = 0; axis < id.size(); ++axis) {
      const bool is_on_edge = draw % (2 * id.size()) == axis;
      id.at(axis) = is_on_edge ? last.at(axis) : static_cast<std::uint32_t>(dice.between(0, last.at(axis)));
    }
    choose(id);
  }
  return chosen;
}

}  // namespace vkvet::reference
