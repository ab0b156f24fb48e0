// Workgroup barriers and matrix instructions that some invocations reach and others do not, and matrix operands that
// differ between invocations.

#include <algorithm>

#include "compute/reference/checks/checks.hpp"

namespace vkvet::reference {
namespace {

class Divergence : public Listener {
 public:
  explicit Divergence(HazardLog& log) : log_(&log) {}

  // A subgroup barrier waits only for the lanes that are active.
  void on_barrier(const Workgroup& workgroup, const Barrier& barrier) override {
    if (barrier.waits_for == spv::Scope::Workgroup && !workgroup.active().are_all()) {
      on_collective(workgroup, {.site = barrier.site, .group_size = workgroup.program().lanes});
    }
  }

  void on_collective(const Workgroup& workgroup, const Collective& collective) override {
    workgroup.active().for_each_group(collective.group_size, [&](std::uint32_t first, LaneList lanes) {
      if (lanes.size() < collective.group_size) {
        std::uint32_t absent = first;
        while (workgroup.active().contains(absent)) {
          ++absent;
        }
        report(workgroup, collective, {lanes.front(), absent}, "is reached by one invocation and not by another");
      }
      for (const Reg reg : collective.uniform) {
        const std::uint32_t* bits = workgroup.registers().bits(reg);
        const auto other =
            std::ranges::find_if(lanes, [&](std::uint32_t lane) { return bits[lane] != bits[lanes[0]]; });
        if (other != lanes.end()) {
          report(workgroup, collective, {lanes.front(), *other}, "has an operand that differs between invocations");
        }
      }
    });
  }

 private:
  void report(const Workgroup& workgroup, const Collective& collective, std::vector<std::uint32_t> lanes,
              const char* what) {
    log_->note_harmful(HazardKind::kDivergence, *collective.site, workgroup,
                       [&] { return HazardLog::Details{.invocations = std::move(lanes), .what = what}; });
  }

  HazardLog* log_;
};

}  // namespace

std::unique_ptr<Listener> divergence_check(HazardLog& log) { return std::make_unique<Divergence>(log); }

}  // namespace vkvet::reference
