#include "quirks/lookup/identity.hpp"

#include <algorithm>
#include <charconv>

#include "base/core/strings.hpp"
#include "quirks/evidence/evidence.hpp"
#include "quirks/model/feature.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {
namespace {

std::string from_chars(std::span<const char> text) { return {text.begin(), std::ranges::find(text, '\0')}; }

void to_uuid(const std::string& digits, std::span<std::uint8_t> uuid) {
  for (std::size_t i = 0; i < std::min(uuid.size(), digits.size() / 2); ++i) {
    std::from_chars(digits.data() + 2 * i, digits.data() + 2 * i + 2, uuid[i], 16);
  }
}

}  // namespace

Subject to_subject(const vkvet_device& device) {
  Subject subject{{
      .name = from_chars(device.name),
      .vendor_id = device.vendor_id,
      .device_id = device.device_id,
      .type = std::string(kDeviceTypes.at(device.device_type < kDeviceTypes.size() ? device.device_type : 0)),
      .api_version = device.api_version,
      .driver_id = device.driver_id,
      .driver_version = device.driver_version,
      .driver_info = from_chars(device.driver_info),
      .driver_uuid = hexadecimal(device.driver_uuid),
      .pipeline_cache_uuid = hexadecimal(device.pipeline_cache_uuid),
  }};
  describe_host(subject.device);
  subject.setup = current_setup(subject.device);
  for (const auto& [name, value] : std::span(device.capabilities, device.capability_count)) {
    if (name == nullptr) {
      continue;
    }
    if (std::ranges::count(kFeatures, name, &Feature::member) > 0) {
      subject.capabilities.features[name] = value != 0;
    } else {
      subject.capabilities.limits[name] = value;
    }
  }
  return subject;
}

vkvet_device to_c_device(const Device& device, const Capabilities& capabilities) {
  vkvet_device c{
      .vendor_id = device.vendor_id.value_or(0),
      .device_id = device.device_id.value_or(0),
      .device_type = static_cast<std::uint32_t>(
          (std::ranges::find(kDeviceTypes, device.type.value_or("")) - kDeviceTypes.begin()) % kDeviceTypes.size()),
      .api_version = device.api_version.value_or(0),
      .driver_version = device.driver_version.value_or(0),
      .driver_id = device.driver_id.value_or(0),
  };
  device.name.copy(c.name, sizeof(c.name) - 1);
  device.driver_info.value_or("").copy(c.driver_info, sizeof(c.driver_info) - 1);
  to_uuid(device.driver_uuid.value_or(""), c.driver_uuid);
  to_uuid(device.pipeline_cache_uuid.value_or(""), c.pipeline_cache_uuid);
  for_each_policy_capability(capabilities, [&](std::string_view name, std::uint64_t value, bool /*is_feature*/) {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are literals.
    c.capabilities[c.capability_count++] = {name.data(), value};
  });
  return c;
}

}  // namespace vkvet
