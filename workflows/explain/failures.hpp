#pragma once

// Gives each failure in the input to the devices that it can have happened on.

#include "workflows/explain/explain.hpp"
#include "workflows/explain/suspects.hpp"

namespace vkvet {

// Whether the log shows that the program used the device.
bool is_in_use(const ExplainedDevice& device);

// The indices of the devices that the program ran on, as far as the input tells, the likeliest first. `vendor` is that
// of the driver which reported an error, if one did. Never empty.
std::vector<std::size_t> devices_at_work(std::span<const ExplainedDevice> devices, std::optional<std::uint32_t> vendor);

// Fills in each device's `failures`, with their suspects.
void add_failures(std::span<ExplainedDevice> devices, const Input& input, const CasePlanner& plan, Clues& clues);

}  // namespace vkvet
