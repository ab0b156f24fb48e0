#include "workflows/explain/reading/identity.hpp"

#include <algorithm>
#include <map>

#include "base/core/error.hpp"
#include "base/text/lines.hpp"
#include "base/text/pattern.hpp"
#include "base/text/text.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/vendor.hpp"
#include "workflows/explain/reading/gpu_names.hpp"
#include "workflows/explain/reading/prose.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostMatches = 100;

// The version is the pattern's groups with dots between.
struct VersionSpelling {
  std::string_view drivers;  // Separated by |.
  Pattern pattern;
};

std::vector<VersionSpelling> make_version_spellings() {
  return {
      {"radv|anv|nvk|lavapipe|turnip|panvk|v3dv|venus|dozen|honeykrisp|kosmickrisp",
       Pattern(R"((?i)\b(?:mesa|radv|anv|vulkan-(?:radeon|intel))(?:[a-z*`:|()/ -]{0,30}?(?:1:)?v?))"
               R"((?<![\d.])((?:1[89]|[23]\d)\.\d(?:\.\d{1,2})?(?:-devel)?)(?![\d.]\d|\d))")},
      {"intel-windows", Pattern(R"((?:\b\d\d\.\d{1,2}\.|(?<![\d.]))(10[01])\.(\d{4})(?![\d.]\d|\d| ?(?:ms|MiB)))")},
      {"nvidia",
       Pattern(
           R"((?i)(?:driver|nvidia(?:-smi)?)[a-z*`:|="()\n -]{0,24}?v?([3-7]\d\d\.\d{2,3}(?:\.\d\d)?)(?!\d| ?MiB))")},
      // Windows writes NVIDIA's 581.29 as 32.0.15.8129.
      {"nvidia", Pattern(R"((?<![\d.])\d\d\.\d{1,2}\.1(\d\.\d\d)(\d\d)\b)")},
      {"amd|amdvlk", Pattern(R"((?<![\d.])(2\.0\.[1-4]\d\d)(?![\d.]\d|\d))")},
      {"qualcomm", Pattern(R"((?<![\d.])(512\.\d{3}(?:\.\d{1,3})?)\b)")},
      {"mali", Pattern(R"(\br(\d\d)p(\d)\b)")},
      {"moltenvk", Pattern(R"((?i)molten-?vk[a-z*`:|( ]{0,12}?v?(1\.\d\.\d{1,2})\b)")},
  };
}

std::string version_spelled(const PatternMatch& match) {
  std::vector<std::string> numbers(match.groups.begin() + 1, match.groups.end());
  if (numbers.size() > 1) {
    std::erase(numbers.front(), '.');
  }
  return join(numbers, ".");
}

// AMD's package has a version of its own, from which that of the Vulkan driver does not follow.
std::optional<std::string> amd_package_named_in(std::string_view text) {
  static const Pattern kPackage(R"((?i)(?:adrenalin|driver)[a-z*`:|() ]{0,24}?\b(2\d\.\d{1,2}\.\d)\b(?!\.\d)|)"
                                R"(\b(3\d\.0\.\d{5}\.\d{1,5})\b)");
  const std::optional<PatternMatch> match = kPackage.find(text);
  return match ? std::optional(concat((*match)[1], (*match)[2])) : std::nullopt;
}

// What the text says of the machine. Each part is looked for once, however many devices there are.
class MachineFacts {
 public:
  explicit MachineFacts(std::string_view text)
      : os(os_named_in(text)),
        kernel(kernel_named_in(text)),
        amd_package(amd_package_named_in(text)),
        names_mesa(Pattern(R"((?i)\b(?:mesa|radv|vulkan-radeon)\b)").occurs_in(text)),
        names_amdvlk(Pattern("(?i)amdvlk|AMD open-source driver").occurs_in(text)),
        names_bsd(Pattern("(?i)(?:free|open|net)bsd").occurs_in(text)),
        names_dozen(Pattern(R"(via Dozen|\bdzn\b|Microsoft Direct3D12 \()").occurs_in(text)),
        names_turnip(Pattern("(?i)turnip").occurs_in(text)),
        text_(text) {}

  const std::vector<std::string>& versions_of(const std::string& driver) {
    const auto [entry, is_new] = versions_.try_emplace(driver);
    if (is_new) {
      entry->second = versions_named_in(text_, driver);
    }
    return entry->second;
  }

  std::optional<std::string> os;
  std::optional<std::string> kernel;
  std::optional<std::string> amd_package;
  bool names_mesa = false;
  bool names_amdvlk = false;
  bool names_bsd = false;  // Which has Linux's drivers, and is none of the systems that rules name.
  bool names_dozen = false;
  bool names_turnip = false;

 private:
  std::string_view text_;
  std::map<std::string, std::vector<std::string>> versions_;
};

// For a device whose name, vendor and OS leave several drivers.
std::string_view likely_driver(const Report& report, MachineFacts& said, const GivenIdentity& given) {
  static const Pattern kEndsInChip(R"( \((?!TM\)|R\))[A-Z]{2}[A-Z\d. -]{1,12}\)$)");
  // RADV and ANV put the chip in the name, so a log's name without it is from the vendor's own driver.
  const bool is_drivers_name = report.format != kDescribedFormat;
  const std::uint32_t vendor = vendor_of(report.device).value_or(0);
  if (vendor == kIntelVendor && is_drivers_name && kEndsInChip.occurs_in(report.device.name)) {
    return "anv";
  }
  const bool is_given_mesa = !versions_named_in("Mesa " + given.driver_version, "anv").empty();
  if (vendor == kIntelVendor && (is_given_mesa || (!is_drivers_name && said.names_mesa))) {
    return "anv";
  }
  if (vendor == kIntelVendor) {
    return is_drivers_name || !said.versions_of("intel-windows").empty() ? "intel-windows" : "";
  }
  // RADV is what every distribution installs.
  if (vendor == kAmdVendor && !is_drivers_name && said.names_amdvlk) {
    return said.names_mesa ? "" : "amdvlk";
  }
  if (vendor == kAmdVendor && !is_drivers_name && (said.names_mesa || report.device.os == "linux")) {
    return "radv";
  }
  return "";
}

