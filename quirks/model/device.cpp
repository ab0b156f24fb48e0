#include "quirks/model/device.hpp"

#include "base/core/strings.hpp"
#include "base/os/host/host.hpp"

namespace vkvet {
namespace {

std::string key_of(std::vector<std::string> parts, const Setup& setup) {
  for (const auto& [name, value] : setup) {
    parts.push_back(concat(name, "=", value));
  }
  return format_digits(checksum(join(parts, std::string_view("\0", 1))), 16, 16);
}

}  // namespace

void describe_host(Device& device) {
  const OperatingSystem system = operating_system();
  device.os = system.name;
  device.kernel = system.kernel;
}

std::string model_key(const Device& device) {
  return concat(format_digits(device.vendor_id.value_or(0), 4, 16), "-",
                format_digits(device.device_id.value_or(0), 4, 16), "-", std::to_string(device.driver_id.value_or(0)));
}

std::string lineage_key(const Device& device, const Setup& setup) {
  return key_of({model_key(device), device.os.value_or("")}, setup);
}

std::string build_key(const Device& device, const Setup& setup) {
  return key_of({model_key(device), std::to_string(device.driver_version.value_or(0)), device.driver_info.value_or(""),
                 device.driver_uuid.value_or(""), device.pipeline_cache_uuid.value_or(""), device.os.value_or("")},
                setup);
}

}  // namespace vkvet
