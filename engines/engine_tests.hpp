#pragma once

// An engine's own test program, on one device, under our supervisor.

#include <functional>
#include <set>
#include <span>

#include "base/os/process.hpp"
#include "quirks/model/result.hpp"

namespace vkvet {

// Switches that are on, each as NAME=VALUE.
using Assignments = std::set<std::string>;

struct EngineTestOptions {
  std::filesystem::path program;   // From Engine::find_tests().
  Environment driver;              // Makes a program see the device's driver alone.
  std::uint32_t device_index = 0;  // Among that driver's devices.
  std::string device_name;
  std::string params;    // A regular expression: only cases whose parameters fit it. Empty for all.
  Seconds case_timeout;  // How long one case may take.
};

class EngineTests {
 public:
  // Is told how many of a process's cases are done, before the first and after each.
  using OnProgress = std::function<void(std::size_t)>;

  virtual ~EngineTests() = default;

  // In the program's order. A case may come twice.
  virtual const std::vector<std::string>& cases() const = 0;

  // Globs of the operations that real programs use.
  virtual std::vector<std::string> common_operations() const = 0;

  // What is known of a case before it runs. Its operation is the result's `family`.
  virtual Result planned(std::string_view name) const = 0;

  // The optional features that the engine may compute the case with.
  virtual std::vector<std::string> likely_features(std::string_view name) const = 0;

  // Runs the cases in one process, without the user's own settings, and returns the results of those that it got
  // through: one at least, and last the one that ended it early, if any did. Throws Interrupted, and
  // std::runtime_error if the device no longer opens.
  virtual std::vector<Result> run_some(std::span<const std::string> names, const Assignments& switches,
                                       const OnProgress& on_progress) const = 0;
};

}  // namespace vkvet
