// Times the lookup library on a policy file with the shipped rules and many simulated devices.
//
//   lookup_bench [DEVICES [RESULTS_EACH]] [--benchmark_...]

#include <benchmark/benchmark.h>

#include <cmath>
#include <iostream>
#include <random>

#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "quirks/formats/rule_files.hpp"
#include "quirks/lookup/identity.hpp"
#include "quirks/snapshot/snapshot.hpp"

namespace vkvet {
namespace {

constexpr std::uint32_t kBuildsOfAModel = 10;
constexpr std::array kFamilies{"add/type=f16",       "add/type=f32",     "div/type=f32",       "im2col/dst=f16",
                               "im2col/dst=f32",     "im2col3d/dst=f16", "matmul/a=f16/b=f16", "matmul/a=f16/b=f32",
                               "matmul/a=f32/b=f32", "mul/type=f32"};

// AMD's driver, which several shipped rules reach.
Device device_at(std::uint32_t index) {
  const std::uint32_t minor = index % kBuildsOfAModel;
  return {.name = "Simulated GPU",
          .vendor_id = 0x1002,
          .device_id = 0x7000 + index / kBuildsOfAModel,
          .type = "discrete",
          .driver_id = 3,
          .driver_version = 25U << 22 | minor << 12,
          .driver_info = formatted("Mesa 25.{}.0", minor),
          .driver_uuid = std::string(32, '0'),
          .pipeline_cache_uuid = std::string(32, '0'),
          .os = "linux"};
}

Size any_size(std::string_view family, std::minstd_rand& random) {
  const auto up_to = [&](double bits) {
    return static_cast<std::uint64_t>(std::exp2(std::uniform_real_distribution(0.0, bits)(random)));
  };
  return {up_to(22) * 1024, family.starts_with("matmul") ? up_to(12) : 1};
}

// Each case has four variants. Half of the cases are of the one family that has most in the standard suite.
const char* any_family(std::minstd_rand& random) {
  return random() % 2 == 0 ? "matmul/a=f16/b=f32" : kFamilies.at(random() % kFamilies.size());
}

Evidence simulated_evidence(std::size_t results) {
  Run run{.id = "0123456789abcdef", .started = "2027-01-01T00:00:00Z"};
  std::minstd_rand random(1);
  while (run.results.size() < results) {
    const std::string_view family = any_family(random);
    const Size size = any_size(family, random);
    for (const char* variant : {"portable", "fp16", "coopmat", "buffer_address"}) {
      const auto time = static_cast<double>(size.bytes * (10 + random() % 10)) / 1e6;
      run.results.push_back(
          {.case_id = formatted("{}/m={}/n={}/k=256", family, size.bytes / 512, size.columns),
           .variant = variant,
           .family = std::string(family),
           .size = size,
           .features = variant == kPortable ? std::vector<std::string>() : std::vector<std::string>{variant},
           .shader_hash = variant,
           .outcome = Outcome::kPass,
           .rounds_us = {time, time * 1.01, time * 1.02},
           .tuning = {{"tile_m", 32U << random() % 3}, {"tile_n", 64}, {"lanes", 256}},
           .findings = {{"buffer_bytes", size.bytes}, {"binding_bytes", size.bytes}}});
    }
  }
  return summarize(run);
}

void write_fleet(const std::filesystem::path& file, std::uint32_t devices, std::size_t results) {
  SnapshotWriter writer(file, SnapshotWriter::Start::kEmpty);
  writer.set_rules(shipped_rules());
  Evidence evidence = simulated_evidence(results);
  for (std::uint32_t index = 0; index < devices; ++index) {
    evidence.subject.device = device_at(index);
    writer.put(evidence);
  }
  writer.commit();
}

vkvet_policy* open_device(const std::filesystem::path& file, std::uint32_t index) {
  const vkvet_device device = to_c_device(device_at(index), {});
  vkvet_policy* policy = nullptr;
  if (vkvet_open(file.c_str(), &device, &policy) != VKVET_OK ||
      vkvet_feature(policy, "fp16").source != VKVET_SOURCE_MEASURED) {
    throw std::runtime_error("the device's record was not read");
  }
  return policy;
}

void time_picks(benchmark::State& state, const vkvet_policy* policy, std::size_t distinct) {
  std::minstd_rand random(2);
  std::vector<std::pair<const char*, Size>> queries(distinct);
  for (auto& [family, size] : queries) {
    family = any_family(random);
    size = any_size(family, random);
  }
  std::size_t next = 0;
  double allowed = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const auto& [family, size] = queries[next];
    next = next + 1 < distinct ? next + 1 : 0;
    allowed += vkvet_pick(policy, family, size.bytes, size.columns, 0).decision.verdict == VKVET_ALLOW ? 1 : 0;
  }
  state.counters["allowed"] = {allowed, benchmark::Counter::kAvgIterations};
}

void run_benchmarks(const std::filesystem::path& file, std::uint32_t devices) {
  vkvet_policy* policy = open_device(file, 0);
  benchmark::RegisterBenchmark("open and close, a random device", [&](benchmark::State& state) {
    std::minstd_rand random(3);
    for ([[maybe_unused]] auto iteration : state) {
      vkvet_close(open_device(file, random() % devices));
    }
  })->Unit(benchmark::kMicrosecond);
  // A model repeats a few shapes; the long list defeats the branch predictor.
  benchmark::RegisterBenchmark("pick, 64 shapes in turn", time_picks, policy, 64);
  benchmark::RegisterBenchmark("pick, 65536 shapes in turn", time_picks, policy, 65536);
  benchmark::RunSpecifiedBenchmarks();
  vkvet_close(policy);
}

}  // namespace
}  // namespace vkvet

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  try {
    const auto devices = static_cast<std::uint32_t>(argc > 1 ? std::stoul(argv[1]) : 10'000);
    const std::size_t results = argc > 2 ? std::stoul(argv[2]) : 600;
    const auto folder = vkvet::temporary_beside(std::filesystem::temp_directory_path() / "vkvet-lookup");
    vkvet::write_fleet(folder / "policy.db", devices, results);
    std::cout << vkvet::formatted("{} simulated devices with {} results each, in {}\n", devices, results,
                                  vkvet::format_bytes(std::filesystem::file_size(folder / "policy.db")));
    vkvet::run_benchmarks(folder / "policy.db", devices);
    std::filesystem::remove_all(folder);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
