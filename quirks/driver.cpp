#include "quirks/driver.hpp"

#include "quirks/text.hpp"

namespace vkvet {
namespace {

// In the order of VkDriverId, which starts at 1.
constexpr std::array<std::string_view, 28> kDriverNames{"amd",          "amdvlk",        "radv",
                                                        "nvidia",       "intel-windows", "anv",
                                                        "imagination",  "qualcomm",      "mali",
                                                        "swiftshader",  "ggp",           "broadcom",
                                                        "lavapipe",     "moltenvk",      "coreavi",
                                                        "juice",        "verisilicon",   "turnip",
                                                        "v3dv",         "panvk",         "samsung",
                                                        "venus",        "dozen",         "nvk",
                                                        "powervr-mesa", "honeykrisp",    "vulkan-sc-emulation",
                                                        "kosmickrisp"};

}  // namespace

std::strong_ordering Version::operator<=>(const Version& other) const {
  return numbers != other.numbers ? numbers <=> other.numbers : other.devel <=> devel;
}

std::optional<std::string> driver_name(const Device& device) {
  const std::uint32_t index = device.driver_id.value_or(0) - 1;
  return index < kDriverNames.size() ? std::optional<std::string>(kDriverNames.at(index)) : std::nullopt;
}

std::optional<Version> driver_version(const Device& device) {
  if (!device.driver_version) {
    return std::nullopt;
  }
  const std::uint32_t v = *device.driver_version;
  Version version{{v >> 22, (v >> 12) & 0x3ff, v & 0xfff}};
  if (driver_name(device) == "nvidia") {
    version.numbers = {v >> 22, (v >> 14) & 0xff, (v >> 6) & 0xff};
  }
  version.text = formatted("{}.{}.{}", version.numbers[0], version.numbers[1], version.numbers[2]);
  return version;
}

std::string describe(const Device& device) {
  const auto version = driver_version(device);
  return formatted("{} ({} {})", device.name, driver_name(device).value_or("unknown driver"),
                   version ? version->text : "of unknown version");
}

}  // namespace vkvet
