#include "db/import/report_builder.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/core/error.hpp"
#include "base/text/lines.hpp"
#include "base/text/text.hpp"
#include "db/import/vulkan_names.hpp"
#include "quirks/model/driver.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kUuidBytes = 16;
constexpr std::size_t kMostElements = 3;  // Of any limit. Longer arrays are identifiers and lists of layouts.
constexpr std::size_t kMostTextBytes = 1024;
constexpr std::size_t kMostCapabilities = 20'000;

bool is_identifier(std::string_view name) {
  return !name.empty() && name.size() <= 256 &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '[' || c == ']'; });
}

// Where the GPU sits in one machine, and what a report's tool adds to Vulkan's own members.
bool is_incidental(std::string_view name) {
  static constexpr std::string_view kNames[] = {"deviceNodeMask", "deviceLUIDValid",    "hasPrimary",  "hasRender",
                                                "primaryMajor",   "primaryMinor",       "renderMajor", "renderMinor",
                                                "headerversion",  "conformanceVersion", "driverName"};
  return name.starts_with("pci") || name.ends_with("Text") || name.ends_with("UID") ||
         std::ranges::find(kNames, name) != std::end(kNames);
}

// VkPhysicalDeviceSubgroupProperties has shorter names than VkPhysicalDeviceVulkan11Properties for the same things.
std::string_view stored_name(std::string_view name) {
  if (name == "supportedOperations") {
    return "subgroupSupportedOperations";
  }
  if (name == "supportedStages") {
    return "subgroupSupportedStages";
  }
  return name == "quadOperationsInAllStages" ? "subgroupQuadOperationsInAllStages" : name;
}

template <class T, class Value>
bool keep_first(std::optional<T>& field, const Value& value) {
  if (!field) {
    field.emplace(value);
  }
  return true;
}

std::optional<std::string> uuid_digits(std::string_view text) {
  std::string digits = lower_case(text);
  std::erase(digits, '-');
  const bool valid =
      digits.size() == 2 * kUuidBytes && digits.find_first_not_of("0123456789abcdef") == std::string::npos;
  return valid ? std::optional(digits) : std::nullopt;
}

}  // namespace

void ReportBuilder::extension(std::string_view name) {
  if (is_identifier(name)) {
    report_.capabilities.extensions.emplace(name);
  }
  if (name == "VK_KHR_external_memory_win32") {
    keep_first(report_.device.os, "windows");
  }
}

void ReportBuilder::feature(std::string_view name, bool supported) {
  if (is_identifier(name)) {
    report_.capabilities.features[std::string(name)] |= supported;
  }
}

bool ReportBuilder::identity_number(std::string_view name, std::uint32_t value) {
  Device& device = report_.device;
  if (name == "deviceType") {
    return value >= kDeviceTypes.size() || keep_first(device.type, std::string(kDeviceTypes.at(value)));
  }
  if (name == "driverID") {
    return value == 0 || keep_first(device.driver_id, value);  // Zero is a structure that the driver left unfilled.
  }
  return (name == "vendorID" && keep_first(device.vendor_id, value)) ||
         (name == "deviceID" && keep_first(device.device_id, value)) ||
         (name == "apiVersion" && keep_first(device.api_version, value)) ||
         (name == "driverVersion" && keep_first(device.driver_version, value));
}

bool ReportBuilder::identity_text(std::string_view name, std::string_view value) {
  Device& device = report_.device;
  if (name == "deviceName") {
    device.name = device.name.empty() ? value : device.name;
    return true;
  }
  if (name == "driverInfo") {
    return value.empty() || keep_first(device.driver_info, value);
  }
  if (name == "driverUUID" || name == "pipelineCacheUUID") {
    const std::optional<std::string> digits = uuid_digits(value);
    return !digits || keep_first(name == "driverUUID" ? device.driver_uuid : device.pipeline_cache_uuid, *digits);
  }
  return false;
}

void ReportBuilder::number(std::string_view name, std::uint64_t value) {
  if (std::in_range<std::uint32_t>(value) && identity_number(name, static_cast<std::uint32_t>(value))) {
    return;
  }
  const std::string_view member = name.substr(0, name.find('['));
  if (is_identifier(name) && !is_incidental(member) && !is_float_member(member)) {
    std::uint64_t& limit = report_.capabilities.limits[std::string(stored_name(name))];
    limit = std::max(limit, value);
  }
}

void ReportBuilder::text(std::string_view name, std::string_view value) {
  if (identity_text(name, value)) {
    return;
  }
  if (value == "true" || value == "false") {
    number(name, value == "true" ? 1 : 0);
  } else if (const auto whole = whole_number(value)) {
    number(name, *whole);
  } else if (const auto enumerant = enumerant_value(value)) {
    number(name, *enumerant);
  }
}

void ReportBuilder::list(std::string_view name, std::span<const std::string> items) {
  if (name.ends_with("UUID")) {
    std::string digits;
    for (const std::string& item : items) {
      digits += formatted("{:02x}", whole_number(item).value_or(0x100));
    }
    text(name, digits);
  } else if (items.empty() || contains(items.front(), "_")) {
    std::uint32_t mask = 0;
    for (const std::string& item : items) {
      // gpuinfo's profiles list VK_SHADER_STAGE_ALL as soon as one stage is there.
      const std::uint32_t flag = enumerant_value(item).value_or(0);
      mask |= std::has_single_bit(flag) ? flag : 0;
    }
    if ((mask != 0 || items.empty()) && !name.ends_with("Layouts")) {
      number(name, mask);
    }
  } else if (items.size() <= kMostElements) {
    for (std::size_t index = 0; index < items.size(); ++index) {
      text(formatted("{}[{}]", name, index), items[index]);
    }
  }
}

void ReportBuilder::printed_driver_version(std::string_view printed) {
  Device& device = report_.device;
  // For other drivers, gpuinfo's two numbers leave out part of the version.
  const bool is_whole = std::ranges::count(printed, '.') != 1 || driver_name(device) == "intel-windows";
  if (!device.driver_version && is_whole) {
    device.driver_version = pack_driver_version(device, printed);
  }
}

std::optional<std::string> os_from_product(std::string_view product) {
  std::string name = lower_case(product);
  if (name == "windows" || name == "android" || name == "ios" || name == "macos") {
    return name;
  }
  if (name == "osx") {
    return "macos";
  }
  // On Linux the product is the distribution.
  const bool is_linux = !name.empty() && std::isalpha(static_cast<unsigned char>(name.front())) && name != "unknown" &&
                        !name.ends_with("bsd") && name != "haiku" && name != "tvos";
  return is_linux ? std::optional<std::string>("linux") : std::nullopt;
}

void check_limits(std::span<const Report> reports) {
  if (reports.size() > kMaxReportDevices) {
    throw InputError(formatted("it has more than the limit of {} devices", kMaxReportDevices));
  }
  for (const auto& [format, device, capabilities] : reports) {
    if (std::max(device.name.size(), device.driver_info.value_or("").size()) > kMostTextBytes) {
      throw InputError(formatted("a deviceName or driverInfo is longer than the limit of {} bytes", kMostTextBytes));
    }
    if (capabilities.extensions.size() + capabilities.features.size() + capabilities.limits.size() +
            capabilities.coopmat_shapes.size() >
        kMostCapabilities) {
      throw InputError(formatted("a device has more than the limit of {} capabilities", kMostCapabilities));
    }
  }
}

}  // namespace vkvet
