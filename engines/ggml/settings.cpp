#include "engines/ggml/settings.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text/text.hpp"

namespace vkvet {
namespace {

// What to turn off when a feature is denied, as the feature and the switch's own. ggml's coopmat2 path does not look at
// its coopmat switch, and neither path looks at its f16 switch although both compute in f16.
constexpr std::tuple<std::string_view, std::string_view, std::string_view> kFeatureFlags[]{
    {"coopmat", "coopmat", "GGML_VK_DISABLE_COOPMAT"},
    {"coopmat", "coopmat2", "GGML_VK_DISABLE_COOPMAT2"},
    {"coopmat2", "coopmat2", "GGML_VK_DISABLE_COOPMAT2"},
    {"fp16", "fp16", "GGML_VK_DISABLE_F16"},
    {"fp16", "coopmat", "GGML_VK_DISABLE_COOPMAT"},
    {"fp16", "coopmat2", "GGML_VK_DISABLE_COOPMAT2"},
    {"bf16", "bf16", "GGML_VK_DISABLE_BFLOAT16"},
    {"int_dot", "int_dot", "GGML_VK_DISABLE_INTEGER_DOT_PRODUCT"}};

// The limit that is capped, the variable that keeps ggml within it, and the limit that this variable replaces. ggml
// puts a large tensor in one buffer, one allocation and one binding, and checks it against the buffer size.
constexpr std::tuple<std::string_view, std::string_view, std::string_view> kSizeVariables[]{
    {"maxBufferSize", "GGML_VK_FORCE_MAX_BUFFER_SIZE", "maxBufferSize"},
    {"maxBufferSize", "GGML_VK_FORCE_MAX_ALLOCATION_SIZE", "maxMemoryAllocationSize"},
    {"maxMemoryAllocationSize", "GGML_VK_FORCE_MAX_BUFFER_SIZE", "maxBufferSize"},
    {"maxMemoryAllocationSize", "GGML_VK_FORCE_MAX_ALLOCATION_SIZE", "maxMemoryAllocationSize"},
    {"maxStorageBufferRange", "GGML_VK_FORCE_MAX_BUFFER_SIZE", "maxBufferSize"},
    {"maxStorageBufferRange", "GGML_VK_FORCE_MAX_ALLOCATION_SIZE", "maxMemoryAllocationSize"}};

constexpr std::string_view kUseTheLayer = "ggml has no setting for that; `vkvet exec` applies it";

bool is_unsupported(const Policy& policy, std::string_view feature) {
  const auto found = policy.features.find(feature);
  return found != policy.features.end() && found->second.verdict == Verdict::kUnsupported;
}

class Builder {
 public:
  explicit Builder(std::span<const Policy> policies) {
    const auto is_software = [](const Policy& policy) { return policy.subject.device.type == "cpu"; };
    const bool only_software = std::ranges::all_of(policies, is_software);
    for (const Policy& policy : policies) {
      if (only_software || !is_software(policy)) {
        policies_.push_back(&policy);
      }
    }
  }

  GgmlEnv build() && {
    for (const Policy* policy : policies_) {
      device_ = describe(policy->subject.device);
      for (const auto& [feature, decision] : policy->features) {
        add_feature(*policy, feature, decision);
      }
      for (const auto& [name, limit] : policy->limits) {
        add_limit(name, limit);
      }
      for (const auto& [setting, reason] : policy->cures) {
        add_cure(setting, reason);
      }
      if (policy->probed == 0) {
        note("this driver build was never probed, so the lack of a setting does not mean that a path works");
      }
    }
    if (policies_.size() > 1 && !env_.settings.empty()) {
      env_.notes.emplace_back(
          "These settings hold for every GPU that ggml uses. --device gives one GPU's, and `vkvet exec` treats each "
          "apart.");
    }
    return std::move(env_);
  }

 private:
  void note(std::string_view text) { env_.notes.push_back(concat(device_, ": ", text)); }

