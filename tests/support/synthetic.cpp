#include "tests/support/synthetic.hpp"

#include <chrono>
#include <random>

#include "base/text/text.hpp"

namespace vkvet {
namespace {

constexpr std::array<std::string_view, 4> kVariants{"portable", "wide", "half", "matrix"};
constexpr std::array<std::string_view, 4> kFeatureOfVariant{"", "subgroup_arithmetic", "fp16", "coopmat"};
constexpr std::size_t kCasesInFamily = 8;
constexpr std::chrono::sys_days kFirstDay = std::chrono::year(2026) / std::chrono::January / 1;

Capabilities capabilities() {
  Capabilities all;
  all.extensions = {"VK_KHR_cooperative_matrix"};
  all.features = {{"cooperativeMatrix", true}, {"shaderFloat16", true}};
  all.limits = {{"maxBufferSize", std::uint64_t{1} << 32}, {"subgroupSupportedOperations", 0xff}};
  // About as many as a desktop driver has.
  for (std::uint64_t i = 0; i < 200; ++i) {
    all.extensions.insert(formatted("VK_EXT_synthetic_extension_{}", i));
    all.features[formatted("syntheticFeature{}", i)] = i % 3 != 0;
    all.limits[formatted("maxSyntheticLimit{}", i)] = i * 64;
  }
  return all;
}

Result result_at(std::size_t index, bool matrix_fails, std::minstd_rand& random) {
  const std::size_t variant = index % kVariants.size();
  const std::size_t number = index / kVariants.size();
  const std::uint64_t rows = 64 << number % kCasesInFamily;
  Result result{.variant = std::string(kVariants.at(variant)),
                .family = formatted("synthetic{}/type=f32", number / kCasesInFamily),
                .size = {.bytes = rows * 4096}};
  result.case_id = formatted("{}/a=1024x{}", result.family, rows);
  result.shader_hash = content_hash(result.family + result.variant);
  if (variant > 0) {
    result.features = {std::string(kFeatureOfVariant.at(variant))};
  }
  if (matrix_fails && result.variant == "matrix") {
    result.outcome = Outcome::kWrong;
    result.detail = "element 7 is 0, not 42";
    result.mismatch = {"wrong", 7, "42", "0"};
    result.failures = 1;
    return result;
  }
  const auto time = [&] { return static_cast<double>(rows * (8 - variant) * (10'000 + random() % 200)) / 1e4; };
  result.outcome = Outcome::kPass;
  result.samples_us = {time(), time(), time(), time(), time(), time(), time(), time(), time()};
  result.rounds_us = {time(), time(), time()};
  result.compile_ms = 12.5;
  result.verdict_ms = time() / 100;
  result.tuning = {{"workgroup", 256}};
  return result;
}

}  // namespace

Run SyntheticRun::make() const {
  static const Capabilities kCapabilities = capabilities();
  Run run{.id = content_hash(formatted("{} {} {}", gpu, driver, serial)),
          .started = formatted("{:%FT%TZ}", kFirstDay + std::chrono::seconds(serial)),
          .tool_version = "synthetic",
          .suite = "synthetic",
          .device = {.name = formatted("Synthetic GPU {}", gpu),
                     .vendor_id = 0xfff0,
                     .device_id = gpu,
                     .type = "discrete",
                     .api_version = 1U << 22 | 4U << 12,
                     .driver_id = 13,
                     .driver_version = 25U << 22 | driver << 12,
                     .driver_info = formatted("Mesa 25.{}.0", driver),
                     .driver_uuid = formatted("{:032x}", driver),
                     .pipeline_cache_uuid = formatted("{:032x}", driver + 1),
                     .os = "linux"},
          .capabilities = kCapabilities};
  std::minstd_rand random(serial + 1);
  for (std::size_t index = 0; index < results; ++index) {
    run.results.push_back(result_at(index, matrix_fails, random));
  }
  return run;
}

}  // namespace vkvet
