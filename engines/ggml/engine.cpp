#include "engines/ggml/engine.hpp"

#include "engines/ggml/device_settings.hpp"
#include "engines/ggml/llama_bench.hpp"
#include "engines/ggml/switches.hpp"
#include "engines/ggml/test_backend_ops.hpp"

namespace vkvet {
namespace {

class Ggml : public Engine {
 public:
  std::string_view name() const override { return kGgmlEngine; }

  std::span<const Switch> switches() const override { return ggml_switches(); }

  bool is_setting(std::string_view variable) const override { return is_ggml_setting(variable); }

  std::string_view device_variable() const override { return kGgmlVisibleDevices; }

  std::span<const FeatureFlag> feature_flags() const override { return kGgmlFeatureFlags; }

  EngineEnv environment(std::span<const EngineDevice> devices) const override { return ggml_env(devices); }

  std::vector<Figure> read_benchmark(std::string_view output) const override { return read_llama_bench(output); }

  std::filesystem::path find_tests(const std::filesystem::path& path) const override {
    return find_test_backend_ops(path);
  }

  std::unique_ptr<EngineTests> open_tests(EngineTestOptions options) const override {
    return open_test_backend_ops(std::move(options));
  }
};

}  // namespace

const Engine& ggml_engine() {
  static const Ggml kGgml;
  return kGgml;
}

}  // namespace vkvet
