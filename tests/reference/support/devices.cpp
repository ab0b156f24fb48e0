#include "tests/reference/support/devices.hpp"

#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "quirks/formats/run_json.hpp"

namespace vkvet::reference {

std::string recorded_device_file(std::string_view name) { return concat(VKVET_DEVICE_FIXTURES, "/", name, ".json"); }

Capabilities recorded_device(std::string_view name) {
  return parse_runs_document(read_file(recorded_device_file(name), 1 << 20)).at(0).capabilities;
}

int number_from_environment(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoi(text) : otherwise;
}

}  // namespace vkvet::reference
