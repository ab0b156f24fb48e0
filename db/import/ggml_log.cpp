#include <algorithm>
#include <map>

#include "base/text/text.hpp"
#include "db/import/formats.hpp"
#include "db/import/ggml_tests.hpp"
#include "db/import/lines.hpp"
#include "db/import/vulkan_names.hpp"

namespace vkvet {
namespace {

// What drivers put in driverName, which is all that a banner says of them.
constexpr std::pair<std::string_view, std::string_view> kDrivers[] = {
    {"AMD proprietary driver", "AMD_PROPRIETARY"},
    {"AMD open-source driver", "AMD_OPEN_SOURCE"},
    {"radv", "MESA_RADV"},
    {"NVIDIA", "NVIDIA_PROPRIETARY"},
    {"Intel Corporation", "INTEL_PROPRIETARY_WINDOWS"},
    {"Intel open-source Mesa driver", "INTEL_OPEN_SOURCE_MESA"},
    {"Qualcomm Technologies Inc. Adreno Vulkan Driver", "QUALCOMM_PROPRIETARY"},
    {"SwiftShader driver", "GOOGLE_SWIFTSHADER"},
    {"llvmpipe", "MESA_LLVMPIPE"},
    {"MoltenVK", "MOLTENVK"},
    {"turnip Mesa driver", "MESA_TURNIP"},
    {"V3DV Mesa", "MESA_V3DV"},
    {"panvk", "MESA_PANVK"},
    {"Samsung Proprietary driver", "SAMSUNG_PROPRIETARY"},
    {"venus", "MESA_VENUS"},
    {"Dozen", "MESA_DOZEN"},
    {"NVK", "MESA_NVK"},
    {"Honeykrisp", "MESA_HONEYKRISP"},
    {"KosmicKrisp", "MESA_KOSMICKRISP"}};

std::optional<std::uint32_t> driver_id(std::string_view enumerant) {
  return enumerant_value(formatted("DRIVER_ID_{}", enumerant));
}

// "NAME (DRIVER NAME)". The oldest banners have the name alone, which may itself end in brackets.
Device device_of(std::string_view description) {
  for (const auto& [driver, enumerant] : kDrivers) {
    if (const std::string suffix = formatted(" ({})", driver); description.ends_with(suffix)) {
      description.remove_suffix(suffix.size());
      return {.name = std::string(description), .driver_id = driver_id(enumerant)};
    }
  }
  // Arm's driver takes the name of the GPU.
  const std::string_view first = description.substr(0, description.find(" ("));
  if (first.starts_with("Mali-") && description == formatted("{} ({})", first, first)) {
    return {.name = std::string(first), .driver_id = driver_id("ARM_PROPRIETARY")};
  }
  return {.name = std::string(description),
          .driver_id = contains(description, "RADV ") ? driver_id("MESA_RADV") : std::nullopt};
}

// A banner tells what ggml will use. A zero may be its own choice or a user's variable, so it says nothing of the
// driver; nor does the warp size, which ggml picks for some GPUs.
void add_field(Report& report, std::string_view name, std::string_view value) {
  static const std::map<std::string_view, std::string> kSwitches{
      {"fp16", "shaderFloat16"}, {"bf16", "shaderBFloat16Type"}, {"int dot", "shaderIntegerDotProduct"}};
  Capabilities& capabilities = report.capabilities;
  if (kSwitches.contains(name) && (value == "1" || value == "dot2")) {
    capabilities.features[kSwitches.at(name)] = true;
  } else if (name == "matrix cores" && value.starts_with("KHR_coopmat")) {
    capabilities.features["cooperativeMatrix"] = true;
  } else if (name == "matrix cores" && value.starts_with("NV_coopmat2")) {
    capabilities.features["cooperativeMatrixWorkgroupScope"] = true;
    capabilities.features["cooperativeMatrix"] = true;  // The NV extension depends on the KHR one.
  } else if (name == "shared memory" && whole_number(value)) {
    capabilities.limits["maxComputeSharedMemorySize"] = *whole_number(value);
  } else if (name == "uma" && value == "1") {
    report.device.type = "integrated";
  }
}

// The backend's name and the device's description, from "ggml_vulkan: 0 = DEVICE" or "Vulkan0: DEVICE" after whatever
// prefix a program's logger adds.
std::optional<std::pair<std::string, std::string_view>> split_banner_head(std::string_view head) {
  for (const auto& [start, separator] :
       {std::pair<std::string_view, std::string_view>{"ggml_vulkan: ", " = "}, {"Vulkan", ": "}}) {
    const std::size_t found = head.find(start);
    const std::string_view rest = found != std::string_view::npos ? head.substr(found + start.size()) : "";
    const std::size_t end = rest.find(separator);
    if (end != std::string_view::npos && whole_number(rest.substr(0, end))) {
      return std::pair(formatted("Vulkan{}", rest.substr(0, end)), trimmed(rest.substr(end + separator.size())));
    }
  }
  return std::nullopt;
}

class Log {
 public:
  // Cases belong to the last banner before them that has their backend's number.
  void read(std::string_view text) {
    std::string_view unread = text;
    for (std::string_view rest = text; !rest.empty() && reports.size() <= kMaxReportDevices;) {
      const std::size_t since_banner = unread.size() - rest.size();
      const std::string_view line = take_line(rest);
      const std::size_t bar = line.find(" | uma: ");
      // In a line of JSON, a banner is only the content of a string.
      if (bar == std::string_view::npos || line.starts_with('{') || line.starts_with('"')) {
        continue;
      }
      if (const auto head = split_banner_head(line.substr(0, bar)); head && !head->second.empty()) {
        add_tests(unread.substr(0, since_banner));
        unread = rest;
        add_banner(head->first, head->second, line.substr(bar));
      }
    }
    add_tests(unread);
  }

