#include "workflows/exec/settings_store.hpp"

#include <algorithm>
#include <cctype>

#include "base/core/error.hpp"
#include "base/json/json_fields.hpp"
#include "base/os/files.hpp"
#include "base/os/host/environment.hpp"
#include "base/text/decode.hpp"
#include "base/text/shell.hpp"
#include "base/text/text.hpp"
#include "engines/engine.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/setup.hpp"
#include "workflows/exec/program_identity.hpp"

namespace vkvet {
namespace fs = std::filesystem;

template <>
struct Fields<SavedSettings> {
  static void list(auto& saved, auto field) {
    field("command", saved.command);
    field("engine", saved.engine);
    field("device", saved.device, kRequired);
    field("setup", saved.setup);
    field("hide", saved.settings.hide);
    field("env", saved.settings.env);
    field("reason", saved.reason);
    field("speedup", saved.speedup);
    field("results_checked", saved.results_checked);
    field("program", saved.program, kRequired);
    field("launch_setup", saved.launch_setup);
    field("saved", saved.saved, kRequired);
    field("selection", saved.selection);
  }
};

namespace {

constexpr std::string_view kFormat = "vkvet-settings";
constexpr std::uint32_t kFormatVersion = 1;
constexpr std::size_t kMostFileBytes = 16 << 20;  // Above the longest command line, with its escapes.
constexpr std::size_t kIdDigits = 10;

// Those of Mesa, the loader, NVIDIA's driver and wgpu. Each Engine names its own.
constexpr auto kSelectionVariables = std::to_array<std::string_view>(
    {"DRI_PRIME", "MESA_VK_DEVICE_SELECT", "VK_LOADER_DEVICE_SELECT", "VK_LOADER_DEVICE_ID_FILTER",
     "VK_LOADER_VENDOR_ID_FILTER", "VK_LOADER_DRIVER_ID_FILTER", "__NV_PRIME_RENDER_OFFLOAD", "WGPU_ADAPTER_NAME",
     "WGPU_POWER_PREF"});

// What a file says of itself.
struct Heading {
  std::string format;
  std::uint32_t version = 0;
  std::string purpose;
};

}  // namespace

template <>
struct Fields<Heading> {
  static void list(auto& heading, auto field) {
    field("format", heading.format, kRequired);
    field("version", heading.version, kRequired);
    field("purpose", heading.purpose);
  }
};

namespace {

fs::path file_of(const fs::path& data_folder, const std::string& id) {
  return settings_folder(data_folder) / (id + ".json");
}

bool is_variable_name(std::string_view name) {
  const auto is_word_character = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
         std::ranges::all_of(name, is_word_character);
}

Purpose purpose_named(std::string_view name) {
  for (const Purpose purpose : {Purpose::kCure, Purpose::kTuning}) {
    if (to_string(purpose) == name) {
      return purpose;
    }
  }
  throw InputError("its purpose is neither cure nor tuning");
}

SavedSettings parse_settings(const Json& document) {
  const auto heading = read_json<Heading>(document);
  if (heading.format != kFormat) {
    throw InputError("it holds no saved settings");
  }
  if (heading.version > kFormatVersion) {
    throw InputError(formatted("it is in format {}, and this vkvet reads up to {}", heading.version, kFormatVersion));
  }
  auto saved = read_json<SavedSettings>(document);
  saved.purpose = purpose_named(heading.purpose);
  for (const auto& [name, value] : saved.settings.env) {
    if (!is_variable_name(name)) {
      throw InputError(formatted("\"{}\" is no name for a variable", printable(name)));
    }
  }
  for (const std::string& feature : saved.settings.hide) {
    check_can_hide(feature);
  }
  return saved;
}

SavedSettings read_settings(const fs::path& file) {
  const std::string id = file.stem().string();
  try {
    SavedSettings saved = parse_settings(parse_json(decode_text(read_file(file, kMostFileBytes))));
    saved.id = id;
    return saved;
  } catch (const InputError& error) {
    throw InputError(formatted("{}: {}. To go on without it: vkvet settings --drop {}", file.string(),
                               std::string_view(error.what()), shell_quoted(id)));
  }
}

}  // namespace

std::string_view to_string(Purpose purpose) { return purpose == Purpose::kCure ? "cure" : "tuning"; }

std::string id_for(const SavedSettings& saved) {
  const std::string lineage = lineage_key(saved.device, saved.setup);
  return settings_id(concat(to_string(saved.purpose), program_key(saved.command), lineage));
}

std::string save_settings(const fs::path& data_folder, SavedSettings saved) {
  saved.program = program_key(saved.command);
  saved.launch_setup = current_setup(saved.device);
  saved.saved = utc_now();
  saved.selection = gpu_selection();
  saved.id = id_for(saved);
  if (saved.settings.empty()) {
    drop_settings(data_folder, saved.id);
    return saved.id;
  }
  create_settings_folder(data_folder);
  Json document = json_fields::write(saved);
  document.update(json_fields::write(Heading{
      .format = std::string(kFormat), .version = kFormatVersion, .purpose = std::string(to_string(saved.purpose))}));
  write_file(file_of(data_folder, saved.id), dump_json(document, 1) + '\n');
  return saved.id;
}

std::vector<SavedSettings> load_settings(const fs::path& data_folder) {
  std::vector<SavedSettings> all;
  // Another user's settings are closed to this one, and are not meant for their programs.
  std::error_code absent_or_closed;
  for (const fs::directory_entry& entry : fs::directory_iterator(settings_folder(data_folder), absent_or_closed)) {
    if (entry.path().extension() == ".json" && entry.is_regular_file()) {
      all.push_back(read_settings(entry.path()));
    }
  }
  std::ranges::sort(all, {}, [](const SavedSettings& saved) { return std::tie(saved.saved, saved.id); });
  return all;
}

bool drop_settings(const fs::path& data_folder, const std::string& id) {
  const bool stays_in_folder = fs::path(id).filename() == id;
  return stays_in_folder && fs::remove(file_of(data_folder, id));
}

fs::path settings_folder(const fs::path& data_folder) { return data_folder / "settings"; }

void create_settings_folder(const fs::path& data_folder) {
  fs::create_directories(settings_folder(data_folder));
  fs::permissions(settings_folder(data_folder), fs::perms::owner_all);
}

std::string settings_id(std::string_view identity) { return content_hash(identity).substr(0, kIdDigits); }

std::string program_key(const std::vector<std::string>& command) { return content_hash(program_identity(command)); }

std::map<std::string, std::string> gpu_selection() {
  std::vector<std::string> names(kSelectionVariables.begin(), kSelectionVariables.end());
  for (const Engine* engine : all_engines()) {
    names.emplace_back(engine->device_variable());
  }
  std::map<std::string, std::string> selection;
  for (const std::string& name : names) {
    if (const auto value = environment_variable(name)) {
      selection[name] = *value;
    }
  }
  return selection;
}

}  // namespace vkvet
