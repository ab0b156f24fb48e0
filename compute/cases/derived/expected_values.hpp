#pragma once

// What a driver must write in a shader case, in a form that needs no reference to be checked.

#include "compute/cases/case_judge.hpp"

namespace vkvet {

// An item of checks.bin, as compute/replay/checks.c reads it.
struct ValueCheck {
  std::uint64_t offset = 0;
  std::uint16_t buffer = 0;
  std::uint8_t bytes = 0;
  std::uint8_t fraction_bits = 0;  // Of a float. With 0, the bits must be equal.
  float bound = 0;
};

struct ExpectedValues {
  // By index, those that have a check: as they were before the dispatch, with the writes of the checked workgroups.
  std::map<std::size_t, std::vector<std::byte>> buffers;
  std::vector<ValueCheck> checks;
  std::size_t workgroups = 0;
  bool depends_on_subgroup_size = false;
};

// Covers as many workgroups as there is time for, and about a million values. It includes the `difference` that a
// driver showed. A value that a conforming device may get otherwise has no check, and an undefined shader has none.
ExpectedValues expected_values(const ShaderCase& shader_case, const Capabilities& capabilities,
                               const std::optional<reference::Difference>& difference, Seconds time);

}  // namespace vkvet
