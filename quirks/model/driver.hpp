#pragma once

#include <array>
#include <compare>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "quirks/model/device.hpp"

namespace vkvet {

// A decoded driver version. A development build sorts after everything before the release that it leads to.
struct Version {
  std::array<std::uint32_t, 4> numbers{};
  bool devel = false;
  std::string text;  // As the driver's makers write it: "25.1.0-devel", "580.178.04".

  std::strong_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return std::is_eq(*this <=> other); }
};

// "radv", "anv", "nvidia", "lavapipe" and so on. Without a driverID, the one that the name, vendor and OS leave.
std::optional<std::string> driver_name(const Device& device);

// Every such name, in the order of VkDriverId, which starts at 1.
std::span<const std::string_view> driver_names();

// The VkDriverId of such a name.
std::optional<std::uint32_t> driver_id_named(std::string_view name);

// The device's vendor id; or else the only vendor that its driver serves, or the one in its name.
std::optional<std::uint32_t> vendor_of(const Device& device);

// Decodes driverVersion by the driver's own scheme, with driverInfo where the number is absent or says too little.
// Empty if neither tells the version.
std::optional<Version> driver_version(const Device& device);

// Reads up to four numbers with dots between, and a "-devel" after them. Other trailing text is ignored.
std::optional<Version> parse_version(std::string_view text);

// The driverVersion that the device's driver reports for a version as its makers, vulkaninfo or gpuinfo write it:
// "25.1.0-devel", "580.178.4.0", "32.0.101.8826", or the number itself. Empty if the scheme cannot hold it.
std::optional<std::uint32_t> pack_driver_version(const Device& device, std::string_view text);

// "NVIDIA H100 80GB HBM3 (nvidia 580.178.04)".
std::string describe(const Device& device);

}  // namespace vkvet
