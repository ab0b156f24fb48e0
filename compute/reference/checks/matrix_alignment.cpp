// Cooperative matrices whose start or stride in memory is less aligned than Vulkan asks.

#include "base/text/text.hpp"
#include "compute/reference/checks/checks.hpp"

namespace vkvet::reference {
namespace {

class MatrixAlignment : public Listener {
 public:
  explicit MatrixAlignment(HazardLog& log) : log_(&log) {}

  void on_matrix_placement(const Workgroup& workgroup, const MatrixPlacement& placement) override {
    const Region& region = *placement.region;
    const std::uint64_t start = region.start + placement.offset;
    if (start % placement.alignment == 0 && placement.stride % placement.alignment == 0) {
      return;
    }
    log_->note_harmful(HazardKind::kInvalidUse, *placement.site, workgroup, [&] {
      const std::string stride = placement.stride != 0 ? formatted(" with a stride of {}", placement.stride) : "";
      return HazardLog::Details{.variable = region.name,
                                .invocations = {placement.lane},
                                .what = formatted("starts at byte {}{}, and must be aligned to {} bytes",
                                                  placement.offset, stride, placement.alignment)};
    });
  }

 private:
  HazardLog* log_;
};

}  // namespace

std::unique_ptr<Listener> matrix_alignment_check(HazardLog& log) { return std::make_unique<MatrixAlignment>(log); }

}  // namespace vkvet::reference
