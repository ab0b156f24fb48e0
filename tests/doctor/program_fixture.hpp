#pragma once

// Programs for `doctor` and `tune` to run: shell scripts around real Vulkan clients, on the real lavapipe.

#include <gmock/gmock.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "base/core/strings.hpp"
#include "base/os/files.hpp"
#include "tests/support/simulated_driver.hpp"

namespace vkvet {

class ProgramFixture : public testing::Test {
 protected:
  using Words = std::vector<std::string>;

  ProgramFixture() {
    sandbox.environment["PATH"] = concat((install_folder() / "bin").string(), ":", std::getenv("PATH"));
  }

  // The command that runs a script. Each run adds a line to the file `runs`.
  Words script(std::string_view body) const {
    return {"sh", sandbox.write("program.sh", concat("echo >>runs\n", body))};
  }

  // The same for a script that opens the device as ggml does.
  Words ggml_script(std::string_view body) const { return script(concat("device_opener ggml-vulkan\n", body)); }

  Finished verb(Words words, const Words& command, std::string_view input = "") const {
    words.emplace_back("--");
    words.insert(words.end(), command.begin(), command.end());
    return sandbox.vkvet(words, input);
  }

  void break_driver(const Json& fault) {
    sandbox.environment["VK_DRIVER_FILES"] = simulated_driver(sandbox, {{"faults", Json::array({fault})}});
  }

  std::size_t runs() const {
    return std::filesystem::exists(sandbox.path("runs")) ? std::filesystem::file_size(sandbox.path("runs")) : 0;
  }

  // Scripts add the ids of the processes that they leave running to the file `left`.
  void expect_no_process_left() const {
    const std::vector<std::uint64_t> ids = read_fault_log(sandbox.path("left"));
    EXPECT_FALSE(ids.empty());
    for (const std::uint64_t id : ids) {
      EXPECT_NE(kill(static_cast<pid_t>(id), 0), 0) << id;
    }
  }

  static Json setting(const std::string& variable, const Json& value = "1") {
    return {{"hide", Json::array()}, {"env", {{variable, value}}}};
  }

  static Json hiding(const std::string& feature) { return {{"hide", Json::array({feature})}, {"env", Json::object()}}; }

  Sandbox sandbox;
};

}  // namespace vkvet
