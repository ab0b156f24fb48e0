// The simplest dispatch there is. The worker also runs it after a wrong result, to tell a bad kernel from a dead
// device.

#include "compute/kernels/common/host.hpp"
#include "compute/kernels/common/kernel.hpp"

namespace vkvet {
namespace {

constexpr std::uint32_t kLanes = 64;

class CanaryCheck : public Check {
 public:
  explicit CanaryCheck(Data data) : key_(stream_key(data.seed, 0)) {}

  std::optional<Mismatch> inspect(std::uint64_t first, std::span<const std::byte> elements) override {
    for (auto index = static_cast<std::uint32_t>(first); const auto actual : elements_of<std::uint32_t>(elements)) {
      if (const std::uint32_t expected = mix(key_ + index) + 1; actual != expected) {
        return Mismatch{"wrong", index, std::to_string(expected), std::to_string(actual)};
      }
      ++index;
    }
    return std::nullopt;
  }

 private:
  std::uint32_t key_;
};

class Increment : public Problem {
 public:
  Increment() {
    family = "canary";
    output = {.elements = kLanes};
    inputs = {output};
  }

  void generate(std::size_t input, Data data, std::uint64_t first, std::span<std::byte> elements) const override {
    std::ranges::generate(
        elements_of<std::uint32_t>(elements),
        [next = stream_key(data.seed, input) + static_cast<std::uint32_t>(first)]() mutable { return mix(next++); });
  }

  std::unique_ptr<Check> check(Data data, const Variant& /*variant*/) const override {
    return std::make_unique<CanaryCheck>(data);
  }

  std::vector<Variant> variants(const Capabilities& /*capabilities*/) const override {
    return {{.name = "portable", .plan = [this](const Tuning&) {
               return Plan{{whole_input(0), whole_output()},
                           {{.program = {"canary/canary", kLanes}, .slices = {0, 1}, .groups = 1}}};
             }}};
  }
};

}  // namespace

std::vector<Kernel> canary_kernels() {
  return {{.name = "canary", .parse = [](Parameters&) { return std::make_unique<Increment>(); }, .quick = {""}}};
}

}  // namespace vkvet
