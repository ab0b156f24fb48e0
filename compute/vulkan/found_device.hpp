#pragma once

#include "quirks/model/capabilities.hpp"
#include "quirks/model/device.hpp"

namespace vkvet {

// A device as the loader lists it.
struct FoundDevice {
  std::uint32_t index = 0;
  std::string uuid;  // Tells twin GPUs apart within one probe. Never stored.
  Device device;
  Capabilities capabilities;
};

}  // namespace vkvet
