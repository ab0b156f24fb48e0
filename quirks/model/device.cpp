#include "quirks/model/device.hpp"

#include <algorithm>

#include "base/core/strings.hpp"
#include "base/os/host/environment.hpp"
#include "base/os/host/host.hpp"
#include "base/os/host/libraries.hpp"
#include "quirks/model/driver.hpp"

namespace vkvet {
namespace {

std::string key_of(std::vector<std::string> parts, const Setup& setup) {
  for (const auto& [name, value] : setup) {
    parts.push_back(concat(name, "=", value));
  }
  return format_digits(checksum(join(parts, std::string_view("\0", 1))), 16, 16);
}

// A software driver makes other code for each kind of CPU. A device that names none is on x86-64, as all those of vkvet
// 0.1.0 were, so that one adds nothing to a key.
std::string platform_of(const Device& device) {
  const std::string architecture = device.cpu_architecture.value_or("x86_64");
  return device.os.value_or("") + (architecture == "x86_64" ? "" : " on " + architecture);
}

// The shim is loaded into a whole process, but stands in only for the kernel drivers that Mesa talks to.
std::optional<std::string> stub_of(const Device& device) {
  const std::string driver = driver_name(device).value_or("");
  if (device.type != "cpu" && driver != "nvidia" && has_loaded_library("drm_shim")) {
    return "drm-shim";
  }
  if (driver == "radv" && environment_variable("RADV_FORCE_FAMILY")) {
    return "RADV_FORCE_FAMILY";
  }
  constexpr std::array<std::string_view, 5> kTrueToMesa{"1", "y", "yes", "t", "true"};
  if (driver == "anv" &&
      std::ranges::count(kTrueToMesa, lower_case(environment_variable("INTEL_NO_HW").value_or("")))) {
    return "INTEL_NO_HW";
  }
  return std::nullopt;
}

}  // namespace

void describe_host(Device& device) {
  const OperatingSystem system = operating_system();
  device.os = system.name;
  device.kernel = system.kernel;
  if (device.type == "cpu") {
    device.cpu_architecture = system.architecture;
  }
  device.stub = stub_of(device);
}

std::string model_key(const Device& device) {
  return concat(format_digits(device.vendor_id.value_or(0), 4, 16), "-",
                format_digits(device.device_id.value_or(0), 4, 16), "-", std::to_string(device.driver_id.value_or(0)),
                device.stub ? "-stub" : "");
}

std::string lineage_key(const Device& device, const Setup& setup) {
  return key_of({model_key(device), platform_of(device)}, setup);
}

std::string build_key(const Device& device, const Setup& setup) {
  return key_of({model_key(device), std::to_string(device.driver_version.value_or(0)), device.driver_info.value_or(""),
                 device.driver_uuid.value_or(""), device.pipeline_cache_uuid.value_or(""), platform_of(device)},
                setup);
}

}  // namespace vkvet
