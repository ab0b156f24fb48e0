#include "bench/kernels/benchmark.hpp"

#include <iostream>

#include "base/json/json_fields.hpp"
#include "base/text/text.hpp"
#include "bench/kernels/shapes.hpp"
#include "compute/kernels/catalog.hpp"
#include "compute/kernels/common/case.hpp"
#include "compute/kernels/matmul/matmul.hpp"
#include "quirks/model/driver.hpp"

namespace vkvet {
namespace {

double bytes_moved(const Problem& problem) {
  std::uint64_t bytes = problem.output.bytes();
  for (const Tensor& input : problem.inputs) {
    bytes += input.bytes();
  }
  // Experts that no token chose are not read.
  if (const auto* product = dynamic_cast<const Matmul*>(&problem)) {
    bytes -= problem.inputs[0].bytes() / product->batches * (product->batches - product->matrices_used());
  }
  return static_cast<double>(bytes);
}

std::string group_of(const std::string& case_id) {
  const CaseInfo info = describe_case(case_id);
  const std::uint64_t columns = info.size.columns;
  if (info.kernel == "matmul") {
    if (columns == 1) {
      return "matmul, n of 1";
    }
    return columns <= 128 ? "matmul, n of 2 to 128" : "matmul, n over 128";
  }
  if (info.kernel == "attention") {
    return columns <= 8 ? "attention, n up to 8" : "attention, n over 8";
  }
  if (info.kernel == "add" || info.kernel == "mul" || info.kernel == "div") {
    return "elementwise";
  }
  return info.kernel == "im2col3d" ? "im2col" : info.kernel;
}

PickFigures untimed_figures(const CaseChoice& choice, TimedChoice best) {
  return {.verdict = std::string(to_string(choice.decision.verdict)),
          .pick = {.variant = choice.variant.value_or(""), .tuning = choice.tuning},
          .best = std::move(best)};
}

// The search times roughly, and may have missed the pick.
void keep_faster_as_best(TimedChoice& best, const TimedChoice& other) {
  if (other.us && (!best.us || *other.us < *best.us)) {
    best = other;
  }
}

}  // namespace

Benchmark::Benchmark(const LocalDevice& device, Ours& ours, const std::filesystem::path& ggml)
    : device_(device), ours_(&ours), figures_{.device = describe(device.device)} {
  if (!ggml.empty()) {
    ggml_.emplace(ggml, device);
  }
  const bool software = device.is_software();
  const Case copy(software ? "stream/mib=64" : "stream/mib=1000");
  const Case multiplies(software ? "multiplies/groups=16/steps=4" : "multiplies/groups=8192/steps=128");
  figures_.copy_gb_per_s = bytes_moved(copy.problem()) / fastest_us(copy.id()) / 1e3;
  figures_.multiply_gflop_per_s =
      static_cast<double>(multiplies.problem().operations) / fastest_us(multiplies.id()) / 1e3;
}

double Benchmark::fastest_us(const std::string& case_id) {
  TimedChoice fastest = ours_->search(case_id).any;
  ours_->time(case_id, std::array{&fastest});
  if (!fastest.us) {
    throw std::runtime_error(concat("no variant of ", case_id, " passed"));
  }
  return *fastest.us;
}

double Benchmark::floor_us(const std::string& case_id) const {
  const Case parsed(case_id);
  const double moving_ns = bytes_moved(parsed.problem()) / figures_.copy_gb_per_s;
  const double multiplying_ns = static_cast<double>(parsed.problem().operations) / figures_.multiply_gflop_per_s;
  return std::max(moving_ns, multiplying_ns) / 1e3;
}

CaseFigures Benchmark::measure(const std::string& case_id, const LibraryPicker& picker) {
  const PlannedCase planned = planned_results(case_id, device_.capabilities);
  const ByPrecision<TimedChoice> best = ours_->search(case_id);
  CaseFigures figures{.case_id = case_id,
                      .group = group_of(case_id),
                      .reduced_precision = untimed_figures(picker.choose(planned, true), best.any),
                      .full_precision = untimed_figures(picker.choose(planned, false), best.full),
                      .floor_us = floor_us(case_id)};
  PickFigures& reduced = figures.reduced_precision;
  PickFigures& full = figures.full_precision;
  ours_->time(case_id, std::array{&reduced.pick, &reduced.best, &full.pick, &full.best});
  keep_faster_as_best(full.best, full.pick);
  keep_faster_as_best(reduced.best, reduced.pick);
  keep_faster_as_best(reduced.best, full.best);
  return figures;
}

void Benchmark::compare_picks(const std::vector<std::string>& cases, const LibraryPicker& picker) {
  std::cerr << "Timing " << count_of(cases.size(), "case") << (ggml_ ? " in ggml, then in vkvet\n" : "\n");
  const auto theirs = ggml_ ? ggml_->time(cases) : std::map<std::string, double>();
  ours_->prepare(cases);
  for (const std::string& case_id : cases) {
    CaseFigures& figures = figures_.cases.emplace_back(measure(case_id, picker));
    if (theirs.contains(case_id)) {
      figures.ggml_us = theirs.at(case_id);
    }
    std::cerr << "  " << dump_json(json_fields::write(figures)) << '\n';
  }
}

void Benchmark::compare_verdicts(const std::string& list) {
  std::cerr << "Timing a verdict on " << list << '\n';
  const std::vector<std::string>& cases = case_lists().at(list);
  std::vector<Result> fastest;
  fastest.reserve(cases.size());
  for (const std::string& case_id : cases) {
    fastest.push_back(planned_variant(case_id, ours_->search(case_id).any.variant, device_.capabilities));
  }
  VerdictFigures& figures = figures_.verdicts.emplace_back(list, ours_->verdict_seconds(fastest));
  if (ggml_) {
    figures.ggml_s = ggml_->verdict_seconds(cases);
  }
}

Figures Benchmark::figures() const {
  Figures all = figures_;
  all.failures.assign(ours_->failures().begin(), ours_->failures().end());
  return all;
}

}  // namespace vkvet
