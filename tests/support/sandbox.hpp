#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/json/json.hpp"

namespace vkvet {

struct Finished {
  int exit_code = 0;  // 128 + the signal, if one ended it.
  std::string out;
  std::string err;

  Json json() const;
};

// A scratch folder, and programs that run in it with their data folder inside and lavapipe as the only driver.
class Sandbox {
 public:
  Sandbox();
  ~Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;

  std::filesystem::path path(std::string_view name) const { return folder_ / name; }
  std::filesystem::path home() const { return path("home"); }
  // Returns the file's path.
  std::string write(std::string_view name, std::string_view content) const;

  std::vector<std::string> with_environment(const std::vector<std::string>& command) const;
  Finished run(const std::vector<std::string>& command, std::string_view input = "") const;
  Finished vkvet(std::vector<std::string> arguments, std::string_view input = "") const;

  std::map<std::string, std::string> environment;  // Added to this process's.

 private:
  std::filesystem::path folder_;
};

// The manifest of the lavapipe that the build found.
std::filesystem::path lavapipe_manifest();

}  // namespace vkvet
