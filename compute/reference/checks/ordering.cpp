#include "compute/reference/checks/ordering.hpp"

#include <utility>

#include "compute/reference/machine/refusals.hpp"

namespace vkvet::reference {

void Ordering::start_workgroup(const Program& program) {
  start_ = ++now_;
  for (Barriers& barriers : barriers_) {
    barriers.workgroup = now_;
    barriers.by_subgroup.resize(program.lanes / program.subgroup_size + 1);
    barriers.subgroup_shift = std::countr_zero(program.subgroup_size) + kRoleBits;
  }
  has_shared_fence_ = false;
  has_buffer_fence_ = false;
}

void Ordering::pass(const Barrier& barrier, const ActiveLanes& active) {
  has_shared_fence_ |= barrier.orders_shared;
  has_buffer_fence_ |= barrier.orders_buffers;
  if (!barrier.waits_for) {
    return;
  }
  if (++now_ >> kTimeBits != 0) {
    throw Undecided("the shader passes more barriers than the reference can count");
  }
  const std::array<bool, 3> orders{true, std::exchange(has_shared_fence_, false),
                                   std::exchange(has_buffer_fence_, false)};
  for (std::size_t kind = 0; kind < barriers_.size(); ++kind) {
    Barriers& barriers = barriers_.at(kind);
    if (orders.at(kind) && barrier.waits_for == spv::Scope::Subgroup) {
      const std::uint32_t subgroup_size = 1U << (barriers.subgroup_shift - kRoleBits);
      active.for_each_group(subgroup_size,
                            [&](std::uint32_t first, LaneList) { barriers.by_subgroup[first / subgroup_size] = now_; });
    } else if (orders.at(kind)) {
      barriers.workgroup = now_;
    }
  }
}

}  // namespace vkvet::reference