  void set(std::string_view name, std::string_view value, std::string_view reason) {
    GgmlSetting& setting = env_.settings[std::string(name)];
    setting.value = value;
    setting.reasons.push_back(concat(device_, ": ", reason));
  }

  void add_feature(const Policy& policy, const std::string& feature, const Decision& decision) {
    const bool has_switch = std::ranges::any_of(kFeatureFlags, [&](auto flag) { return get<0>(flag) == feature; });
    if (decision.verdict == Verdict::kSlow && has_switch) {
      note(formatted("{} is left on: it is slow in vkvet's kernels, which says little of ggml's", feature));
    }
    if (decision.verdict != Verdict::kDeny) {
      return;
    }
    const std::string reason = formatted("{} is denied ({}): {}", feature, to_string(decision.source), decision.reason);
    if (!has_switch) {
      note(formatted("{} [{}]", reason, kUseTheLayer));
    }
    for (const auto& [denied, turned_off, variable] : kFeatureFlags) {
      if (denied == feature && !is_unsupported(policy, turned_off)) {
        set(variable, "1", reason);
      }
    }
  }

  void add_limit(const std::string& name, const Limit& limit) {
    if (limit.source != Source::kRule && limit.source != Source::kOverride) {
      return;
    }
    const std::string reason = formatted("{} is capped at {}: {}", name, limit.value, limit.reason);
    if (name.starts_with("submission_")) {
      note(reason + " [ggml counts nodes instead: if it loses the device, lower its nodes per submission]");
    } else if (limit.value < limit.advertised.value_or(0) && !add_size(name, limit.value, reason)) {
      note(formatted("{} [{}]", reason, kUseTheLayer));
    }
  }

  // Returns whether ggml has a variable for the limit.
  bool add_size(std::string_view name, std::uint64_t cap, std::string_view reason) {
    bool known = false;
    for (const auto& [capped, variable, replaced] : kSizeVariables) {
      if (capped != name) {
        continue;
      }
      known = true;
      // The variable replaces every device's limit, and so must not raise any.
      std::uint64_t& size = sizes_.try_emplace(variable, cap).first->second;
      size = std::min(size, cap);
      for (const Policy* policy : policies_) {
        size = std::min(size, policy->subject.capabilities.limit(replaced).value_or(size));
      }
      set(variable, std::to_string(size), reason);
    }
    return known;
  }

  // A cure may come from somebody else's run, so only a switch that we know is ever exported.
  void add_cure(std::string_view setting, std::string_view reason) {
    if (std::ranges::find(kGgmlSwitches, setting, &GgmlSwitch::setting) == kGgmlSwitches.end()) {
      note(formatted("a run names a switch that this vkvet does not know: {}", setting));
      return;
    }
    const std::vector<std::string_view> parts = split(setting, '=');
    set(parts.front(), parts.back(), reason);
  }

  std::vector<const Policy*> policies_;
  std::string device_;  // The one being added.
  std::map<std::string_view, std::uint64_t> sizes_;
  GgmlEnv env_;
};

// Only a line break can end a shell's comment.
std::string comment(std::string_view text) { return concat("# ", printable(text), "\n"); }

}  // namespace

GgmlEnv ggml_env(std::span<const Policy> policies) { return Builder(policies).build(); }

std::string ggml_env_script(const GgmlEnv& env) {
  std::string script = env.settings.empty() ? comment("Nothing that is known calls for a ggml setting.") : "";
  for (const auto& [name, setting] : env.settings) {
    for (const std::string& reason : setting.reasons) {
      script += comment(reason);
    }
    script += concat("export ", name, "=", setting.value, "\n");
  }
  for (const std::string& note : env.notes) {
    script += comment(note);
  }
  return script;
}

Json ggml_env_json(const GgmlEnv& env) {
  Json settings = Json::array();
  for (const auto& [name, setting] : env.settings) {
    settings.push_back({{"name", name}, {"value", setting.value}, {"reasons", setting.reasons}});
  }
  return {{"settings", settings}, {"notes", env.notes}};
}

}  // namespace vkvet
