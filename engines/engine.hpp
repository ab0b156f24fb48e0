#pragma once

// What vkvet knows of one family of programs. To add one, derive from Engine in a folder beside ggml/, and list it in
// engine.cpp. How its programs are recognised, and what they assume of a device, is in quirks/layer/known_engines.hpp,
// since the layer needs that too. A program of no known engine still gets hidden features and its driver's switches.

#include <memory>
#include <set>
#include <span>

#include "engines/engine_tests.hpp"
#include "engines/environment.hpp"
#include "engines/switch.hpp"
#include "quirks/layer/known_engines.hpp"

namespace vkvet {

// One figure that a run of a program yields.
struct Figure {
  std::string name;  // "prompts".
  std::string unit;  // "t/s". Empty if it is not known.
  double value = 0;  // Above zero.
  bool lower_is_better = false;
};

class Engine {
 public:
  virtual ~Engine() = default;

  // As in Result::engine and KnownEngine::name.
  virtual std::string_view name() const = 0;

  // The likeliest first, and each before any that includes it.
  virtual std::span<const Switch> switches() const = 0;

  // Whether the variable changes how the engine computes. One that chooses the device does not.
  virtual bool is_setting(std::string_view variable) const = 0;

  // The variable that chooses the devices of its programs.
  virtual std::string_view device_variable() const = 0;

  virtual std::span<const FeatureFlag> feature_flags() const = 0;

  // The variables that keep its programs to the policy and the found settings of all these devices.
  virtual EngineEnv environment(std::span<const EngineDevice> devices) const = 0;

  // The speeds in the output of its benchmark. Empty for any other text.
  virtual std::vector<Figure> read_benchmark(std::string_view output) const = 0;

  // Its test program: `path` itself, or the one in that folder. Throws InputError if there is none.
  virtual std::filesystem::path find_tests(const std::filesystem::path& path) const = 0;

  // Asks that program for its cases. Throws std::runtime_error if it cannot start or does not open the device.
  virtual std::unique_ptr<EngineTests> open_tests(EngineTestOptions options) const = 0;
};

std::span<const Engine* const> all_engines();

// Null if no engine has this name.
const Engine* find_engine(std::string_view name);

// What the layer knows of a program that gave Vulkan these names. Null if it is of no known engine.
const layer::KnownEngine* recognise_engine(const std::set<std::string>& clients);

// The Engine of such a program. Null also if vkvet only recognises it.
const Engine* engine_of(const std::set<std::string>& clients);

// The cures that the engine's own tests found on the policy's driver build, one for each switch. A run may come from
// somebody else, so a switch that this vkvet does not know is left out.
std::vector<FoundSettings> cures_in(const Policy& policy, const Engine& engine);

// Replaces each switch that only turns a feature off by hiding that feature, which the layer can do on one device.
Settings with_switches_as_hiding(Settings settings);

}  // namespace vkvet
