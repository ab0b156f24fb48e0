// Times the lookup library on a policy file with the shipped rules and many devices, each of which has the results of
// one real probe.
//
//   vkvet probe --output RUNS
//   lookup_bench RUNS [DEVICES] [--benchmark_...]

#include <benchmark/benchmark.h>

#include <iostream>
#include <random>

#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "bench/kernels/shapes.hpp"
#include "compute/kernels/catalog.hpp"
#include "quirks/formats/rule_files.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/lookup/identity.hpp"
#include "quirks/snapshot/snapshot.hpp"

namespace vkvet {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t kBuildsOfAModel = 10;
constexpr std::size_t kMostRunBytes = 256 << 20;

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

void write_fleet(const fs::path& file, std::uint32_t devices, const Run& run) {
  SnapshotWriter writer(file, SnapshotWriter::Start::kEmpty);
  writer.set_rules(shipped_rules());
  Evidence evidence = summarize(run);
  evidence.subject.setup = {};
  for (std::uint32_t index = 0; index < devices; ++index) {
    evidence.subject.device = device_at(index);
    writer.put(evidence);
  }
  writer.commit();
}

vkvet_policy* open_device(const fs::path& file, std::uint32_t index) {
  const vkvet_device device = to_c_device(device_at(index), {});
  vkvet_policy* policy = nullptr;
  if (vkvet_open(file.c_str(), &device, &policy) != VKVET_OK ||
      vkvet_limit(policy, "buffer_bytes").source == VKVET_SOURCE_DEFAULT) {
    throw std::runtime_error("the device's record was not read");
  }
  return policy;
}

struct Query {
  std::string family;
  vkvet_shape shape;
};

std::vector<Query> drawn_queries(std::size_t count) {
  std::vector<Query> queries;
  for (const std::string& id : drawn_cases(1, count, false)) {
    const CaseInfo info = describe_case(id);
    const auto [m, n, k, batch, window] = info.shape.value();
    queries.push_back({info.family, {info.size.bytes, info.size.columns, m, n, k, batch, window}});
  }
  std::ranges::shuffle(queries, std::minstd_rand(2));
  return queries;
}

vkvet_choice by_shape(const vkvet_policy* policy, const Query& query) {
  return vkvet_pick_shape(policy, query.family.c_str(), &query.shape, VKVET_PICK_REDUCED_PRECISION);
}

vkvet_choice by_size(const vkvet_policy* policy, const Query& query) {
  return vkvet_pick(policy, query.family.c_str(), query.shape.bytes, query.shape.columns, VKVET_PICK_REDUCED_PRECISION);
}

template <auto kPick>
void time_picks(benchmark::State& state, const vkvet_policy* policy, std::size_t distinct) {
  const std::vector<Query> queries = drawn_queries(distinct);
  std::size_t next = 0;
  double allowed = 0;
  for ([[maybe_unused]] auto iteration : state) {
    allowed += kPick(policy, queries[next]).decision.verdict == VKVET_ALLOW ? 1 : 0;
    next = next + 1 < distinct ? next + 1 : 0;
  }
  state.counters["allowed"] = {allowed, benchmark::Counter::kAvgIterations};
}

void run_benchmarks(const fs::path& file, std::uint32_t devices) {
  vkvet_policy* policy = open_device(file, 0);
  benchmark::RegisterBenchmark("open and close, a random device", [&](benchmark::State& state) {
    std::minstd_rand random(3);
    for ([[maybe_unused]] auto iteration : state) {
      vkvet_close(open_device(file, random() % devices));
    }
  })->Unit(benchmark::kMicrosecond);
  // A model repeats a few shapes; the long list defeats the branch predictor.
  for (const std::size_t distinct : {64, 16384}) {
    benchmark::RegisterBenchmark(formatted("pick by shape, {} in turn", distinct), time_picks<by_shape>, policy,
                                 distinct);
    benchmark::RegisterBenchmark(formatted("pick by size, {} in turn", distinct), time_picks<by_size>, policy,
                                 distinct);
  }
  benchmark::RunSpecifiedBenchmarks();
  vkvet_close(policy);
}

void run(std::span<char*> arguments) {
  if (arguments.empty()) {
    throw std::runtime_error("usage: lookup_bench RUNS [DEVICES], where RUNS is from `vkvet probe --output RUNS`");
  }
  const Run probe = parse_runs_document(read_file(arguments[0], kMostRunBytes)).at(0);
  const auto devices = static_cast<std::uint32_t>(arguments.size() > 1 ? std::stoul(arguments[1]) : 1000);
  const fs::path folder = temporary_beside(fs::temp_directory_path() / "vkvet-lookup");
  write_fleet(folder / "policy.db", devices, probe);
  std::cout << formatted("{} devices with {} results each, in {}\n", devices, probe.results.size(),
                         format_bytes(fs::file_size(folder / "policy.db")));
  run_benchmarks(folder / "policy.db", devices);
  fs::remove_all(folder);
}

}  // namespace
}  // namespace vkvet

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  vkvet::run(std::span(argv, static_cast<std::size_t>(argc)).subspan(1));
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
