#pragma once

#include <cstddef>
#include <string>

#include "quirks/model/capabilities.hpp"
#include "quirks/model/device.hpp"

namespace vkvet {

inline constexpr std::size_t kMaxReportDevices = 256;

// What somebody else's tool says about one device. Nothing in it was measured by us.
struct Report {
  std::string format;  // Who says so: "gpuinfo", "profile", "vulkaninfo", or the engine whose log it is.
  Device device;
  Capabilities capabilities;

  bool operator==(const Report&) const = default;
};

}  // namespace vkvet