  std::vector<Report> reports;

 private:
  void add_banner(const std::string& backend, std::string_view description, std::string_view fields) {
    Report report{"ggml", device_of(description)};
    for (const std::string_view field : split(fields, '|')) {
      const std::size_t colon = field.find(':');
      add_field(report, trimmed(field.substr(0, colon)), trimmed(field.substr(colon + 1)));
    }
    // A log of several programs repeats its banners.
    const auto same = std::ranges::find_if(reports, [&](const Report& earlier) {
      return earlier.device == report.device && earlier.capabilities == report.capabilities;
    });
    backends_[backend] = static_cast<std::size_t>(same - reports.begin());
    if (same == reports.end()) {
      reports.push_back(std::move(report));
    }
  }

  void add_tests(std::string_view text) {
    for (GgmlTest& test : read_ggml_tests(text)) {
      check_test_count(++test_count_);
      if ((!test.backend.empty() && !test.backend.starts_with("Vulkan")) || reports.size() > kMaxReportDevices) {
        continue;
      }
      // An excerpt without the backend's heading can be placed only if there is one device.
      const std::string backend =
          test.backend.empty() && backends_.size() == 1 ? backends_.begin()->first : test.backend;
      if (backends_.try_emplace(backend, reports.size()).second) {
        reports.push_back({"ggml"});
      }
      reports[backends_[backend]].tests.push_back(std::move(test));
    }
  }

  std::map<std::string, std::size_t> backends_;  // The index in `reports`.
  std::size_t test_count_ = 0;
};

// The first line that tells of a fault. An uncaught exception is named after "terminate called", which says less.
std::string_view first_fault(std::string_view text) {
  std::string_view crash;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    const std::optional<Outcome> fault = announced_fault(line);
    if (fault && fault != Outcome::kCrash) {
      return line;
    }
    crash = fault && crash.empty() ? line : crash;
  }
  return crash;
}

}  // namespace

std::vector<Report> read_ggml_log(std::string_view text) {
  Log log;
  log.read(text);
  // The log does not say which of several devices a fault was on.
  if (log.reports.size() == 1 && log.reports.front().tests.empty()) {
    log.reports.front().fault = first_fault(text).substr(0, 300);
  }
  return std::move(log.reports);
}

}  // namespace vkvet
