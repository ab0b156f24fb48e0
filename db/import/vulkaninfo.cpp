// vulkaninfo's text, in full or as a summary. Pasting loses indentation, so only headings tell where a line belongs.

#include <algorithm>

#include "base/core/strings.hpp"
#include "base/text/lines.hpp"
#include "db/import/formats.hpp"
#include "db/import/report_builder.hpp"
#include "quirks/model/driver.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostListItems = 64;

enum class Section { kOther, kProperties, kFeatures, kExtensions, kMemory };

std::string_view first_word(std::string_view text) { return text.substr(0, text.find_first_of(" \t:")); }

// "GPU0:", and formerly "GPU0".
bool starts_device(std::string_view line) {
  constexpr std::string_view kHeading = "GPU";
  line.remove_suffix(line.ends_with(':') ? 1 : 0);
  return line.starts_with(kHeading) && whole_number(line.substr(kHeading.size()));
}

// What starts a device in an excerpt that has lost its headings, such as the output of grep.
bool is_identity(std::string_view name) {
  static constexpr std::string_view kNames[] = {"apiVersion", "driverVersion", "vendorID",
                                                "deviceID",   "deviceType",    "deviceName"};
  return std::ranges::find(kNames, name) != std::end(kNames);
}

std::optional<Section> section_of(std::string_view line) {
  static constexpr std::string_view kOthers[] = {"Vk",           "Format Properties", "Tooling Info", "Video Profiles",
                                                 "Device Group", "Instance ",         "Layers:",      "Presentable "};
  const std::string_view word = first_word(line);
  if (line.starts_with("Device Extensions")) {
    return Section::kExtensions;
  }
  if (word == "VkPhysicalDeviceMemoryProperties") {
    return Section::kMemory;
  }
  // A layered API's properties are those of another device.
  if (word.starts_with("VkPhysicalDevice") && !contains(word, "LayeredApi")) {
    return contains(word, "Features") ? Section::kFeatures : Section::kProperties;
  }
  const bool other = std::ranges::any_of(kOthers, [&](std::string_view start) { return line.starts_with(start); });
  return other ? std::optional(Section::kOther) : std::nullopt;
}

// The instance's extensions for windows tell the system.
std::optional<std::string> os_of(std::string_view text) {
  static constexpr std::pair<std::string_view, const char*> kSigns[] = {
      {"VK_KHR_win32_surface", "windows"}, {"VK_KHR_android_surface", "android"}, {"VK_MVK_ios_surface", "ios"},
      {"VK_EXT_metal_surface", "macos"},   {"VK_KHR_xcb_surface", "linux"},       {"VK_KHR_wayland_surface", "linux"}};
  std::optional<std::string> os;
  for (const auto& [extension, name] : kSigns) {
    if (contains(text, extension)) {
      if (os && os != name) {
        return std::nullopt;  // Reports of several machines in one text.
      }
      os = name;
    }
  }
  return os;
}

// The lines of one device.
class DeviceReader {
 public:
  void read(std::string_view line) {
    const std::size_t equals = line.find('=');
    const std::string_view name = trimmed(line.substr(0, equals));
    const std::string_view value = equals != std::string_view::npos ? trimmed(line.substr(equals + 1)) : "";
    if (const std::optional<Section> section = section_of(line)) {
      end_list();
      section_ = *section;
      extension_count_ = section_ == Section::kExtensions ? whole_number(value) : extension_count_;
    } else if (section_ == Section::kProperties) {
      read_property(name, value, equals != std::string_view::npos);
    } else if (section_ == Section::kFeatures &&
               (value == "true" || value == "false" || value == "1" || value == "0")) {
      builder_.feature(name, value == "true" || value == "1");
    } else if (section_ == Section::kExtensions && line.starts_with("VK_") && contains(line, "revision")) {
      builder_.extension(first_word(line));
    } else if (section_ == Section::kMemory) {
      read_memory(name, whole_number(first_word(value)));
    }
  }

  // Whether a line with this name can only belong to the next device.
  bool is_past_end(std::string_view name) const { return section_ == Section::kProperties && name == first_identity_; }

  Report finish() {
    end_list();
    builder_.printed_driver_version(printed_driver_version_);
    Report& report = builder_.report();
    if (extension_count_ != report.capabilities.extensions.size()) {
      report.capabilities.extensions.clear();  // Part of a list would make the others seem to be missing.
    }
    return std::move(report);
  }

