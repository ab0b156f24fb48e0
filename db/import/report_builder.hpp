#pragma once

#include <span>

#include "db/import/report.hpp"

namespace vkvet {

// Turns the members of Vulkan's structures into a Report, so that every format gives the same names and values.
// Of a device's identity the first value stands; of anything else, the largest. What is not understood is left out.
class ReportBuilder {
 public:
  explicit ReportBuilder(std::string format) { report_.format = std::move(format); }

  void extension(std::string_view name);
  void feature(std::string_view name, bool supported);
  void number(std::string_view name, std::uint64_t value);
  // A number, a boolean, an enumerant, a UUID or a string, as text.
  void text(std::string_view name, std::string_view value);
  // The elements of an array or an extent, the bytes of a UUID, or the names of a mask's flags.
  void list(std::string_view name, std::span<const std::string> items);

  // For formats that give driverVersion only as their tool prints it, as in "580.178.4.256". Call it last.
  void printed_driver_version(std::string_view printed);

  Report& report() { return report_; }

 private:
  bool identity_number(std::string_view name, std::uint32_t value);
  bool identity_text(std::string_view name, std::string_view value);

  Report report_;
};

// One of Device's names for an operating system, from what VulkanCapsViewer calls it: "windows", "osx", "ubuntu".
std::optional<std::string> os_from_product(std::string_view product);

// Throws InputError for a name or a driver's text that is longer than Vulkan allows, and for too many devices.
void check_limits(std::span<const Report> reports);

}  // namespace vkvet