std::optional<std::string> os_of_driver(std::string_view driver) {
  if (matches_any_glob("radv|anv|amdvlk|nvk|honeykrisp|v3dv", driver)) {
    return "linux";
  }
  return driver == "intel-windows" ? std::optional<std::string>("windows") : std::nullopt;
}

void complete_driver_and_os(Report& report, MachineFacts& said, const GivenIdentity& given) {
  Device& device = report.device;
  const bool has_own_os = device.os.has_value();
  const std::optional<std::uint32_t> given_driver = driver_id_named(given.driver);
  const std::optional<std::uint32_t> its_vendor = vendor_of({.driver_id = given_driver});
  if (!device.driver_id && (!its_vendor || !vendor_of(device) || its_vendor == vendor_of(device))) {
    device.driver_id = given_driver;
  }
  if (!device.driver_id && report.format == kDescribedFormat && vendor_of(device) == kQualcommVendor &&
      said.names_turnip) {
    device.driver_id = driver_id_named("turnip");
  }
  if (!device.driver_id && report.format == kDescribedFormat && said.names_dozen) {
    device.driver_id = driver_id_named("dozen");
  }
  if (!device.os && !given.os.empty()) {
    device.os = given.os;
  }
  if (!device.os) {
    const std::optional<std::string> implied = os_of_driver(driver_name(device).value_or(""));
    device.os = implied ? implied : said.os;
  }
  if (!device.driver_id) {
    const std::optional<std::string> implied = driver_name(device);
    device.driver_id = driver_id_named(implied ? *implied : likely_driver(report, said, given));
  }
  if (!device.os) {
    device.os = os_of_driver(driver_name(device).value_or(""));
  }
  if (said.names_bsd && given.os.empty() && !has_own_os) {
    device.os.reset();
  }
  if (!device.kernel && device.os == "linux") {
    device.kernel = said.kernel;
  }
}

std::optional<std::string> type_by_name(const Device& device) {
  if (is_software(device)) {
    return "cpu";
  }
  const std::vector<Device> known = gpus_named_in(device.name);
  return known.empty() ? std::nullopt : known.front().type;
}

// Returns whether the driver can have this version.
bool set_version(Device& device, const std::string& version) {
  device.driver_version = pack_driver_version(device, version);
  // A minor number of NVIDIA's may be too large for the packed form.
  if (device.driver_version && !device.driver_info && driver_name(device) == "nvidia") {
    device.driver_info = version;
  }
  return device.driver_version.has_value();
}

// With GPUs of two vendors, a version is meant for the driver that numbers its versions like that.
bool is_version_of(const Device& device, const std::string& version) {
  const std::string driver = driver_name(device).value_or("");
  return !versions_named_in(concat(driver == "moltenvk" ? "MoltenVK " : "Mesa driver ", version), driver).empty();
}

}  // namespace

bool is_software(const Device& device) {
  return vendor_named(device.name) == kMesaVendor || vendor_named(device.name) == kGoogleVendor;
}

std::vector<std::string> versions_named_in(std::string_view text, std::string_view driver) {
  static const std::vector<VersionSpelling> kSpellings = make_version_spellings();
  std::vector<std::string> versions;
  for (const VersionSpelling& spelling : kSpellings) {
    if (!matches_any_glob(spelling.drivers, driver)) {
      continue;
    }
    for (const PatternMatch& match : spelling.pattern.find_all(text, kMostMatches)) {
      const std::string version = version_spelled(match);
      // "25.2" is the "25.2.8" that the text names elsewhere.
      std::erase_if(versions, [&](const std::string& known) { return version.starts_with(known + "."); });
      const auto is_known = [&](const std::string& known) { return concat(known, ".").starts_with(version + "."); };
      if (std::ranges::none_of(versions, is_known)) {
        versions.push_back(version);
      }
    }
  }
  return versions;
}

void complete_identities(std::span<LoggedDevice> devices, std::string_view text, const GivenIdentity& given) {
  MachineFacts said(text);
  for (LoggedDevice& logged : devices) {
    complete_driver_and_os(logged.report, said, given);
    Device& device = logged.report.device;
    device.type = device.type ? device.type : type_by_name(device);
  }
  const auto takes_given = [&](const LoggedDevice& logged) {
    return is_version_of(logged.report.device, given.driver_version);
  };
  const bool given_fits_some = std::ranges::any_of(devices, takes_given);
  for (LoggedDevice& logged : devices) {
    Device& device = logged.report.device;
    const std::string driver = driver_name(device).value_or("");
    if (driver_version(device)) {
      continue;
    }
    if (!given.driver_version.empty() && (!given_fits_some || takes_given(logged))) {
      if (driver == "amd" && amd_package_named_in("driver " + given.driver_version)) {
        device.driver_info = given.driver_version;
      } else if (!set_version(device, given.driver_version)) {
        throw InputError(
            formatted("'{:.40}' cannot be a version of the driver of {}", given.driver_version, device.name));
      }
    } else if (said.versions_of(driver).size() == 1) {
      set_version(device, said.versions_of(driver).front());
    } else if (driver == "amd" && !device.driver_info) {
      device.driver_info = said.amd_package;
    }
  }
}

}  // namespace vkvet