 private:
  void read_property(std::string_view name, std::string_view value, bool has_value) {
    const bool in_structure = name == "width" || name == "height" || name == "major" || name == "minor" ||
                              name == "subminor" || name == "patch";
    if (name.empty() || name.starts_with('-')) {
      return;
    }
    if (name.ends_with(':') || name.ends_with("count")) {
      end_list();
      list_name_ = first_word(name);
      list_count_ = whole_number(value);
    } else if (!has_value || in_structure) {
      if (items_.size() < kMostListItems) {
        items_.emplace_back(in_structure ? value : name);
      }
    } else {
      end_list();
      first_identity_ = first_identity_.empty() && is_identity(name) ? name : first_identity_;
      if (name == "apiVersion" || name == "driverVersion") {
        read_version(name, value);
      } else if (name == "deviceType" && !contains(value, "DEVICE_TYPE")) {
        builder_.text(name, concat("PHYSICAL_DEVICE_TYPE_", value));
      } else {
        builder_.text(name, value);
      }
    }
  }

  // "1.4.305 (4210993)", "4206843 (1.3.251)", "2265006080 (0x87014000)", or the dotted form alone.
  void read_version(std::string_view name, std::string_view value) {
    const std::string_view first = first_word(value);
    const std::string_view rest = value.substr(std::min(value.find('('), value.size() - 1) + 1);
    const auto raw = contains(first, ".") ? whole_number(rest.substr(0, rest.find(')'))) : whole_number(first);
    if (raw && (!contains(first, ".") || value.ends_with(')'))) {
      builder_.number(name, *raw);
    } else if (name == "driverVersion") {
      printed_driver_version_ = first;
    } else if (const auto packed = pack_driver_version(Device(), first)) {  // Vulkan's own packing.
      builder_.number(name, *packed);
    }
  }

  void end_list() {
    if (items_ == std::vector<std::string>{"None"}) {
      builder_.number(list_name_, 0);
    } else if (!items_.empty() && items_.size() >= list_count_.value_or(0)) {
      items_.resize(list_count_.value_or(items_.size()));
      builder_.list(list_name_, items_);
    }
    list_name_ = {};
    list_count_.reset();
    items_.clear();
  }

  void read_memory(std::string_view name, std::optional<std::uint64_t> value) {
    if (name == "size" && value) {
      heap_sizes_.push_back(*value);
    } else if (name == "heapIndex") {
      heap_ = value;
    } else if (name == "propertyFlags" && value && heap_ && *heap_ < heap_sizes_.size()) {
      builder_.report().capabilities.memory_types.push_back({static_cast<std::uint32_t>(*value), heap_sizes_[*heap_]});
    }
  }

  ReportBuilder builder_{"vulkaninfo"};
  Section section_ = Section::kProperties;
  std::string_view first_identity_;
  std::string_view printed_driver_version_;
  std::optional<std::uint64_t> extension_count_;
  std::string_view list_name_;
  std::optional<std::uint64_t> list_count_;
  std::vector<std::string> items_;
  std::vector<std::uint64_t> heap_sizes_;
  std::optional<std::uint64_t> heap_;
};

}  // namespace

std::vector<Report> read_vulkaninfo(std::string_view text) {
  std::vector<Report> reports;
  std::optional<DeviceReader> device;
  const std::optional<std::string> os = os_of(text);
  const auto end_device = [&] {
    Report report = device ? device->finish() : Report();
    if (!report.device.name.empty()) {
      report.device.os = report.device.os ? report.device.os : os;
      reports.push_back(std::move(report));
    }
    device.reset();
  };
  while (!text.empty() && reports.size() <= kMaxReportDevices) {
    const std::string_view line = take_line(text);
    const std::string_view name = trimmed(line.substr(0, line.find('=')));
    const bool starts_without_heading =
        is_identity(name) && contains(line, "=") && (!device || device->is_past_end(name));
    if (starts_device(line) || starts_without_heading) {
      end_device();
      device.emplace();
    }
    if (device && !starts_device(line)) {
      device->read(line);
    }
  }
  end_device();
  return reports;
}

}  // namespace vkvet
