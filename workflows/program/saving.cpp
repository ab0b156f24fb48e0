#include "workflows/program/saving.hpp"

#include "base/os/files.hpp"
#include "engines/engine.hpp"

namespace vkvet {

std::vector<SavedSettings> settings_to_save(Purpose purpose, const ProgramRequest& request, const LayerReport& report) {
  const layer::KnownEngine* engine = recognise_engine(report.clients);
  std::vector<SavedSettings> all;
  all.reserve(report.devices.size());
  for (const UsedDevice& used : report.devices) {
    all.push_back({.purpose = purpose,
                   .command = request.command,
                   .engine = std::string(engine != nullptr ? engine->name : ""),
                   .device = used.device,
                   .setup = used.setup,
                   .results_checked = request.checks_results()});
  }
  return all;
}

std::optional<SavedSettings> saved_before(const SavedSettings& next) {
  const std::string id = id_for(next);
  for (SavedSettings& saved : load_settings(data_folder())) {
    if (saved.id == id) {
      return std::move(saved);
    }
  }
  return std::nullopt;
}

}  // namespace vkvet
