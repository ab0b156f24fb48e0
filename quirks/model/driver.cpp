#include "quirks/model/driver.hpp"

#include <algorithm>
#include <charconv>

#include "base/core/strings.hpp"
#include "quirks/model/vendor.hpp"

namespace vkvet {
namespace {

// How a driver packs its version into 32 bits.
enum class Scheme { kStandard, kMesa, kNvidia, kIntelWindows, kQualcomm, kMali, kDecimal, kChangeNumber };

struct Driver {
  std::string_view name;
  Scheme scheme = Scheme::kStandard;
  std::uint32_t vendor = 0;  // Zero for a driver that runs on several vendors' devices.
};

// In the order of VkDriverId, which starts at 1.
constexpr std::array<Driver, 30> kDrivers{{
    {"amd", Scheme::kStandard, kAmdVendor},
    {"amdvlk", Scheme::kStandard, kAmdVendor},
    {"radv", Scheme::kMesa, kAmdVendor},
    {"nvidia", Scheme::kNvidia, kNvidiaVendor},
    {"intel-windows", Scheme::kIntelWindows, kIntelVendor},
    {"anv", Scheme::kMesa, kIntelVendor},
    {"imagination", Scheme::kChangeNumber, kImaginationVendor},
    {"qualcomm", Scheme::kQualcomm, kQualcommVendor},
    {"mali", Scheme::kMali, kArmVendor},
    {"swiftshader", Scheme::kStandard, kGoogleVendor},
    {"ggp"},
    {"broadcom", Scheme::kStandard, kBroadcomVendor},
    {"lavapipe", Scheme::kMesa, kMesaVendor},
    {"moltenvk", Scheme::kDecimal},
    {"coreavi"},
    {"juice"},
    {"verisilicon"},
    {"turnip", Scheme::kMesa, kQualcommVendor},
    {"v3dv", Scheme::kMesa, kBroadcomVendor},
    {"panvk", Scheme::kMesa, kArmVendor},
    {"samsung", Scheme::kStandard, kSamsungVendor},
    {"venus", Scheme::kMesa},
    {"dozen", Scheme::kMesa},
    {"nvk", Scheme::kMesa, kNvidiaVendor},
    {"powervr-mesa", Scheme::kMesa, kImaginationVendor},
    {"honeykrisp", Scheme::kMesa},
    {"vulkan-sc-emulation"},
    {"kosmickrisp", Scheme::kMesa},
    {"gfxstream", Scheme::kMesa},
    {"ape"},
}};

using Numbers = std::array<std::uint32_t, 4>;

constexpr std::uint32_t kQualcommMajor = 512;

// Reports from before Vulkan 1.2 have no driverID. Zero where several drivers could have made this one.
std::uint32_t infer_driver_id(const Device& device) {
  struct Sign {
    std::string_view driver;
    std::string_view name;
    std::string_view os;
    std::uint32_t vendor = 0;
  };
  static constexpr Sign kSigns[]{
      {"moltenvk", "*", "macos"},
      {"moltenvk", "*", "ios"},
      {"venus", "*Venus*", "*"},
      {"dozen", "Microsoft Direct3D12*", "*"},
      {"radv", "*RADV*", "*"},
      {"nvk", "*NVK*", "*"},
      {"turnip", "Turnip*", "*"},
      {"lavapipe", "llvmpipe*", "*"},
      {"swiftshader", "SwiftShader*", "*"},
      {"nvidia", "*", "*", kNvidiaVendor},
      {"amd", "*", "windows", kAmdVendor},
      {"intel-windows", "*", "windows", kIntelVendor},
      {"anv", "*", "linux", kIntelVendor},
      {"qualcomm", "Adreno*", "*", kQualcommVendor},
      {"mali", "*", "android", kArmVendor},
      {"imagination", "*", "android", kImaginationVendor},
  };
  const auto vendor = device.vendor_id ? device.vendor_id : vendor_named(device.name);
  const auto* sign = std::ranges::find_if(kSigns, [&](const Sign& s) {
    return matches_glob(s.name, device.name) && matches_glob(s.os, device.os.value_or("")) &&
           (s.vendor == 0 || s.vendor == vendor);
  });
  return sign != std::end(kSigns) ? *driver_id_named(sign->driver) : 0;
}

const Driver* find_driver(const Device& device) {
  const std::uint32_t stated = device.driver_id.value_or(0);
  const std::uint32_t index = (stated != 0 ? stated : infer_driver_id(device)) - 1;
  return index < kDrivers.size() ? &kDrivers.at(index) : nullptr;
}

// The vendor decides only when the driver is not named: NVK and MoltenVK report the GPU's vendor.
Scheme scheme_of(const Device& device) {
  if (const Driver* driver = find_driver(device)) {
    return driver->scheme;
  }
  if (device.driver_info.value_or("").starts_with("Mesa ")) {
    return Scheme::kMesa;
  }
  if (device.vendor_id == kIntelVendor && device.os != "windows") {
    return Scheme::kMesa;
  }
  const auto* first = std::ranges::find(kDrivers, device.vendor_id.value_or(0), &Driver::vendor);
  return first != kDrivers.end() ? first->scheme : Scheme::kStandard;
}

Numbers standard_numbers(std::uint32_t raw) { return {raw >> 22, (raw >> 12) & 0x3ff, raw & 0xfff}; }

// Empty if a number is too large for its field.
std::optional<std::uint32_t> pack(const Numbers& numbers, const Numbers& bits) {
  std::uint64_t raw = 0;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] >> bits[i] != 0) {
      return std::nullopt;
    }
    raw = raw << bits[i] | numbers[i];
  }
  return static_cast<std::uint32_t>(raw);
}

