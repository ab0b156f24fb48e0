#include "probe/discovery/machine.hpp"

#include <algorithm>
#include <future>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "quirks/formats/reproduction.hpp"
#include "quirks/model/driver.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

// What one driver answered.
struct Listing {
  fs::path manifest;
  std::vector<FoundDevice> devices;
  std::string why_none = "it has no device here";
  bool broke = false;  // Unlike a driver for hardware that is absent, which distributions install by the dozen.
};

// The worker's `fatal` message, after the loader's first complaint, which is what names a missing library.
std::string why_it_failed(const Completed& completed) {
  std::string reason = "it " + completed.ending.describe();
  const Json event = Json::parse(completed.output, nullptr, false);
  if (event.is_object()) {
    reason = event.value("message", reason);
  }
  const std::string_view complaint = text_before(completed.log, '\n');
  if (completed.ending.host_cause) {
    reason += "; " + completed.ending.host_cause->description;
  }
  return complaint.empty() ? reason : formatted("{} ({})", reason, printable(complaint));
}

Listing list_devices(const fs::path& manifest, Seconds time_limit) {
  Listing listing{manifest};
  if (std::error_code unreadable; !fs::exists(manifest, unreadable)) {
    listing.why_none = "there is no such file";
    return listing;
  }
  Command command = worker_command(manifest, {"list"});
  command.environment["VK_LOADER_DEBUG"] = "error";
  const Completed completed = run_to_end(command, time_limit);
  // A whole list stands even if the driver then crashed on its way out.
  if (const Json list = Json::parse(completed.output, nullptr, false); list.is_array()) {
    list.get_to(listing.devices);
  } else {
    listing.why_none = why_it_failed(completed);
    listing.broke = completed.ending.timed_out || completed.ending.signal != 0;
  }
  return listing;
}

std::vector<Listing> list_each(const Manifests& manifests, Seconds time_limit) {
  std::vector<std::future<Listing>> pending;
  for (const fs::path& manifest : manifests) {
    pending.push_back(std::async(std::launch::async, list_devices, manifest, time_limit));
  }
  std::vector<Listing> listings(pending.size());
  std::ranges::transform(pending, listings.begin(), &std::future<Listing>::get);
  return listings;
}

// Two manifests may name one driver.
void add_devices(const Listing& listing, std::vector<LocalDevice>& devices) {
  for (const FoundDevice& found : listing.devices) {
    if (std::ranges::none_of(devices, [&](const LocalDevice& known) {
          return known.manifest != listing.manifest && known.uuid == found.uuid && known.device == found.device;
        })) {
      devices.push_back({found, listing.manifest});
    }
  }
}

std::vector<Listing> search(Seconds time_limit) {
  std::vector<Listing> listings = list_each(installed_manifests(), time_limit);
  std::vector<LocalDevice> devices;
  std::ranges::for_each(listings, [&](const Listing& listing) { add_devices(listing, devices); });
  const fs::path own_lavapipe = install_folder() / "share/vkvet/lavapipe.json";
  if (std::ranges::all_of(devices, &LocalDevice::is_software) && fs::exists(own_lavapipe)) {
    listings.push_back(list_devices(own_lavapipe, time_limit));
  }
  return listings;
}

[[noreturn]] void throw_no_device(const std::vector<Listing>& listings) {
  std::string message =
      listings.empty() ? "no Vulkan device: no driver manifest was found; name one with --driver" : "no Vulkan device:";
  for (const Listing& listing : listings) {
    message += formatted("\n  {}: {}", listing.manifest.string(), listing.why_none);
  }
  throw std::runtime_error(message);
}

std::vector<LocalDevice> chosen_devices(const std::vector<LocalDevice>& devices, const std::string& choice) {
  // "3060" is part of a name, and "1" is not.
  const bool is_number = choice.size() <= 2 && choice.find_first_not_of("0123456789") == std::string::npos;
  std::vector<LocalDevice> chosen;
  std::string valid;
  for (const LocalDevice& local : devices) {
    if (is_number ? choice == std::to_string(local.number) : is_chosen(local.device, choice)) {
      chosen.push_back(local);
    }
    valid += formatted("\n  {}  {}", local.number, printable(describe(local.device)));
  }
  if (chosen.empty()) {
    throw InputError(formatted("no device matches \"{}\". There are:{}", printable(choice), valid));
  }
  return chosen;
}

}  // namespace

Machine find_devices(const DeviceChoice& choice) {
  const auto asked_for = choice.drivers.empty() ? manifests_from_environment() : named_manifests(choice.drivers);
  const auto listings = asked_for ? list_each(*asked_for, choice.time_limit) : search(choice.time_limit);
  Machine machine;
  for (const Listing& listing : listings) {
    add_devices(listing, machine.devices);
    if (listing.devices.empty() && (asked_for || listing.broke)) {
      machine.problems.push_back({listing.manifest, listing.why_none});
    }
  }
  if (machine.devices.empty()) {
    throw_no_device(listings);
  }
  for (const auto& [manifest, reason] : machine.problems) {
    std::cerr << formatted("vkvet: left out the driver {}: {}\n", manifest.string(), reason);
  }
  std::ranges::stable_sort(machine.devices, {}, &LocalDevice::is_software);
  for (std::size_t number = 0; number < machine.devices.size(); ++number) {
    machine.devices[number].number = number;
  }
  if (!choice.device.empty()) {
    machine.devices = chosen_devices(machine.devices, choice.device);
  }
  return machine;
}

bool is_chosen(const Device& device, const std::string& choice) {
  const std::string wanted = lower_case(choice);
  return lower_case(device.name).find(wanted) != std::string::npos || driver_name(device) == wanted ||
         device_selector(device) == wanted ||
         formatted("{:04x}:{:04x}", device.vendor_id.value_or(0), device.device_id.value_or(0)) == wanted;
}

Environment driver_environment(const fs::path& manifest) {
  return {{"VK_DRIVER_FILES", manifest},
          {"VK_ICD_FILENAMES", std::nullopt},
          {"VK_ADD_DRIVER_FILES", std::nullopt},
          {"VK_LOADER_LAYERS_DISABLE", "~implicit~"}};
}

Command through_launcher(Command command) {
  const auto manifest = command.environment.find("VK_DRIVER_FILES");
  if (manifest != command.environment.end() && manifest->second) {
    if (const auto launcher = launcher_of(*manifest->second)) {
      command.arguments.insert(command.arguments.begin(), *launcher);
    }
  }
  return command;
}

Command worker_command(const fs::path& manifest, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), install_folder() / "bin/vkvet-worker");
  return through_launcher({std::move(arguments), driver_environment(manifest)});
}

}  // namespace vkvet
