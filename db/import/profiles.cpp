#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/text/lines.hpp"
#include "base/text/text.hpp"
#include "db/import/formats.hpp"
#include "db/import/json_members.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostUses = 16;

// `structures` holds Vulkan's structures by their names.
void add_structures(ReportBuilder& builder, const Json& structures) {
  add_properties(builder, member(structures, "VkPhysicalDeviceProperties"));
  for (const auto& [name, structure] : structures.items()) {
    if (name == "VkPhysicalDeviceMemoryProperties") {
      add_memory(builder, structure);
    } else if (contains(name, "Features")) {
      add_features(builder, structure);
    } else if (name.starts_with("VkPhysicalDevice") && !contains(name, "LayeredApi")) {
      add_properties(builder, structure);
    }
  }
}

// gpuinfo leaves the name, the driver's version and the system to the label: "NAME driver 26.1.2 on Arch unknown".
void add_label(ReportBuilder& builder, std::string_view label) {
  constexpr std::string_view kDriver = " driver ";
  const std::size_t driver = label.rfind(kDriver);
  builder.text("deviceName", label.substr(0, driver));
  if (driver == std::string_view::npos) {
    return;
  }
  const std::vector<std::string_view> words = split(label.substr(driver + kDriver.size(), 200), ' ');
  if (words.size() > 2 && words[1] == "on") {
    builder.report().device.os = os_from_product(words[2]);
  }
  builder.printed_driver_version(words.empty() ? "" : words.front());
}

// The profile's blocks of capabilities. A list among them offers alternatives, which no single device has.
std::vector<const Json*> blocks_of(const Json& profile, const Json& document) {
  std::vector<const Json*> blocks;
  for (const Json& name : member(profile, "capabilities")) {
    if (name.is_string()) {
      blocks.push_back(&member(member(document, "capabilities"), text_of(name)));
    }
  }
  return blocks;
}

std::vector<Report> read_device_simulation(const Json& document) {
  ReportBuilder builder("vulkaninfo");
  add_structures(builder, document);
  add_extensions(builder, member(document, "ArrayOfVkExtensionProperties"));
  if (builder.report().device.name.empty()) {
    throw InputError("its VkPhysicalDeviceProperties has no deviceName");
  }
  return {builder.report()};
}

}  // namespace

std::vector<Report> read_profiles(const Json& document) {
  if (document.contains("VkPhysicalDeviceProperties")) {
    return read_device_simulation(document);
  }
  if (!member(document, "profiles").is_object() || !document.contains("capabilities")) {
    return {};
  }
  std::vector<Report> reports;
  // Profiles may share blocks. Without this bound, a small file could have one large block read without end.
  std::map<const Json*, std::size_t> uses;
  for (const Json& profile : member(document, "profiles")) {
    ReportBuilder builder("profile");
    for (const Json* block : blocks_of(profile, document)) {
      if (!block->is_null() && ++uses[block] > kMostUses) {
        throw InputError(formatted("a block of capabilities is used more than the limit of {} times", kMostUses));
      }
      add_structures(builder, member(*block, "properties"));
      add_structures(builder, member(*block, "features"));
      add_extensions(builder, member(*block, "extensions"));
    }
    add_label(builder, text_of(member(profile, "label")));
    const Device& device = builder.report().device;
    if (!device.name.empty() && (device.vendor_id || device.driver_id)) {
      reports.push_back(std::move(builder.report()));
    }
  }
  if (reports.empty()) {
    throw InputError("this Vulkan Profile states requirements, not a device: it has no vendorID or driverID");
  }
  return reports;
}

}  // namespace vkvet
