#include "workflows/explain/reading/system_reports.hpp"

#include <algorithm>

#include "base/text/lines.hpp"
#include "base/text/pattern.hpp"
#include "quirks/model/report.hpp"
#include "quirks/model/vendor.hpp"

namespace vkvet {
namespace {

std::optional<std::uint32_t> hexadecimal_id(std::string_view digits) {
  const std::optional<std::uint64_t> id = whole_number(concat("0x", digits));
  return id ? std::optional(static_cast<std::uint32_t>(*id)) : std::nullopt;
}

// inxi wraps its lines anywhere.
std::string on_one_line(std::string_view text) {
  std::string line(trimmed(text));
  std::ranges::replace(line, '\n', ' ');
  return line;
}

// Each match has the name, and may have the vendor's and the device's id. Other hardware is listed in the same way.
std::vector<Device> gpus_matching(const Pattern& pattern, std::string_view text) {
  static const Pattern kOtherHardware("(?i)audio|sound|ethernet|wi-?fi|wireless|bluetooth|camera|webcam|network|USB");
  std::vector<Device> devices;
  for (const PatternMatch& match : pattern.find_all(text, kMaxReportDevices)) {
    Device device{
        .name = on_one_line(match[1]), .vendor_id = hexadecimal_id(match[2]), .device_id = hexadecimal_id(match[3])};
    if (vendor_named(device.name) && !kOtherHardware.occurs_in(device.name)) {
      devices.push_back(std::move(device));
    }
  }
  return devices;
}

}  // namespace

std::vector<Device> read_system_reports(std::string_view text) {
  // The best first: inxi's section on Vulkan has the names that the drivers give.
  static const Pattern kFormats[]{
      Pattern(R"(device:\s\d{1,2}\stype:\s[\w-]{1,20}\sname:\s([^:]{1,200}?)\sdriver:)"
              R"((?:(?:(?!device:)[\s\S]){0,100}?device-ID:\s([\da-f]{4,5}):([\da-f]{4}))?)"),
      Pattern(R"(Device-\d{1,2}:\s([^:]{1,200}?)\s(?:vendor|driver):)"
              R"((?:(?:(?!Device-\d)[\s\S]){0,500}?chip-ID:\s([\da-f]{4}):([\da-f]{4}))?)"),
      // Steam adds the OpenGL driver's details to the name.
      Pattern(
          R"(Video Card:\n{1,2}(?:.{0,200}\n){0,1}?(?:Driver|DirectX Card): {1,4}(?:AMD (?=AMD)|Intel Mesa |NVIDIA Corporation )?)"
          R"((.{1,200}?)(?:/PCIe.{0,20}| \((?:radeonsi|\w{1,20}, LLVM).{0,200})?\n)"
          R"((?:[\s\S]{0,600}?VendorID: {1,4}0x([\da-f]{1,4})\n{1,2}DeviceID: {1,4}0x([\da-f]{1,4}))?)"),
      Pattern(
          R"((?:VGA compatible|3D|Display) controller(?: \[\w{4}\])?: (?:Advanced Micro Devices, Inc\. \[AMD/ATI\] )?)"
          R"((.{1,200}?)(?: \[([\da-f]{4}):([\da-f]{4})\]| \(rev |$))"),
      // The name from pci.ids, which several products may share, wherever it is pasted.
      Pattern(R"(\[AMD/ATI\]\s(\w[\w ]{1,30}\s\[Radeon[^\]]{1,120}\]))"),
  };
  for (const Pattern& format : kFormats) {
    if (std::vector<Device> devices = gpus_matching(format, text); !devices.empty()) {
      return devices;
    }
  }
  return {};
}

}  // namespace vkvet
