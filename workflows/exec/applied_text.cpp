#include "workflows/exec/applied_text.hpp"

#include "base/os/files.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "quirks/layer/known_engines.hpp"
#include "workflows/exec/engine_env.hpp"

namespace vkvet {
namespace {

// In the order of layer::HideCause.
constexpr std::array<std::string_view, 4> kCauseWords{"denied", "suspected", "as asked", "dependent"};

std::vector<std::string> describe_each(const layer::Restrictions& restrictions) {
  std::map<layer::HideCause, std::vector<std::string>> by_cause;
  for (const auto& [feature, hidden] : restrictions.hidden) {
    by_cause[hidden.cause].push_back(feature);
  }
  std::vector<std::string> changes;
  changes.reserve(by_cause.size() + restrictions.caps.size());
  for (const auto& [cause, features] : by_cause) {
    changes.push_back(formatted("hiding {} ({})", join(features), kCauseWords.at(static_cast<std::size_t>(cause))));
  }
  for (const auto& [limit, cap] : restrictions.caps) {
    changes.push_back(formatted("lowering {} to {}", limit, cap.value));
  }
  return changes;
}

// What a known engine's programs lose besides, such as "hiding coopmat from ggml programs".
std::vector<std::string> describe_engine_extras(const Policy& policy, const std::vector<std::string>& asked) {
  const layer::Restrictions for_all = layer::restrictions_for(policy, asked);
  std::vector<std::string> changes;
  for (const layer::KnownEngine& engine : layer::known_engines()) {
    std::vector<std::string> extras;
    for (const auto& [feature, hidden] : layer::restrictions_for(policy, asked, engine.name).hidden) {
      if (!for_all.hides(feature)) {
        extras.push_back(feature);
      }
    }
    if (!extras.empty()) {
      changes.push_back(formatted("hiding {} from {} programs", join(extras), engine.name));
    }
  }
  return changes;
}

Settings as_settings(const EngineEnv& env) {
  Settings settings;
  for (const auto& [name, setting] : env.settings) {
    settings.env[name] = setting.unset ? std::nullopt : std::optional(setting.value);
  }
  return settings;
}

}  // namespace

std::vector<std::string> describe_restrictions(const Policy& policy, const std::vector<std::string>& asked) {
  std::vector<std::string> changes = describe_each(layer::restrictions_for(policy, asked));
  std::ranges::move(describe_engine_extras(policy, asked), std::back_inserter(changes));
  return changes;
}

std::string describe_applied(const SavedSettings& saved, const Settings& applied, const Recipient& recipient) {
  const std::string scope = recipient.is_program_of(saved) ? "" : concat(" for ", saved.engine, " programs");
  return formatted("{}{}: {}", label_of(saved), scope, describe(applied));
}

std::string join_changes(const std::vector<std::string>& changes) {
  return changes.empty() ? "nothing is hidden or set" : join(changes, "; ");
}

std::string how_to_apply_text(const std::filesystem::path& policy_file, const LocalDevice& device) {
  const DevicePlan plan = plan_devices(policy_file, {&device, 1}, {}).front();
  std::vector<std::string> changes = describe_restrictions(plan.policy);
  for (const SavedSettings& saved : plan.applied) {
    changes.push_back(describe_applied(saved, saved.settings, {}));
  }
  Table rows{{"vkvet exec -- PROGRAM", join_changes(changes)}};
  for (const Engine* engine : all_engines()) {
    if (const Settings settings = as_settings(local_engine_env(*engine, policy_file, {&device, 1}));
        !settings.empty()) {
      rows.push_back({formatted("vkvet policy --format {}-env", engine->name()), describe(settings)});
    }
  }
  const auto saved_count = std::ranges::count_if(load_settings(data_folder()), [&](const SavedSettings& saved) {
    return model_key(saved.device) == model_key(device.device);
  });
  if (saved_count > 0) {
    rows.push_back({"vkvet settings", formatted("cures and tunings saved for this device: {}", saved_count)});
  }
  return "\n  To apply it\n" + terminal_table(rows, "    ");
}

}  // namespace vkvet
