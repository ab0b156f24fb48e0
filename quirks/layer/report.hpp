#pragma once

// What a program did with Vulkan, as the policy layer saw it. Each event is a line that is added to a file at once, so
// a report survives a crash, and any number of processes can share one.

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "quirks/matching/rule.hpp"

namespace vkvet {

// A physical device on which the program created a VkDevice, or tried to.
struct UsedDevice {
  Device device;
  Setup setup;                    // That of the program's own process, which a wrapper may have changed.
  Capabilities capabilities;      // Only those that policy reads, and with nothing hidden.
  std::set<std::string> enabled;  // The features that it asked for. Subgroup operations need no asking.
  std::set<std::string> used;     // The features, and the subgroup sizes, that its shaders and pipelines declared.
  std::set<std::string> refused;  // The hidden features or extensions for which vkCreateDevice failed.
  bool lost = false;

  // Whether it is the same model under the same driver build.
  bool is(const Device& other) const;
};

struct LayerReport {
  bool opened_vulkan = false;     // Whether it called vkCreateInstance.
  std::set<std::string> clients;  // The pApplicationName and pEngineName of its instances.
  std::vector<UsedDevice> devices;

  bool lost_device() const;
};

// A missing file is the report of a program that never opened Vulkan.
LayerReport read_layer_report(const std::filesystem::path& file);

enum class ReportEvent { kInstance, kDevice, kEnabled, kUsed, kRefused, kLost };

// One line of the file. `device_key` is a build_key(). `value` is a client's name, a device_description() or a
// feature, as the event needs.
std::string report_line(ReportEvent event, std::string_view device_key, std::string_view value);

std::string device_description(const Subject& subject);

}  // namespace vkvet