Version dotted(const Numbers& numbers, std::size_t shown, bool devel = false) {
  Version version{numbers, devel, std::to_string(numbers[0])};
  for (std::size_t i = 1; i < shown; ++i) {
    version.text += concat(".", std::to_string(numbers[i]));
  }
  version.text += devel ? "-devel" : "";
  return version;
}

// What a Mesa development build reports: one step below the release that it leads to.
Numbers one_step_lower(const Numbers& release) {
  const auto [major, minor, patch, unused] = release;
  if (patch > 0) {
    return {major, minor, patch - 1};
  }
  return minor > 0 ? Numbers{major, minor - 1, 99} : Numbers{major - 1, 99, 99};
}

std::optional<Version> version_after(std::string_view marker, std::string_view info) {
  const std::size_t found = info.find(marker);
  return found != std::string_view::npos ? parse_version(info.substr(found + marker.size())) : std::nullopt;
}

std::optional<Version> mesa_version(std::uint32_t raw, std::string_view info) {
  const Numbers numbers = standard_numbers(raw);
  const auto stated = version_after("Mesa ", info);
  // Lavapipe reported 1 until Mesa 25.1.
  if (stated && (raw <= 1 || (stated->devel && one_step_lower(stated->numbers) == numbers))) {
    return dotted(stated->numbers, 3, stated->devel);
  }
  if (raw <= 1) {
    return std::nullopt;
  }
  if (numbers[2] == 99) {
    return dotted(numbers[1] == 99 ? Numbers{numbers[0] + 1} : Numbers{numbers[0], numbers[1] + 1}, 3, true);
  }
  return dotted(numbers, 3);
}

std::optional<Version> nvidia_version(std::uint32_t raw, std::string_view info) {
  Numbers numbers{raw >> 22, (raw >> 14) & 0xff, (raw >> 6) & 0xff, raw & 0x3f};
  // The minor number of a long-lived branch outgrows its 8 bits, and in 470.256 spills into the major one.
  auto stated = parse_version(info);
  if (stated && (raw == 0 || (stated->numbers[1] > 0xff && (stated->numbers[1] & 0xff) == numbers[1] &&
                              numbers[0] - stated->numbers[0] <= 1))) {
    numbers = stated->numbers;
  } else if (raw == 0) {
    return std::nullopt;
  }
  if (stated && stated->numbers == numbers) {
    return stated;  // Tegra's driver pads no number with a zero.
  }
  Version version{numbers, false, concat(std::to_string(numbers[0]), ".", format_digits(numbers[1], 2))};
  if (numbers[2] != 0 || numbers[3] != 0) {
    version.text += concat(".", format_digits(numbers[2], 2));
  }
  if (numbers[3] != 0) {
    version.text += concat(".", std::to_string(numbers[3]));
  }
  return version;
}

// Old drivers report a hash, and name their release only in driverInfo, as in "v1.r32p1-01eac0".
std::optional<Version> mali_version(std::uint32_t raw, std::string_view info) {
  const Numbers numbers = standard_numbers(raw);
  if (raw != 0 && numbers[0] <= 100 && numbers[2] == 0) {
    return dotted(numbers, 3);
  }
  const auto release = version_after("v1.r", info);
  const auto patch = release ? version_after(concat("r", release->text, "p"), info) : std::nullopt;
  return patch ? std::optional(dotted({release->numbers[0], patch->numbers[0]}, 3)) : std::nullopt;
}

}  // namespace

std::strong_ordering Version::operator<=>(const Version& other) const {
  return numbers != other.numbers ? numbers <=> other.numbers : other.devel <=> devel;
}

std::optional<std::string> driver_name(const Device& device) {
  const Driver* driver = find_driver(device);
  return driver != nullptr ? std::optional<std::string>(driver->name) : std::nullopt;
}

