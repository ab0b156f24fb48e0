#include "engines/logs/log.hpp"

#include <algorithm>

#include "engines/logs/common_errors.hpp"
#include "engines/logs/log_format.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {
namespace {

template <class T>
void fill_in(std::optional<T>& field, const std::optional<T>& value) {
  field = field ? field : value;
}

void merge_identity(Device& into, const Device& added) {
  fill_in(into.vendor_id, added.vendor_id);
  fill_in(into.device_id, added.device_id);
  fill_in(into.type, added.type);
  fill_in(into.driver_id, added.driver_id);
  fill_in(into.driver_info, added.driver_info);
}

void merge_device(LoggedDevice& into, LoggedDevice added) {
  Capabilities& capabilities = into.report.capabilities;
  merge_identity(into.report.device, added.report.device);
  capabilities.features.merge(added.report.capabilities.features);
  capabilities.limits.merge(added.report.capabilities.limits);
  into.features_off.merge(added.features_off);
  // A log of several runs may show a feature off in one and on in another. Then it can be at fault.
  if (into.report.format == added.report.format) {
    std::erase_if(into.features_off,
                  [&](const std::string& name) { return capabilities.has(find_feature(name)->member); });
  }
  into.involvement = std::max(into.involvement, added.involvement);
  into.tally.add(added.tally);
}

}  // namespace

void TestTally::add(const TestTally& other) {
  tests += other.tests;
  passed += other.passed;
  failed += other.failed;
  const std::size_t taken = std::min(other.failures.size(), kMostListedFailures - failures.size());
  std::copy_n(other.failures.begin(), taken, std::back_inserter(failures));
}

bool is_same_device(const Device& a, const Device& b) {
  const bool drivers_differ = a.driver_id && b.driver_id && a.driver_id != b.driver_id;
  const bool builds_differ = a.driver_info && b.driver_info && a.driver_info != b.driver_info;
  return a.name == b.name && !drivers_differ && !builds_differ;
}

std::size_t add_device(std::vector<LoggedDevice>& devices, LoggedDevice added) {
  const auto is_same = [&](const LoggedDevice& known) {
    return is_same_device(known.report.device, added.report.device);
  };
  const auto same = std::ranges::find_if(devices, is_same);
  const auto index = static_cast<std::size_t>(same - devices.begin());
  if (same == devices.end()) {
    devices.push_back(std::move(added));
  } else {
    merge_device(*same, std::move(added));
  }
  return index;
}

Log read_log(std::string_view text) {
  Log log;
  for (const LogFormat* format : log_formats()) {
    std::vector<LoggedDevice> devices = format->read_devices(text);
    const bool is_first_with_devices = !devices.empty() && log.devices.empty();
    if (is_first_with_devices || (log.format == nullptr && format->marker.occurs_in(text))) {
      log.format = format;
    }
    for (LoggedDevice& device : devices) {
      add_device(log.devices, std::move(device));
    }
    find_errors(text, format->errors, log.errors);
  }
  find_errors(text, common_errors(), log.errors);
  std::ranges::stable_sort(log.errors, {}, &LoggedError::symptom);
  return log;
}

bool add_logged_devices(std::string_view text, std::vector<Report>& reports) {
  std::vector<LoggedDevice> devices;
  devices.reserve(reports.size());
  for (Report& report : reports) {
    devices.push_back({.report = std::move(report)});
  }
  for (const LogFormat* format : log_formats()) {
    for (LoggedDevice& device : format->read_devices(text)) {
      if (!device.report.device.name.empty()) {
        add_device(devices, std::move(device));
      }
    }
  }
  reports.clear();
  for (LoggedDevice& device : devices) {
    reports.push_back(std::move(device.report));
  }
  return !reports.empty();
}

}  // namespace vkvet
