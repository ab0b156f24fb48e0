#pragma once

#include <span>

#include "workflows/explain/reading/input.hpp"

namespace vkvet {

// Fills in each device's driver, its version, the OS and the kernel: from `given`, or else from anywhere in the text,
// or else from what the rest implies. It replaces nothing. Throws InputError for a version that no device can have.
void complete_identities(std::span<LoggedDevice> devices, std::string_view text, const GivenIdentity& given);

// Whether its name is lavapipe's or SwiftShader's.
bool is_software(const Device& device);

// The distinct versions of this driver that the text names, as its makers write them. A report that compares a good
// version with a bad one names several, and then none is taken for the device's.
std::vector<std::string> versions_named_in(std::string_view text, std::string_view driver);

}  // namespace vkvet