std::span<const std::string_view> driver_names() {
  static constexpr auto kNames = [] {
    std::array<std::string_view, kDrivers.size()> names;
    std::ranges::transform(kDrivers, names.begin(), &Driver::name);
    return names;
  }();
  return kNames;
}

std::optional<std::uint32_t> driver_id_named(std::string_view name) {
  const auto* found = std::ranges::find(kDrivers, name, &Driver::name);
  return found != kDrivers.end() ? std::optional(static_cast<std::uint32_t>(found - kDrivers.begin() + 1))
                                 : std::nullopt;
}

std::optional<std::uint32_t> vendor_of(const Device& device) {
  if (device.vendor_id) {
    return device.vendor_id;
  }
  const Driver* driver = find_driver(device);
  return driver != nullptr && driver->vendor != 0 ? driver->vendor : vendor_named(device.name);
}

std::optional<Version> driver_version(const Device& device) {
  const std::uint32_t raw = device.driver_version.value_or(0);
  const std::string info = device.driver_info.value_or("");
  const auto if_known = [&](bool known, const Numbers& numbers, std::size_t shown) {
    return known && raw != 0 ? std::optional(dotted(numbers, shown)) : std::nullopt;
  };
  switch (scheme_of(device)) {
    case Scheme::kMesa:
      return mesa_version(raw, info);
    case Scheme::kNvidia:
      return nvidia_version(raw, info);
    case Scheme::kMali:
      return mali_version(raw, info);
    case Scheme::kIntelWindows:
      if (const auto stated = parse_version(info); raw == 0 && stated && stated->numbers[1] != 0) {
        return stated;
      }
      return if_known(true, {raw >> 14, raw & 0x3fff}, 2);
    case Scheme::kQualcomm:
      return if_known(raw >> 22 >= kQualcommMajor, standard_numbers(raw), 3);
    case Scheme::kDecimal:
      return raw == 0 ? parse_version(info) : dotted({raw / 10000, raw / 100 % 100, raw % 100}, 3);
    case Scheme::kChangeNumber:
      return if_known(true, {raw}, 1);
    case Scheme::kStandard:
      break;
  }
  return if_known(true, standard_numbers(raw), 3);
}

std::optional<Version> parse_version(std::string_view text) {
  Version version;
  std::string_view rest = text;
  for (std::uint32_t& number : version.numbers) {
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
    if (error != std::errc()) {
      return std::nullopt;
    }
    rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
    if (&number == &version.numbers.back() || rest.size() < 2 || rest[0] != '.' || rest[1] < '0' || rest[1] > '9') {
      break;
    }
    rest.remove_prefix(1);
  }
  version.devel = rest.starts_with("-devel");
  version.text = concat(text.substr(0, text.size() - rest.size()), version.devel ? "-devel" : "");
  return version;
}

std::optional<std::uint32_t> pack_driver_version(const Device& device, std::string_view text) {
  const auto version = parse_version(text);
  if (!version) {
    return std::nullopt;
  }
  Numbers numbers = version->numbers;
  const auto count = std::ranges::count(version->text, '.') + 1;
  const Scheme scheme = scheme_of(device);
  if (count == 1) {
    return numbers[0];
  }
  // Tools that go by the vendor print NVK's version in NVIDIA's four fields too.
  if (scheme == Scheme::kNvidia || (count == 4 && scheme == Scheme::kMesa)) {
    numbers[1] &= 0xff;
    numbers[3] &= 0x3f;  // vulkaninfo's last number repeats four bits of the one before it.
    return pack(numbers, {10, 8, 8, 6});
  }
  // Three numbers for Intel, or a major of 0 for MoltenVK, come from a tool that misread them as the standard scheme.
  if (scheme == Scheme::kIntelWindows && count != 3) {
    return pack(count == 4 ? Numbers{numbers[2], numbers[3]} : numbers, {18, 14});
  }
  if (scheme == Scheme::kDecimal && numbers[0] != 0) {
    const bool fits = numbers[0] < 10000 && numbers[1] < 100 && numbers[2] < 100;
    return fits ? std::optional(numbers[0] * 10000 + numbers[1] * 100 + numbers[2]) : std::nullopt;
  }
  // vulkaninfo keeps only 7 bits of the major number.
  if (scheme == Scheme::kQualcomm && numbers[0] == 0) {
    numbers[0] = kQualcommMajor;
  }
  return pack(scheme == Scheme::kMesa && version->devel ? one_step_lower(numbers) : numbers, {10, 10, 12});
}

std::string describe(const Device& device) {
  const auto version = driver_version(device);
  return concat(device.name, " (", driver_name(device).value_or("unknown driver"), " ",
                version ? version->text : "of unknown version", device.stub ? ", executes nothing)" : ")");
}

}  // namespace vkvet
