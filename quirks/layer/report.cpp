#include "quirks/layer/report.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>

#include "base/core/strings.hpp"
#include "quirks/evidence/records.hpp"

namespace vkvet {
namespace {

// In the order of ReportEvent.
constexpr std::array<std::string_view, 6> kEventNames{"instance", "device", "enabled", "used", "refused", "lost"};
constexpr std::size_t kFieldsInLine = 3;

Subject described_subject(std::string_view description) {
  constexpr int kHexadecimal = 16;
  std::string bytes;
  for (std::size_t digit = 0; digit + 1 < description.size(); digit += 2) {
    const std::string_view pair = description.substr(digit, 2);
    std::uint8_t byte = 0;
    std::from_chars(pair.data(), pair.data() + pair.size(), byte, kHexadecimal);
    bytes += static_cast<char>(byte);
  }
  return decode_evidence(bytes).subject;
}

void add_device_event(UsedDevice& device, ReportEvent event, std::string_view value) {
  if (event == ReportEvent::kEnabled) {
    device.enabled.emplace(value);
  } else if (event == ReportEvent::kUsed) {
    device.used.emplace(value);
  } else if (event == ReportEvent::kRefused) {
    device.refused.emplace(value);
  } else if (event == ReportEvent::kLost) {
    device.lost = true;
  }
}

void add_event(LayerReport& report, ReportEvent event, std::string_view device_key, std::string_view value) {
  if (event == ReportEvent::kInstance) {
    report.opened_vulkan = true;
    if (!value.empty()) {
      report.clients.emplace(value);
    }
    return;
  }
  const auto known = std::ranges::find_if(
      report.devices, [&](const UsedDevice& used) { return build_key(used.device, used.setup) == device_key; });
  if (known != report.devices.end()) {
    add_device_event(*known, event, value);
  } else if (event == ReportEvent::kDevice) {
    const Subject subject = described_subject(value);
    report.devices.push_back({.device = subject.device, .setup = subject.setup, .capabilities = subject.capabilities});
  }
}

}  // namespace

bool UsedDevice::is(const Device& other) const { return build_key(device, {}) == build_key(other, {}); }

bool LayerReport::lost_device() const { return std::ranges::any_of(devices, &UsedDevice::lost); }

LayerReport read_layer_report(const std::filesystem::path& file) {
  LayerReport report;
  std::ifstream lines(file);
  // A last line without its newline was cut short.
  for (std::string line; std::getline(lines, line) && !lines.eof();) {
    const std::vector<std::string_view> fields = split(line, '\t');
    const auto* name = std::ranges::find(kEventNames, fields.front());
    if (fields.size() == kFieldsInLine && name != kEventNames.end()) {
      add_event(report, static_cast<ReportEvent>(name - kEventNames.begin()), fields[1], fields[2]);
    }
  }
  return report;
}

std::string report_line(ReportEvent event, std::string_view device_key, std::string_view value) {
  return concat(kEventNames.at(static_cast<std::size_t>(event)), "\t", device_key, "\t", printable(value), "\n");
}

std::string device_description(const Subject& subject) {
  const std::string bytes = encode_evidence({.subject = subject});
  return hexadecimal({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
}

}  // namespace vkvet
