#include "quirks/matching/rule.hpp"

#include <algorithm>

#include "base/core/strings.hpp"
#include "quirks/matching/architecture.hpp"
#include "quirks/model/result.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace {

// A conjunction of tests, each of which may be impossible to make.
class Conditions {
 public:
  void require(bool holds) { result_.applies = holds ? result_.applies : Applies::kNo; }

  void lack(std::string_view what) {
    result_.applies = std::min(result_.applies, Applies::kMaybe);
    result_.missing.push_back(what);
  }

  void lack_identity(std::string_view what) {
    lack(what);
    result_.doubts_gpu = true;
  }

  template <class T>
  void require_listed(const std::vector<T>& list, const std::optional<T>& value, std::string_view what) {
    if (list.empty()) {
      return;
    }
    if (value) {
      require(std::ranges::count(list, *value) > 0);
    } else {
      lack_identity(what);
    }
  }

  void require_within(const VersionRange& range, const std::optional<Version>& version, std::string_view what) {
    if (range == VersionRange{}) {
      return;
    }
    if (!version) {
      lack(what);
      return;
    }
    require(!range.from || version->numbers >= range.from->numbers);
    require(!range.first_good() || *version < *range.first_good());
    if (range.last_seen_in && version->numbers > range.last_seen_in->numbers) {
      lack("whether a version this new still has the fault");
      result_.is_past_last_seen = true;
    }
  }

  const Applicability& result() const { return result_; }

 private:
  Applicability result_{Applies::kYes};
};

bool fits_any(const std::vector<std::string>& globs, std::string_view text) {
  return std::ranges::any_of(globs, [&](const std::string& glob) { return matches_glob(glob, text); });
}

// A log's banner names no OS, but some drivers exist for only one.
std::optional<std::string> os_of(const Device& device) {
  return !device.os && driver_name(device) == "intel-windows" ? "windows" : device.os;
}

// SwiftShader has reported the same version for years.
std::optional<Version> comparable_version(const Device& device) {
  return driver_name(device) == "swiftshader" ? std::nullopt : driver_version(device);
}

std::optional<Version> api_version(const Device& device) {
  const std::uint32_t api = device.api_version.value_or(0);
  return api != 0 ? std::optional(Version{{api >> 22 & 0x7f, api >> 12 & 0x3ff, api & 0xfff}}) : std::nullopt;
}

// Without a driver's name, the vendor still rules out the other vendors' drivers.
bool could_use_any(const Device& device, const std::vector<std::string>& drivers) {
  return std::ranges::any_of(drivers, [&](const std::string& driver) {
    const auto vendor = vendor_of({.driver_id = driver_id_named(driver)});
    return !vendor || !vendor_of(device) || vendor == vendor_of(device);
  });
}

void require_architecture(Conditions& conditions, const std::vector<std::string>& wanted, const Subject& subject) {
  const auto possible = possible_architectures(subject.device, subject.capabilities);
  const auto listed = std::ranges::count_if(possible, [&](auto name) { return std::ranges::count(wanted, name) > 0; });
  conditions.require(listed > 0);
  if (listed < std::ssize(possible)) {
    conditions.lack_identity("the architecture");
  }
}

Applicability test(const Match& match, const Subject& subject) {
  const Device& device = subject.device;
  Conditions conditions;
  conditions.require_listed(match.vendors, vendor_of(device), "the vendor");
  conditions.require_listed(match.drivers, driver_name(device), "the driver");
  conditions.require(match.drivers.empty() || driver_name(device) || could_use_any(device, match.drivers));
  conditions.require_listed(match.device_ids, device.device_id, "the device id");
  conditions.require_listed(match.types, device.type, "the device type");
  conditions.require_listed(match.os, os_of(device), "the OS");
  // Most rules are for another vendor, and the rest of the tests cost more.
  if (conditions.result().applies == Applies::kNo) {
    return {};
  }
  if (!match.names.empty() && device.name.empty()) {
    conditions.lack_identity("the device name");
  } else if (!match.names.empty()) {
    conditions.require(fits_any(match.names, device.name));
  }
  if (!match.architectures.empty()) {
    require_architecture(conditions, match.architectures, subject);
  }
  conditions.require_within(match.versions, comparable_version(device), "the driver version");
  conditions.require_within(match.kernels, parse_version(device.kernel.value_or("")), "the kernel version");
  conditions.require_within(match.api, api_version(device), "the Vulkan version");
  for (const auto& [variable, glob] : match.setup) {
    const auto value = subject.setup.find(variable);
    conditions.require(value != subject.setup.end() && matches_glob(glob, value->second));
  }
  return conditions.result();
}

}  // namespace

std::string describe_fix(const VersionRange& versions) {
  if (versions.fixed_in) {
    return concat("Fixed in driver ", versions.fixed_in->text, ".");
  }
  if (versions.last_seen_in && versions.works_in) {
    return concat("Last seen in driver ", versions.last_seen_in->text, "; ", versions.works_in->text, " works.");
  }
  if (versions.last_seen_in) {
    return concat("Last seen in driver ", versions.last_seen_in->text, "; no fix is known.");
  }
  return "";
}

std::string describe_workaround(const Rule& rule) {
  if (rule.settings.empty()) {
    return rule.workaround;
  }
  return concat("Set ", join(rule.settings, " and "), rule.workaround.empty() ? "." : ". ", rule.workaround);
}

Applicability applicability(const Rule& rule, const Subject& subject) {
  Applicability result = test(rule.match, subject);
  for (const Match& exception : rule.exceptions) {
    const Applicability excepted = result.applies == Applies::kNo ? Applicability{} : test(exception, subject);
    if (excepted.applies == Applies::kYes) {
      return {};
    }
    if (excepted.applies == Applies::kMaybe) {
      result.applies = Applies::kMaybe;
      std::ranges::copy_if(excepted.missing, std::back_inserter(result.missing),
                           [known = result.missing](auto what) { return std::ranges::count(known, what) == 0; });
    }
  }
  return result.applies == Applies::kNo ? Applicability{} : result;
}

bool explains(const Rule& rule, std::string_view id) {
  const auto [case_id, variant] = ResultId::parse(id);
  const ResultId named = ResultId::parse(rule.case_id);
  const bool reproduces = (names_case(case_id, named.case_id) || names_case(named.case_id, case_id)) &&
                          (!variant || !named.variant || variant == named.variant);
  return (!id.empty() && reproduces) || fits_any(rule.affects, id) || fits_any(rule.affects, case_id);
}

bool names_variant(const Rule& rule, std::string_view family, std::string_view variant) {
  return std::ranges::any_of(rule.effect.deny_variants, [&](std::string_view glob) {
    const ResultId pattern = ResultId::parse(glob);
    return matches_glob(pattern.case_id, family) && matches_glob(pattern.variant.value_or("*"), variant);
  });
}

bool denies_variant(const Rule& rule, std::string_view family, std::string_view variant,
                    const std::vector<std::string>& features) {
  return std::ranges::find_first_of(features, rule.effect.deny) != features.end() ||
         names_variant(rule, family, variant);
}

}  // namespace vkvet
