#include "workflows/explain/reading/input.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/text/lines.hpp"
#include "base/text/pattern.hpp"
#include "base/text/text.hpp"
#include "db/import/report.hpp"
#include "quirks/formats/rule_files.hpp"
#include "quirks/model/vendor.hpp"
#include "workflows/explain/reading/complaints.hpp"
#include "workflows/explain/reading/gpu_names.hpp"
#include "workflows/explain/reading/identity.hpp"
#include "workflows/explain/reading/system_reports.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostNameBytes = 256;

bool has_name(const LoggedDevice& device) { return !device.report.device.name.empty(); }

// Returns whether the text says anything.
bool add_text(Input& input, std::string_view pasted) {
  // An issue's form gives examples of GPUs and systems that its author does not have.
  static const Pattern kFormsExample(R"(\(e\.g\.[^()\n]{1,100}\)(?=[*]{0,2}:))");
  const std::string text = kFormsExample.removed_from(pasted);
  Log log = read_log(text);
  Story story = story_in(text);
  const bool complains = !log.errors.empty() || complaint_in(story, text);
  std::vector<Device> described = read_system_reports(text);
  if (described.empty()) {
    described = gpus_of_report(story, text);
  }
  if (!input.accused && complains) {
    input.accused = gpu_in_title(story.title);
  }
  const auto has_its_vendor = [&](const Device& device) { return vendor_of(device) == vendor_of(*input.accused); };
  if (input.accused && !input.accused->name.empty() && std::ranges::none_of(described, has_its_vendor)) {
    described.insert(described.begin(), *input.accused);
  }
  // A JSON file that is none of our formats is an error, whichever engine it names.
  const bool names_engine = log.format != nullptr && !trimmed(text).starts_with('{');
  const bool says_something = complains || names_engine || !log.empty() || !described.empty();
  input.story.title = input.story.title.empty() ? story.title : input.story.title;
  input.story.sentences += story.sentences;
  input.log.format = input.log.format != nullptr ? input.log.format : log.format;
  for (LoggedDevice& device : log.devices) {
    add_device(input.log.devices, std::move(device));
  }
  std::ranges::move(log.errors, std::back_inserter(input.log.errors));
  std::ranges::stable_sort(input.log.errors, {}, &LoggedError::symptom);
  std::ranges::move(described, std::back_inserter(input.described));
  input.text.append(text).push_back('\n');
  return says_something;
}

LogReader reader_into(Input& input) {
  return [&input](std::string_view text, std::vector<Report>& /*reports*/) { return add_text(input, text); };
}

// Capability reports go before the devices of logs, which then join them.
void add_contents(Input& input, FileContents contents) {
  std::ranges::move(contents.runs, std::back_inserter(input.runs));
  std::vector<LoggedDevice> devices;
  devices.reserve(contents.reports.size());
  for (Report& report : contents.reports) {
    devices.push_back({.report = std::move(report)});
  }
  const auto is_from_log = [](const LoggedDevice& device) { return !device.report.device.api_version; };
  const auto logged = std::ranges::stable_partition(input.log.devices, std::not_fn(is_from_log));
  devices.insert(devices.begin(), input.log.devices.begin(), logged.begin());
  for (LoggedDevice& device : logged) {
    add_device(devices, std::move(device));
  }
  if (devices.size() > kMaxReportDevices) {
    throw InputError(formatted("the input has more than the limit of {} devices", kMaxReportDevices));
  }
  input.log.devices = std::move(devices);
}

void check_given(const GivenIdentity& given) {
  if (!given.os.empty() && std::ranges::count(kSystems, given.os) == 0) {
    throw InputError(formatted("'{:.40}' is no operating system: choose from {}", given.os, join(kSystems)));
  }
  if (!given.driver.empty() && !driver_id_named(given.driver)) {
    throw InputError(formatted("'{:.40}' is no driver: choose from {}", given.driver, join(driver_names())));
  }
  if (given.device.size() > kMostNameBytes) {
    throw InputError(formatted("the name of a device has at most {} bytes", kMostNameBytes));
  }
}

// A description adds to the device of that name. It stands alone where the logs name no GPU, or none of the vendor's
// that the title complains of.
void add_described(std::vector<LoggedDevice>& devices, const Input& input) {
  const auto is_gpu = [](const LoggedDevice& logged) { return has_name(logged) && !is_software(logged.report.device); };
  const bool is_all_there_is = std::ranges::none_of(devices, is_gpu) && input.runs.empty();
  for (const Device& device : input.described) {
    const auto is_same = [&](const LoggedDevice& known) { return is_same_device(known.report.device, device); };
    const auto has_its_vendor = [&](const LoggedDevice& known) {
      return has_name(known) &&
             vendor_of(known.report.device).value_or(vendor_of(device).value_or(0)) == vendor_of(device);
    };
    const bool is_accused = input.accused && vendor_of(*input.accused) == vendor_of(device);
    if (is_all_there_is || std::ranges::any_of(devices, is_same) ||
        (is_accused && std::ranges::none_of(devices, has_its_vendor))) {
      add_device(devices, {.report = {std::string(kDescribedFormat), device}});
    }
  }
}

void keep_given_device(std::vector<LoggedDevice>& devices, const std::string& given) {
  const auto is_other = [&](const LoggedDevice& device) {
    return has_name(device) && !contains(plain_name(device.report.device.name), plain_name(given));
  };
  std::erase_if(devices, is_other);
  if (std::ranges::any_of(devices, has_name)) {
    return;
  }
  const std::vector<Device> known = gpus_named_in(given);
  const bool is_full_name = vendor_named(given) && contains(given, "(");
  if (known.empty() && !vendor_named(given)) {
    throw InputError(
        formatted("'{}' is neither a device in the input nor the name of a GPU, such as 'RX 6600'", given));
  }
  devices.push_back({.report = {std::string(kDescribedFormat),
                                known.empty() || is_full_name ? Device{.name = given} : known.front()}});
}

// Tests that came without a device belong to the only one that is named, if there is only one.
void place_unnamed(std::vector<LoggedDevice>& devices) {
  if (devices.size() == 2 && std::ranges::count_if(devices, has_name) == 1) {
    std::ranges::stable_partition(devices, has_name);
    devices.front().tally.add(devices.back().tally);
    devices.pop_back();
  }
}

}  // namespace

void add_bytes(Input& input, std::string_view bytes) { add_contents(input, read_reports(bytes, reader_into(input))); }

void add_file(Input& input, const std::filesystem::path& path) {
  add_contents(input, read_report_file(path, reader_into(input)));
}

std::vector<LoggedDevice> devices_in(const Input& input, const GivenIdentity& given) {
  check_given(given);
  std::vector<LoggedDevice> devices = input.log.devices;
  add_described(devices, input);
  if (!given.device.empty()) {
    keep_given_device(devices, given.device);
  }
  place_unnamed(devices);
  if (devices.empty() && input.runs.empty()) {
    devices.push_back({.report = {std::string(kDescribedFormat)}});
  }
  complete_identities(devices, input.text, given);
  return devices;
}

}  // namespace vkvet
