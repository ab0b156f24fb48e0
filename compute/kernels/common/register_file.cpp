#include "compute/kernels/common/register_file.hpp"

namespace vkvet {

std::optional<std::uint32_t> small_register_file(const Capabilities& capabilities) {
  constexpr std::uint32_t kRegisters = 128;
  const std::uint64_t narrowest = capabilities.limit("minSubgroupSize").value_or(0);
  if ((narrowest != 8 && narrowest != 16) || capabilities.limit("maxSubgroupSize").value_or(0) <= narrowest) {
    return std::nullopt;
  }
  return kRegisters * static_cast<std::uint32_t>(narrowest) * 4;
}

bool has_two_wave_sizes(const Capabilities& capabilities) {
  return capabilities.limit("minSubgroupSize") == 32U && capabilities.limit("maxSubgroupSize") == 64U;
}

std::vector<SubgroupChoice> subgroups_for_tiles(const Capabilities& capabilities) {
  constexpr std::uint32_t kLeastBytesInLane = 256;
  std::vector<SubgroupChoice> choices = subgroup_choices(capabilities);
  const auto file_bytes = small_register_file(capabilities);
  if (!file_bytes || choices.size() == 1) {
    return choices;
  }
  std::erase_if(choices, [&](const SubgroupChoice& choice) { return choice.size * kLeastBytesInLane > *file_bytes; });
  if (!choices.front().suffix.empty()) {
    std::ranges::reverse(choices);
    choices.front().suffix.clear();
  }
  return choices;
}

SubgroupChoice roomiest_subgroup(const Capabilities& capabilities) {
  const std::vector<SubgroupChoice> choices = subgroup_choices(capabilities);
  SubgroupChoice chosen =
      small_register_file(capabilities) ? std::ranges::min(choices, {}, &SubgroupChoice::size) : choices.front();
  chosen.suffix.clear();
  return chosen;
}

void drop_spilling_tunings(std::vector<Tuning>& tunings, const Capabilities& capabilities, double share,
                           const std::function<std::uint64_t(const Tuning&)>& held_bytes) {
  const auto file_bytes = small_register_file(capabilities);
  if (!file_bytes || tunings.empty()) {
    return;
  }
  const std::uint64_t lightest = held_bytes(std::ranges::min(tunings, {}, held_bytes));
  const std::uint64_t most = std::max(static_cast<std::uint64_t>(share * *file_bytes), lightest);
  std::erase_if(tunings, [&](const Tuning& tuning) { return held_bytes(tuning) > most; });
}

}  // namespace vkvet
