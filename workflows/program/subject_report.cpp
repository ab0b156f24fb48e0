#include "workflows/program/subject_report.hpp"

#include <nlohmann/json.hpp>

#include "engines/engine.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {

std::string subject_text(const LayerReport& report) {
  const layer::KnownEngine* engine = recognise_engine(report.clients);
  const std::string program = engine != nullptr ? concat("A ", engine->name, " program") : "A program";
  std::string text;
  for (const UsedDevice& used : report.devices) {
    text += concat(program, " on ", printable(describe(used.device, used.setup)), "\n");
  }
  return text;
}

Json subject_json(const LayerReport& report) {
  const layer::KnownEngine* engine = recognise_engine(report.clients);
  Json devices = Json::array();
  for (const UsedDevice& used : report.devices) {
    devices.push_back(describe(used.device, used.setup));
  }
  return {{"devices", devices}, {"engine", engine != nullptr ? Json(engine->name) : Json()}};
}

}  // namespace vkvet
