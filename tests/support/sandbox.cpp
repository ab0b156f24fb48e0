#include "tests/support/sandbox.hpp"

#include <nlohmann/json.hpp>
#include <reproc++/run.hpp>

#include "base/os/files.hpp"

namespace vkvet {
namespace fs = std::filesystem;

Json Finished::json() const { return parse_json(out); }

Sandbox::Sandbox() {
  std::string name = fs::temp_directory_path() / "vkvet-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), name);
  }
  folder_ = name;
  environment = {{"VKVET_HOME", home()},
                 {"XDG_RUNTIME_DIR", folder_},
                 {"TMPDIR", folder_},
                 {"VK_DRIVER_FILES", lavapipe_manifest()}};
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string Sandbox::write(std::string_view name, std::string_view content) const {
  fs::create_directories(path(name).parent_path());
  write_file(path(name), content);
  return path(name);
}

std::vector<std::string> Sandbox::with_environment(const std::vector<std::string>& command) const {
  // Through env(1), since reproc appends variables and so cannot replace inherited ones.
  std::vector<std::string> line{"env"};
  for (const auto& [name, value] : environment) {
    line.push_back(std::string(name).append("=").append(value));
  }
  line.insert(line.end(), command.begin(), command.end());
  return line;
}

Finished Sandbox::run(const std::vector<std::string>& command, std::string_view input) const {
  const std::string input_file = input.empty() ? "/dev/null" : write(".stdin", input);
  reproc::options options;
  options.working_directory = folder_.c_str();
  options.redirect.in.path = input_file.c_str();
  options.redirect.err.type = reproc::redirect::pipe;
  options.stop.first = {reproc::stop::wait, reproc::infinite};
  Finished finished;
  const auto [exit_code, error] = reproc::run(with_environment(command), options, reproc::sink::string(finished.out),
                                              reproc::sink::string(finished.err));
  if (error) {
    throw std::system_error(error, command.front());
  }
  finished.exit_code = exit_code;
  return finished;
}

Finished Sandbox::vkvet(std::vector<std::string> arguments, std::string_view input) const {
  arguments.insert(arguments.begin(), install_folder() / "bin/vkvet");
  return run(arguments, input);
}

fs::path lavapipe_manifest() { return install_folder() / "share/vkvet/lavapipe.json"; }

}  // namespace vkvet
