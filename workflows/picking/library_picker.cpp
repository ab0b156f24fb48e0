#include "workflows/picking/library_picker.hpp"

#include "base/core/strings.hpp"
#include "quirks/lookup/identity.hpp"
#include "quirks/model/setup.hpp"
#include "quirks/snapshot/snapshot.hpp"

namespace vkvet {
namespace {

vkvet_policy* open_policy(const std::filesystem::path& file, const LocalDevice& local) {
  const vkvet_device device = to_c_device(local.device, local.capabilities);
  vkvet_policy* opened = nullptr;
  if (const vkvet_status status = vkvet_open(file.c_str(), &device, &opened); status != VKVET_OK) {
    throw std::runtime_error(concat("cannot use ", file.string(), ": ", vkvet_status_text(status)));
  }
  return opened;
}

vkvet_choice ask(const vkvet_policy* policy, const Result& planned, std::uint32_t flags) {
  const auto [bytes, columns] = planned.size;
  if (!planned.shape) {
    return vkvet_pick(policy, planned.family.c_str(), bytes, columns, flags);
  }
  const auto [m, n, k, batch, window] = *planned.shape;
  const vkvet_shape shape{.bytes = bytes, .columns = columns, .m = m, .n = n, .k = k, .batch = batch, .window = window};
  return vkvet_pick_shape(policy, planned.family.c_str(), &shape, flags);
}

}  // namespace

LibraryPicker::LibraryPicker(const std::filesystem::path& policy_file, const LocalDevice& device)
    : opened_(open_policy(policy_file, device), vkvet_close),
      policy_(policy_from(policy_file, {device.device, current_setup(device.device), device.capabilities})) {}

CaseChoice LibraryPicker::choose(const PlannedCase& planned, bool allow_reduced_precision) const {
  const auto [decision, variant, tuning] =
      ask(opened_.get(), planned.front(), allow_reduced_precision ? VKVET_PICK_REDUCED_PRECISION : 0);
  CaseChoice picked{
      .decision = {static_cast<Verdict>(decision.verdict), static_cast<Source>(decision.source), decision.reason},
      .tuning = parse_tuning(tuning)};
  if (variant != nullptr) {
    picked.variant = variant;
  }
  return fit_to_plan(policy_, planned, picked, allow_reduced_precision);
}

}  // namespace vkvet
