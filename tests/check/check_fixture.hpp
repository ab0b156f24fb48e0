#pragma once

// Small programs and shader cases for `check` and `repro`, on the real lavapipe.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "tests/support/simulated_driver.hpp"

namespace vkvet {

inline std::vector<std::string> findings_of(const Finished& finished) {
  std::vector<std::string> findings;
  for (const Json document = finished.json(); const Json& dispatch : document.at("dispatches")) {
    findings.push_back(dispatch.at("finding"));
  }
  return findings;
}

class CheckFixture : public testing::Test {
 protected:
  static constexpr std::size_t kMostBytes = 1 << 24;
  static constexpr std::string_view kDropsEveryDispatch = R"({"faults": [{"at": "vkCmdDispatch", "do": "drop"}]})";

  static std::string shader(std::string_view name) { return install_folder() / "tests/shaders" / concat(name, ".spv"); }

  void use_driver(std::string_view script) {
    sandbox.environment["VK_DRIVER_FILES"] = simulated_driver(sandbox, Json::parse(script));
    put_fault_layer_below_ours(sandbox);
  }

  Finished check_engine(std::string_view name = "scale") const {
    return sandbox.vkvet({"check", "--json", "--", engine, shader(name)});
  }

  std::string write_case(std::string_view manifest, std::string_view name = "scale") const {
    sandbox.write("mine/scale.spv", read_file(shader(name), kMostBytes));
    return std::filesystem::path(sandbox.write("mine/case.json", manifest)).parent_path();
  }

  Sandbox sandbox;
  std::string engine = install_folder() / "bin/varied_engine";
};

}  // namespace vkvet
