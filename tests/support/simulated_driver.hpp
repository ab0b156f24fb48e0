#pragma once

#include "tests/support/sandbox.hpp"

namespace vkvet {

// SPIR-V capabilities, for a fault's "capability".
inline constexpr int kSpirvCoopmat = 6022;
inline constexpr int kSpirvDotProduct = 6019;

// Writes a manifest of lavapipe that behaves as `script` says (see tests/fault_layer/script.hpp), and returns its path.
// It loads the fault layer into the sandbox's programs without changing their set-up. The test's target must depend on
// VkLayer_vkvet_fault.
std::string simulated_driver(Sandbox& sandbox, const Json& script, std::string_view name = "simulated");

// After simulated_driver(): makes the fault layer an explicit one, so that it lies below vkvet's, where a driver does.
void put_fault_layer_below_ours(Sandbox& sandbox);

// The numbers in one of the layer's logs.
std::vector<std::uint64_t> read_fault_log(const std::filesystem::path& file);

}  // namespace vkvet
