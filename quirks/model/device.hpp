#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace vkvet {

// In the order of VkPhysicalDeviceType.
inline constexpr std::array<std::string_view, 5> kDeviceTypes{"other", "integrated", "discrete", "virtual", "cpu"};

// A GPU as seen through one driver build. What a report does not say is empty.
struct Device {
  std::string name;
  std::optional<std::uint32_t> vendor_id;
  std::optional<std::uint32_t> device_id;
  std::optional<std::string> type;  // One of kDeviceTypes.
  std::optional<std::uint32_t> api_version;
  std::optional<std::uint32_t> driver_id;       // A VkDriverId.
  std::optional<std::uint32_t> driver_version;  // As the driver packs it; see driver.hpp.
  std::optional<std::string> driver_info;
  std::optional<std::string> driver_uuid;          // 32 lower-case hexadecimal digits.
  std::optional<std::string> pipeline_cache_uuid;  // The same.
  std::optional<std::string> os;                   // "linux", "windows", "macos", "android" or "ios".
  std::optional<std::string> kernel;               // The OS kernel's release, such as "6.18.44-generic".
  std::optional<std::string> cpu_architecture;     // Only of a software driver, whose code is for it: "aarch64".
  // What stands in for the GPU of a driver that executes nothing: "drm-shim". Such a device is a model of its own.
  std::optional<std::string> stub;

  bool operator==(const Device&) const = default;
};

// What changes a driver's behaviour besides its build: its own environment variables, and the explicit layers.
using Setup = std::map<std::string, std::string>;

// Fills in what the device's identity takes from the machine that this process runs on.
void describe_host(Device& device);

// Names a GPU model under one driver, across the driver's versions.
std::string model_key(const Device& device);

// Names a model under one driver, OS and set-up: the builds of a lineage inherit each other's failures.
std::string lineage_key(const Device& device, const Setup& setup);

// Names a model under one driver build and set-up: the unit that measurements and policy apply to.
std::string build_key(const Device& device, const Setup& setup);

}  // namespace vkvet
