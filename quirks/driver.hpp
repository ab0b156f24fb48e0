#pragma once

#include <array>
#include <compare>
#include <optional>
#include <string>

#include "quirks/device.hpp"

namespace vkvet {

// A decoded driver version. A development build sorts after everything before the release that it leads to.
struct Version {
  std::array<std::uint32_t, 4> numbers{};
  bool devel = false;
  std::string text;  // As the driver's makers write it: "25.1.0-devel", "580.178.04".

  std::strong_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return std::is_eq(*this <=> other); }
};

// "radv", "anv", "nvidia", "lavapipe" and so on.
std::optional<std::string> driver_name(const Device& device);

std::optional<Version> driver_version(const Device& device);

// "NVIDIA H100 80GB HBM3 (nvidia 580.178.04)".
std::string describe(const Device& device);

}  // namespace vkvet
