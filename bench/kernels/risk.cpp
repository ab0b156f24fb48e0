#include "bench/kernels/risk.hpp"

#include "base/core/strings.hpp"
#include "compute/kernels/catalog.hpp"
#include "quirks/model/setup.hpp"
#include "quirks/snapshot/snapshot.hpp"

namespace vkvet {

void refuse_risky_cases(const LocalDevice& device, std::span<const std::string> cases) {
  const Policy policy = local_policy({device.device, current_setup(device.device), device.capabilities});
  for (const std::string& id : cases) {
    for (const Result& planned : planned_results(std::string(ResultId::parse(id).case_id), device.capabilities)) {
      if (const auto risk = reset_risk(policy, planned); risk && planned.outcome != Outcome::kUnsupported) {
        throw std::runtime_error(concat(planned.id(), " may reset the GPU; --risky runs it: ", *risk));
      }
    }
  }
}

}  // namespace vkvet
