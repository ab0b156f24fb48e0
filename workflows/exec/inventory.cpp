#include "workflows/exec/inventory.hpp"

#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/shell.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/setup.hpp"
#include "quirks/snapshot/snapshot.hpp"
#include "workflows/exec/local_policy.hpp"
#include "workflows/exec/test_cures.hpp"

namespace vkvet {
namespace {

struct ValidityWords {
  std::string_view name;  // In JSON.
  std::string_view explanation;
};

ValidityWords words_for(std::optional<Validity> validity) {
  if (!validity) {
    return {"absent", "its device is not here"};
  }
  switch (*validity) {
    case Validity::kNeedsRetest:
      return {"needs_retest", "in force, but the driver has changed since: retest it with `vkvet doctor`"};
    case Validity::kLapsed:
      return {"lapsed", "lapsed, as the driver has changed since: run `vkvet tune` again"};
    case Validity::kCurrent:
      break;
  }
  return {"current", "in force"};
}

// The best validity on any device of its model: a machine may have several builds of one driver.
std::optional<Validity> validity_among(const SavedSettings& saved, std::span<const LocalDevice> devices) {
  std::optional<Validity> best;
  for (const LocalDevice& local : devices) {
    if (model_key(local.device) == model_key(saved.device) && best != Validity::kCurrent) {
      best = validity_on(saved, local.device);
    }
  }
  return best;
}

std::vector<SavedSettings> test_cures_on(std::span<const LocalDevice> devices) {
  const std::filesystem::path policy_file = refreshed_policy_file();
  std::vector<SavedSettings> cures;
  for (const LocalDevice& local : devices) {
    const Policy policy = policy_from(policy_file, {local.device, current_setup(local.device), local.capabilities});
    for (SavedSettings& cure : cures_from_engine_tests(data_folder(), policy)) {
      if (std::ranges::count(cures, cure.id, &SavedSettings::id) == 0) {
        cures.push_back(std::move(cure));
      }
    }
  }
  return cures;
}

std::string command_text(const SavedSettings& saved) {
  std::vector<std::string> words;
  std::ranges::transform(saved.command, std::back_inserter(words), shell_quoted);
  return words.empty() ? concat("vkvet doctor --", saved.engine) : join(words, " ");
}

std::string paragraph(const ListedSettings& listed) {
  const SavedSettings& saved = listed.saved;
  Table rows{{"Settings", describe(saved.settings)},
             {"Found by", command_text(saved)},
             {"For", is_for_whole_engine(saved) ? concat("all ", saved.engine, " programs") : "that program alone"},
             {"On", describe(saved.device, saved.setup)}};
  if (!saved.reason.empty()) {
    rows.push_back({"Why", saved.reason});
  }
  for (auto& row : rows) {
    row.back() = printable(row.back());
  }
  return concat(printable(label_of(saved)), ": ", words_for(listed.validity).explanation, "\n",
                terminal_table(rows, "  "));
}

}  // namespace

std::string_view describe(Validity validity) { return words_for(validity).explanation; }

std::vector<ListedSettings> list_settings(std::span<const LocalDevice> devices) {
  std::vector<SavedSettings> all = load_settings(data_folder());
  std::ranges::move(test_cures_on(devices), std::back_inserter(all));
  std::vector<ListedSettings> listed;
  listed.reserve(all.size());
  for (const SavedSettings& saved : all) {
    listed.push_back({.saved = saved, .validity = validity_among(saved, devices)});
  }
  return listed;
}

void drop_listed_settings(const std::string& id) {
  if (drop_settings(data_folder(), id)) {
    return;
  }
  if (std::ranges::count(test_cures_on(devices_if_any()), id, &SavedSettings::id) == 0) {
    throw InputError(formatted("no cure or tuning has the id \"{}\": `vkvet settings` lists them", printable(id)));
  }
  drop_test_cure(data_folder(), id);
}

std::string settings_text(std::span<const ListedSettings> listed) {
  std::vector<std::string> paragraphs;
  std::ranges::transform(listed, std::back_inserter(paragraphs), paragraph);
  return join(paragraphs, "\n");
}

Json settings_list_json(std::span<const ListedSettings> listed) {
  Json list = Json::array();
  for (const auto& [saved, validity] : listed) {
    Json item = settings_json(saved.settings);
    item.update({{"id", saved.id},
                 {"purpose", to_string(saved.purpose)},
                 {"validity", words_for(validity).name},
                 {"engine", saved.engine},
                 {"for_whole_engine", is_for_whole_engine(saved)},
                 {"command", saved.command},
                 {"device", saved.device},
                 {"setup", saved.setup},
                 {"reason", saved.reason},
                 {"speedup", saved.speedup ? Json(*saved.speedup) : Json()},
                 {"saved", saved.saved}});
    list.push_back(std::move(item));
  }
  return list;
}

std::vector<LocalDevice> devices_if_any() {
  try {
    return find_devices({}).devices;
  } catch (const std::runtime_error&) {
    return {};
  }
}

}  // namespace vkvet
