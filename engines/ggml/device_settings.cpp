#include "engines/ggml/device_settings.hpp"

#include <algorithm>

#include "base/text/text.hpp"
#include "quirks/layer/warnings.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {
namespace {

constexpr std::string_view kEngine = "ggml";
constexpr std::string_view kUseTheLayer = "ggml has no setting for that; `vkvet exec` applies it";

// ggml puts a large tensor in one buffer, one allocation and one binding, so a cap on any of them bounds it.
constexpr std::array<std::string_view, 3> kTensorLimits{"maxBufferSize", "maxMemoryAllocationSize",
                                                        "maxStorageBufferRange"};

const FeatureFlag* flag_of(std::string_view feature) {
  const auto* found = std::ranges::find(kGgmlFeatureFlags, feature, &FeatureFlag::feature);
  return found != kGgmlFeatureFlags.end() ? found : nullptr;
}

class Builder {
 public:
  explicit Builder(const EngineDevice& device) : device_(device), policy_(*device.policy) {}

  EngineEnv build() && {
    std::vector<std::string> requested;
    for (const FoundSettings& found : device_.found) {
      requested.insert(requested.end(), found.settings.hide.begin(), found.settings.hide.end());
    }
    const layer::Restrictions restrictions = layer::restrictions_for(policy_, requested, kEngine);
    for (const auto& [feature, hidden] : restrictions.hidden) {
      avoid(feature, reason_to_avoid(feature, hidden));
    }
    for (const auto& [name, limit] : policy_.limits) {
      add_limit(name, limit);
    }
    for (const FoundSettings& found : device_.found) {
      for (const auto& [name, value] : found.settings.env) {
        set(name, value, found.reason);
      }
    }
    add_warnings(restrictions);
    return std::move(env_);
  }

 private:
  std::string on_device(std::string_view text) const { return concat(describe(policy_.subject.device), ": ", text); }

  void note(std::string_view text) { env_.notes.push_back(on_device(text)); }

  // The first value that a variable is given stands.
  void set(std::string_view name, const std::optional<std::string>& value, std::string_view reason) {
    const EngineVariable wanted{.value = value.value_or(""), .unset = !value};
    EngineVariable& setting = env_.settings.try_emplace(std::string(name), wanted).first->second;
    if (setting.value == wanted.value && setting.unset == wanted.unset) {
      setting.reasons.push_back(on_device(reason));
    }
  }

  std::string reason_to_avoid(const std::string& feature, const layer::Hidden& hidden) const {
    if (hidden.cause == layer::HideCause::kDenied) {
      return formatted("{} is denied ({}): {}", feature, to_string(policy_.features.at(feature).source), hidden.reason);
    }
    const auto asking = std::ranges::find_if(
        device_.found, [&](const FoundSettings& found) { return found.settings.hide.contains(feature); });
    return formatted("{} is avoided: {}", feature, asking != device_.found.end() ? asking->reason : hidden.reason);
  }

  void avoid(const std::string& hidden, const std::string& reason) {
    const std::optional<FeaturePart> part = parse_feature_part(hidden);
    const std::string_view feature = part ? part->wider().name : std::string_view(hidden);
    if (const FeatureFlag* flag = flag_of(feature); flag == nullptr) {
      note(formatted("{} [{}]", reason, kUseTheLayer));
    } else if (!layer::has_verdict(policy_, feature, Verdict::kUnsupported)) {
      set(flag->variable, "1", reason);
    }
  }

  static bool is_cap(const Limit& limit) { return limit.source == Source::kRule || limit.source == Source::kOverride; }

  void add_limit(const std::string& name, const Limit& limit) {
    if (!is_cap(limit)) {
      return;
    }
    const std::string reason = formatted("{} is capped at {}: {}", name, limit.value, limit.reason);
    if (name.starts_with("submission_")) {
      note(reason + " [ggml counts nodes instead: if it loses the device, lower its nodes per submission]");
    } else if (limit.value >= limit.advertised.value_or(0)) {
      return;
    } else if (std::ranges::count(kTensorLimits, name) > 0) {
      bound_tensors(limit.value, reason);
    } else {
      note(formatted("{} [{}]", reason, kUseTheLayer));
    }
  }

  void bound_tensors(std::uint64_t cap, std::string_view reason) {
    tensor_bytes_ = std::min(tensor_bytes_, cap);
    for (const auto& [limit, variable] : kGgmlSizeVariables) {
      // The variable replaces the device's limit, and so must not raise it.
      const std::uint64_t advertised = policy_.subject.capabilities.limit(limit).value_or(tensor_bytes_);
      EngineVariable& setting = env_.settings[std::string(variable)];
      setting.value = std::to_string(std::min(tensor_bytes_, advertised));
      setting.reasons.push_back(on_device(reason));
    }
  }

  void add_warnings(const layer::Restrictions& restrictions) {
    const layer::KnownEngine& engine = *layer::find_known_engine(kEngine);
    std::ranges::move(layer::engine_warnings(engine, policy_.subject.device, restrictions),
                      std::back_inserter(env_.notes));
    std::ranges::copy(device_.warnings, std::back_inserter(env_.notes));
    if (auto alert = layer::broken_device_warning(policy_)) {
      env_.alerts.push_back(std::move(*alert));
      return;
    }
    for (auto warning :
         {layer::unavoided_failure_warning(policy_, restrictions), layer::unprobed_device_warning(policy_)}) {
      if (warning) {
        env_.notes.push_back(std::move(*warning));
      }
    }
    for (const FeatureFlag& flag : kGgmlFeatureFlags) {
      if (layer::has_verdict(policy_, flag.feature, Verdict::kSlow) &&
          !env_.settings.contains(std::string(flag.variable))) {
        note(formatted("{} is left on: it is slow in vkvet's kernels, and `vkvet tune` times ggml's", flag.feature));
      }
    }
    for (const auto& [rule, state, reason] : policy_.rules) {
      if (state == RuleState::kApplies && !rule.reproduced && rule.breaks(kEngine) && !rule.settings.empty()) {
        note(
            formatted("{} If you meet that, set {} (rule {}).", rule.symptom, join(rule.settings, " and "), rule.name));
      }
    }
    if (env_.settings.empty()) {
      note(what_was_tested());
    }
  }

  std::string what_was_tested() const {
    std::vector<std::string_view> passed;
    std::vector<std::string_view> untested;
    for (const Feature& feature : kFeatures) {
      const auto found = policy_.features.find(feature.name);
      if (found == policy_.features.end()) {
        continue;
      }
      const auto& [verdict, source, reason] = found->second;
      if (verdict == Verdict::kSlow || (verdict == Verdict::kAllow && source == Source::kMeasured)) {
        passed.push_back(feature.name);
      } else if (verdict == Verdict::kAllow || verdict == Verdict::kUnknown) {
        untested.push_back(feature.name);
      }
    }
    std::string text;
    if (!passed.empty()) {
      text += formatted("vkvet's own kernels passed with {}. ", join(passed));
    }
    if (!untested.empty()) {
      text += formatted("Not shown to work: {}. ", join(untested));
    }
    return text + "A probe tests neither ggml's shaders nor their speed: `vkvet doctor -- PROGRAM` and " +
           "`vkvet tune -- PROGRAM` do.";
  }

  const EngineDevice& device_;
  const Policy& policy_;
  std::uint64_t tensor_bytes_ = UINT64_MAX;  // The lowest cap so far.
  EngineEnv env_;
};

}  // namespace

EngineEnv ggml_env_of_device(const EngineDevice& device) { return Builder(device).build(); }

}  // namespace vkvet
