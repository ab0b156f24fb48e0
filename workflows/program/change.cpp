#include "workflows/program/change.hpp"

#include <algorithm>

#include "base/os/host/environment.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {
namespace {

// Without one of these, a program computes in other number formats.
constexpr std::string_view kNumericFeatures[]{"coopmat", "coopmat2", "fp16", "bf16", "int8", "int_dot", "storage16"};

std::optional<std::string> value_under(const Settings& settings, const std::string& variable) {
  const auto changed = settings.env.find(variable);
  return changed != settings.env.end() ? changed->second : environment_variable(variable);
}

}  // namespace

SettingChange SettingChange::hiding(std::string_view feature) {
  const std::string_view whole = find_feature_or_wider(feature)->name;
  return {.kind = Kind::kHide,
          .name = std::string(feature),
          .feature = std::string(whole),
          .changes_precision = std::ranges::count(kNumericFeatures, whole) > 0};
}

SettingChange SettingChange::setting(const Switch& which) {
  return {.kind = which.is_flag_in_list ? Kind::kAddFlag : Kind::kSet,
          .name = std::string(which.variable),
          .value = std::string(which.value),
          .feature = std::string(which.feature),
          .changes_precision = which.changes_precision};
}

SettingChange SettingChange::unsetting(std::string name) { return {.kind = Kind::kUnset, .name = std::move(name)}; }

std::string SettingChange::describe() const {
  if (kind == Kind::kHide || kind == Kind::kUnset) {
    return concat(kind == Kind::kHide ? "hide " : "unset ", name);
  }
  return concat(name, "=", value);
}

bool SettingChange::is_made_by(const Settings& settings) const {
  if (kind == Kind::kHide) {
    return settings.hide.contains(name);
  }
  const std::optional<std::string> current = value_under(settings, name);
  if (kind == Kind::kAddFlag) {
    return current && std::ranges::count(split(*current, ','), value) > 0;
  }
  return kind == Kind::kUnset ? !current : current == value;
}

void SettingChange::add_to(Settings& settings) const {
  if (kind == Kind::kHide) {
    settings.hide.insert(name);
  } else if (kind == Kind::kUnset) {
    settings.env[name] = std::nullopt;
  } else {
    const std::string kept = kind == Kind::kAddFlag ? value_under(settings, name).value_or("") : "";
    settings.env[name] = kept.empty() ? value : concat(kept, ",", value);
  }
}

Settings settings_with(std::span<const SettingChange> changes, const Subset& subset, Settings base) {
  for (const std::size_t index : subset) {
    changes[index].add_to(base);
  }
  return base;
}

bool changes_precision(std::span<const SettingChange> changes, const Subset& subset) {
  return std::ranges::any_of(subset, [&](std::size_t index) { return changes[index].changes_precision; });
}

}  // namespace vkvet
