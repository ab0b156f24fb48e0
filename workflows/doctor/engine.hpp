#pragma once

// ggml's test-backend-ops, on one device, under our supervisor.

#include <span>

#include "engines/ggml/test_ids.hpp"
#include "probe/discovery/machine.hpp"
#include "workflows/doctor/cure.hpp"

namespace vkvet {

inline constexpr std::string_view kGgmlEngine = "ggml";

// The program that `path` names: itself, or the one in a folder, a build tree or a checkout. Throws InputError.
std::filesystem::path find_test_backend_ops(const std::filesystem::path& path);

// What is known of a case, such as "ADD(type=f32,ne=[1,1,8,1])", before it runs.
Result planned_engine_result(std::string_view name);

class Engine {
 public:
  // Asks the program for its cases, or for those whose parameters fit the regular expression `params`. `patience` is
  // how long it may be silent. Throws std::runtime_error if it cannot start or does not open this very device.
  Engine(std::filesystem::path program, LocalDevice device, const std::string& params, Seconds patience);

  // In the program's order. It has a few of them twice.
  const std::vector<std::string>& cases() const { return cases_; }

  // Names this build of the program and of its Vulkan backend.
  const std::string& hash() const { return hash_; }

  // Runs the cases in one process, and returns the results of those that it got through: one at least, and last the one
  // that ended it early, if any did. `starting` is told how many are done. Throws Interrupted, and std::runtime_error
  // if the device no longer opens.
  std::vector<Result> run_some(std::span<const std::string> names, const Switches& switches,
                               const std::function<void(std::size_t)>& starting) const;

 private:
  Completed run(std::vector<std::string> arguments, const Switches& switches,
                const std::function<void(std::size_t)>& starting) const;
  bool opened_device(const Completed& completed) const;
  // Runs no case. Throws unless the program opens the device.
  Completed list(std::vector<std::string> filter) const;

  std::filesystem::path program_;
  LocalDevice device_;
  Seconds patience_;
  std::vector<std::string> cases_;
  std::string hash_;
};

}  // namespace vkvet
