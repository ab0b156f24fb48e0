#include "quirks/device.hpp"

#include "quirks/text.hpp"

namespace vkvet {

std::string model_key(const Device& device) {
  return formatted("{:04x}-{:04x}-{}", device.vendor_id.value_or(0), device.device_id.value_or(0),
                   device.driver_id.value_or(0));
}

std::string build_key(const Device& device, const Setup& setup) {
  std::vector<std::string> parts{model_key(device),
                                 std::to_string(device.driver_version.value_or(0)),
                                 device.driver_info.value_or(""),
                                 device.driver_uuid.value_or(""),
                                 device.pipeline_cache_uuid.value_or(""),
                                 device.os.value_or("")};
  for (const auto& [name, value] : setup) {
    parts.push_back(formatted("{}={}", name, value));
  }
  return content_hash(join(parts, std::string_view("\0", 1)));
}

}  // namespace vkvet
