// Subgroup instructions that read a lane which is inactive, or which the subgroup does not have.

#include "base/text/text.hpp"
#include "compute/reference/checks/checks.hpp"

namespace vkvet::reference {
namespace {

class InactiveLanes : public Listener {
 public:
  explicit InactiveLanes(HazardLog& log) : log_(&log) {}

  Doubt on_inactive_lane(const Workgroup& workgroup, const Instruction& site, std::uint32_t lane,
                         std::uint32_t source) override {
    return log_->note(HazardKind::kInactiveLane, site, workgroup, [&] {
      const std::uint32_t size = workgroup.program().subgroup_size;
      return HazardLog::Details{
          .invocations = {lane},
          .what = formatted("reads lane {} of a subgroup of {}{}", static_cast<std::int32_t>(source), size,
                            source < size ? ", which is not active" : "")};
    });
  }

 private:
  HazardLog* log_;
};

}  // namespace

std::unique_ptr<Listener> inactive_lane_check(HazardLog& log) { return std::make_unique<InactiveLanes>(log); }

}  // namespace vkvet::reference
