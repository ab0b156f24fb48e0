#include "workflows/program/candidates.hpp"

#include <algorithm>

#include "base/os/host/environment.hpp"
#include "engines/engine.hpp"
#include "quirks/model/feature.hpp"
#include "workflows/program/driver_switches.hpp"

namespace vkvet {
namespace {

// Young and specialised features fail more often, and a program loses less without them.
constexpr std::array<std::string_view, kFeatures.size()> kFeaturesByLikelihood{
    "coopmat2",        "coopmat", "int_dot",        "bf16", "subgroup_arithmetic",   "subgroup_shuffle",
    "subgroup_ballot", "fp16",    "buffer_address", "int8", "subgroup_size_control", "storage16"};

enum class Goal { kCure, kSpeed };

// Gathers changes, each once, in the order in which they are asked for.
class CandidateList {
 public:
  CandidateList(const LayerReport& report, Goal goal, const Settings& base)
      : report_(report), engine_(engine_of(report.clients)), goal_(goal), base_(base) {}

  bool uses(std::string_view feature) const { return any_device_has(&UsedDevice::used, feature); }
  // A program that failed before it created a device may have asked about any feature.
  bool may_use(std::string_view feature) const {
    return uses(feature) || any_device_has(&UsedDevice::enabled, feature) || report_.devices.empty();
  }

  void add_hiding(std::string_view feature) {
    const layer::KnownEngine* known = recognise_engine(report_.clients);
    if (known == nullptr || (feature != known->needs && feature != known->always_uses)) {
      add(SettingChange::hiding(feature));
    }
  }

  // An engine's own switch is better than hiding: the engine may tell GPUs apart by the feature that is hidden.
  void add_feature(std::string_view feature) {
    const std::span<const Switch> switches = engine_switches();
    if (std::ranges::count(switches, feature, &Switch::feature) == 0) {
      // Without its f16 accumulator, a program keeps most of the speed of cooperative matrices.
      if (goal_ == Goal::kCure && feature == "coopmat" && uses(kF16AccumulatorPart)) {
        add_hiding(kF16AccumulatorPart);
      }
      add_hiding(feature);
    }
    for (const Switch& each : switches) {
      if (each.feature == feature && each.may_cure()) {
        add_switch(each);
      }
    }
  }

  void add_engine_switches() {
    for (const Switch& each : engine_switches()) {
      if (each.feature.empty() || may_use(each.feature)) {
        add_switch(each);
      }
    }
  }

  void add_users_engine_variables() {
    for (const EnvironmentVariable& variable : environment_variables()) {
      if (engine_ != nullptr && engine_->is_setting(variable.name) && !base_.env.contains(variable.name)) {
        SettingChange change = SettingChange::unsetting(variable.name);
        const std::span<const Switch> switches = engine_switches();
        const auto known = std::ranges::find(switches, variable.name, &Switch::variable);
        change.changes_precision = known != switches.end() && known->changes_precision;
        add(std::move(change));
      }
    }
  }

  void add_users_driver_variables() {
    for (const UsedDevice& used : report_.devices) {
      for (const auto& [name, value] : used.setup) {
        add(SettingChange::unsetting(name));
      }
    }
  }

  void add_driver_switches() {
    for (const UsedDevice& used : report_.devices) {
      for (const Switch& each : driver_switches(used.device)) {
        add_switch(each);
      }
    }
  }

  std::vector<SettingChange> take() && { return std::move(changes_); }

 private:
  std::span<const Switch> engine_switches() const {
    return engine_ != nullptr ? engine_->switches() : std::span<const Switch>();
  }

  bool any_device_has(std::set<std::string> UsedDevice::* features, std::string_view feature) const {
    return std::ranges::any_of(report_.devices,
                               [&](const UsedDevice& used) { return (used.*features).contains(std::string(feature)); });
  }

  void add_switch(const Switch& which) {
    const bool serves_goal = goal_ == Goal::kCure ? which.may_cure() : which.may_speed_up();
    const bool undoes_cure = base_.env.contains(std::string(which.opposite)) ||
                             (!which.is_flag_in_list && base_.env.contains(std::string(which.variable)));
    if (serves_goal && !undoes_cure) {
      add(SettingChange::setting(which));
    }
  }

  void add(SettingChange change) {
    const bool is_listed = std::ranges::count(changes_, change.describe(), &SettingChange::describe) > 0;
    if (!is_listed && !change.is_made_by(base_)) {
      changes_.push_back(std::move(change));
    }
  }

  const LayerReport& report_;
  const Engine* engine_;
  Goal goal_;
  const Settings& base_;
  std::vector<SettingChange> changes_;
};

// The features that a probe or a rule holds something against.
std::set<std::string_view> suspects_of(std::span<const Policy> policies) {
  std::set<std::string_view> suspects;
  const auto add = [&](std::string_view name) {
    if (const Feature* feature = find_feature_or_wider(name)) {
      suspects.insert(feature->name);
    }
  };
  for (const Policy& policy : policies) {
    for (const auto& [name, decision] : policy.features) {
      if (decision.verdict == Verdict::kDeny || decision.is_in_doubt()) {
        add(name);
      }
    }
    for (const RuleStatus& status : policy.rules) {
      if (status.state == RuleState::kApplies || status.state == RuleState::kMayApply) {
        std::ranges::for_each(status.rule.effect.deny, add);
      }
    }
  }
  return suspects;
}

}  // namespace

std::vector<SettingChange> cure_candidates(const LayerReport& report, std::span<const Policy> policies) {
  const Settings nothing;
  CandidateList list(report, Goal::kCure, nothing);
  const auto add_features = [&](const auto& is_wanted) {
    for (const std::string_view feature : kFeaturesByLikelihood) {
      if (is_wanted(feature)) {
        list.add_feature(feature);
      }
    }
  };
  const std::set<std::string_view> suspects = suspects_of(policies);
  add_features([&](std::string_view feature) { return suspects.contains(feature) && list.uses(feature); });
  list.add_users_engine_variables();
  add_features([&](std::string_view feature) { return list.uses(feature); });
  list.add_users_driver_variables();
  list.add_engine_switches();
  // For an engine too old to have a switch, and for a fault in a feature that is only enabled.
  for (const std::string_view feature : kFeaturesByLikelihood) {
    if (list.may_use(feature)) {
      list.add_hiding(feature);
    }
  }
  list.add_driver_switches();
  return std::move(list).take();
}

std::vector<SettingChange> speed_candidates(const LayerReport& report, const Settings& cures) {
  CandidateList list(report, Goal::kSpeed, cures);
  list.add_users_engine_variables();
  for (const std::string_view feature : kFeaturesByLikelihood) {
    // Where there are both kinds of matrices, only hiding is sure to take both away in one step.
    if (feature == "coopmat" && list.uses("coopmat2")) {
      list.add_hiding(feature);
    } else if (list.uses(feature)) {
      list.add_feature(feature);
    }
  }
  list.add_driver_switches();
  list.add_engine_switches();
  // A program is seldom faster without subgroup operations or addresses, and must compile all its shaders anew.
  std::vector<SettingChange> changes = std::move(list).take();
  std::ranges::stable_partition(changes, [](const SettingChange& change) {
    return change.kind != SettingChange::Kind::kHide || change.changes_precision;
  });
  return changes;
}

}  // namespace vkvet
