#include <cmath>
#include <map>
#include <mutex>
#include <numeric>

#include "compute/kernels/common/host.hpp"
#include "compute/kernels/matmul/matmul.hpp"

namespace vkvet {
namespace {

// Streams of noise besides those of the inputs.
constexpr std::size_t kWholeWeightsStream = 2;
constexpr std::size_t kRealWeightsStream = 4;

// One element of the product, computed directly.
class Reference {
 public:
  struct Sum {
    double value = 0;
    double magnitude = 0;  // Of all its terms.
    double peak = 0;       // The largest magnitude of a partial sum.
  };

  Reference(const Matmul& problem, Data data) : problem_(&problem), data_(data), a_(problem.k), b_(problem.k) {}

  Sum at(std::uint64_t index) {
    const std::uint64_t row = index / problem_->m;
    problem_->values(0, data_, problem_->matrix_for(data_, row) * problem_->m + index % problem_->m, a_);
    problem_->values(1, data_, problem_->b_row_for(row), b_);
    Sum sum;
    for (std::size_t i = 0; i < a_.size(); ++i) {
      const double term = static_cast<double>(a_[i]) * b_[i];
      sum.value += term;
      sum.magnitude += std::abs(term);
      sum.peak = std::max(sum.peak, std::abs(sum.value));
    }
    return sum;
  }

 private:
  const Matmul* problem_;
  Data data_;
  std::vector<float> a_;
  std::vector<float> b_;
};

// Judges the rows of a cooperative product that are not exact. Vulkan promises no accuracy there, and RDNA3 does miss
// sums of small integers in the last place. A row is recomputed and held to what rounding can explain. Later rows are
// spared that if a projection on real weights shows errors of the size already seen, which keeps the time quadratic.
class RoundingAllowance {
 public:
  RoundingAllowance(const Matmul& problem, Data data)
      : problem_(&problem), data_(data), weight_key_(stream_key(data.seed, kRealWeightsStream)) {}

  std::optional<Mismatch> judge(std::uint64_t first, std::span<const float> actual, std::span<const float> b) {
    if (is_as_near_as_others(problem_->matrix_for(data_, first / problem_->m), actual, b)) {
      return std::nullopt;
    }
    Reference reference(*problem_, data_);
    double squares = 0;
    for (std::size_t i = 0; i < actual.size(); ++i) {
      const Reference::Sum expected = reference.at(first + i);
      const double error = std::abs(actual[i] - expected.value);
      if (std::isnan(error) || error > tolerance(expected)) {
        return wrong_value(first + i, expected.value, actual[i]);
      }
      squares += error * error;
    }
    const std::scoped_lock lock(mutex_);
    explained_ = std::max(explained_, kMargin * std::sqrt(squares));
    return std::nullopt;
  }

  bool was_needed() const { return explained_ > 0; }

 private:
  // Errors project to about 1.6 times their norm.
  static constexpr double kMargin = 8;

  // Two ULP of the largest partial sum for each term. For f16 sums, also the 3/1024 that the conformance tests allow.
  double tolerance(const Reference::Sum& sum) const {
    const double of_terms = static_cast<double>(problem_->k) * 0x1p-22;
    const double of_f16_sums = data_.kind == Data::Kind::kSparse ? 0x3p-10 : 0;
    return sum.peak * (of_terms + of_f16_sums);
  }

  double weight(std::uint64_t i) const { return real_value<float>(mix(weight_key_ + static_cast<std::uint32_t>(i))); }

  bool is_as_near_as_others(std::uint64_t matrix, std::span<const float> actual, std::span<const float> b) {
    std::unique_lock lock(mutex_);
    if (!was_needed()) {
      return false;
    }
    const double most = explained_;
    const std::vector<double>& projected = projection(matrix);
    lock.unlock();
    double difference = std::transform_reduce(projected.begin(), projected.end(), b.begin(), 0.0);
    for (std::size_t i = 0; i < actual.size(); ++i) {
      difference -= weight(i) * actual[i];
    }
    return std::abs(difference) < most;
  }

  const std::vector<double>& projection(std::uint64_t matrix) {
    const auto [found, is_new] = projections_.try_emplace(matrix, problem_->k);
    std::vector<double>& sums = found->second;
    if (!is_new) {
      return sums;
    }
    std::vector<float> a(problem_->k);
    for (std::uint64_t i = 0; i < problem_->m; ++i) {
      problem_->values(0, data_, matrix * problem_->m + i, a);
      std::ranges::transform(sums, a, sums.begin(), [w = weight(i)](double sum, float x) { return sum + w * x; });
    }
    return sums;
  }

  const Matmul* problem_;
  Data data_;
  std::uint32_t weight_key_;
  std::mutex mutex_;
  std::map<std::uint64_t, std::vector<double>> projections_;  // By matrix of a.
  double explained_ = 0;
};

std::uint32_t as_word(float whole_number) {
  return static_cast<std::uint32_t>(static_cast<std::int32_t>(whole_number));
}

std::uint32_t whole_weight(std::uint32_t key, std::uint64_t i) { return mix(key + static_cast<std::uint32_t>(i)) | 1; }

// a'w for each matrix of a, with the weights of ExactCheck.
std::vector<std::uint32_t> project(const Matmul& problem, Data data) {
  constexpr std::uint64_t kFewestElementsForAThread = 1 << 18;
  const std::uint32_t key = stream_key(data.seed, kWholeWeightsStream);
  const std::uint64_t rows = problem.batches * problem.m;
  const std::uint64_t share = ceil_div(rows, host_threads());
  const auto runs = runs_of(rows, std::max(share, ceil_div(kFewestElementsForAThread, problem.k)));
  std::vector<std::uint32_t> projected(problem.batches * problem.k);
  std::mutex mutex;
  parallel_for(runs.size(), [&](std::size_t run) {
    std::vector<float> a(problem.k);
    for_each_row(runs[run].first, runs[run].count, problem.m, [&](auto batch, auto first, auto, auto count) {
      std::vector<std::uint32_t> sums(a.size());
      for (std::uint64_t i = first; i < first + count; ++i) {
        problem.values(0, data, batch * problem.m + i, a);
        vectorised([in = a.data(), out = sums.data(), k = a.size(), w = whole_weight(key, i)] {
          for (std::size_t j = 0; j < k; ++j) {
            out[j] += w * as_word(in[j]);
          }
        });
      }
      const std::scoped_lock lock(mutex);
      const auto total = std::span(projected).subspan(batch * a.size(), a.size());
      std::ranges::transform(sums, total, total.begin(), std::plus());
    });
  });
  return projected;
}

// Freivalds' check, in integers modulo 2^32: with random weights w, each row of c must satisfy c.w = b.(a'w). Odd
// weights make one wrong element certain to show, and several cancel only by a chance of the order of 2^-30. A row
// that fails is recomputed to find the element.
class ExactCheck : public Check {
 public:
  ExactCheck(const Matmul& problem, Data data, std::span<const std::uint32_t> projected, bool may_round)
      : problem_(&problem),
        data_(data),
        weight_key_(stream_key(data.seed, kWholeWeightsStream)),
        projected_(projected),
        may_round_(may_round),
        allowance_(problem, data) {}

  std::optional<Mismatch> inspect(std::uint64_t first, std::span<const std::byte> elements) override {
    const auto all = elements_of<float>(elements);
    std::vector<float> b(problem_->k);
    for (std::size_t done = 0; done < all.size(); done += problem_->m) {
      const auto actual = all.subspan(done, problem_->m);
      const std::uint64_t row = (first + done) / problem_->m;
      problem_->values(1, data_, problem_->b_row_for(row), b);
      if (holds(actual, b, &projected_[problem_->matrix_for(data_, row) * problem_->k])) {
        continue;
      }
      if (auto wrong = may_round_ ? allowance_.judge(first + done, actual, b) : locate(first + done, actual)) {
        return wrong;
      }
    }
    return std::nullopt;
  }

  void annotate(Result& result) const override {
    if (allowance_.was_needed()) {
      result.traits["cooperative sums of integers"] = "inexact";
    }
  }

 private:
  bool holds(std::span<const float> actual, std::span<const float> b, const std::uint32_t* projected) const {
    return vectorised([=, key = weight_key_] {
      std::uint32_t difference = 0;
      std::uint32_t not_whole = 0;
      for (std::uint32_t i = 0; i < actual.size(); ++i) {
        const float bounded = std::abs(actual[i]) <= 0x1p24F ? actual[i] : 0.5F;
        not_whole |= static_cast<std::uint32_t>(static_cast<float>(static_cast<std::int32_t>(bounded)) != bounded);
        difference += whole_weight(key, i) * as_word(bounded);
      }
      for (std::size_t i = 0; i < b.size(); ++i) {
        difference -= projected[i] * as_word(b[i]);
      }
      return (difference | not_whole) == 0;
    });
  }

  Mismatch locate(std::uint64_t first, std::span<const float> actual) const {
    Reference reference(*problem_, data_);
    for (std::size_t i = 0; i < actual.size(); ++i) {
      if (const double expected = reference.at(first + i).value; actual[i] != expected) {
        return wrong_value(first + i, expected, actual[i]);
      }
    }
    throw std::logic_error("the projection refused a row whose elements are right");
  }

  const Matmul* problem_;
  Data data_;
  std::uint32_t weight_key_;
  std::span<const std::uint32_t> projected_;
  bool may_round_;
  RoundingAllowance allowance_;
};

// Measures the error on real-valued inputs, at a few elements of each run that it is shown.
class ErrorCheck : public Check {
 public:
  // Beyond `most_at_full_precision` a result is right, but loses its claim to that precision.
  ErrorCheck(const Matmul& problem, Data data, double most, double most_at_full_precision)
      : problem_(&problem), data_(data), most_(most), most_at_full_precision_(most_at_full_precision) {}

  std::optional<Mismatch> inspect(std::uint64_t first, std::span<const std::byte> elements) override {
    constexpr std::size_t kSamples = 16;
    const auto actual = elements_of<float>(elements);
    Reference reference(*problem_, data_);
    for (const auto [i, count] : runs_of(actual.size(), ceil_div(actual.size(), kSamples) | 1)) {
      const auto [expected, magnitude, peak] = reference.at(first + i);
      const double error =
          std::abs(actual[i] - expected) / std::max(magnitude, 0x1p-100);  // A window may hold only padding.
      if (std::isnan(error) || error > most_) {
        return wrong_value(first + i, expected, actual[i]);
      }
      const std::scoped_lock lock(mutex_);
      largest_ = std::max(largest_, error);
    }
    return std::nullopt;
  }

  void annotate(Result& result) const override {
    result.error = largest_;
    if (largest_ > most_at_full_precision_) {
      result.reduced_precision = true;
      result.traits["cooperative sums of split operands"] = "less accurate than f32";
    }
  }

 private:
  const Matmul* problem_;
  Data data_;
  double most_;
  double most_at_full_precision_;
  std::mutex mutex_;
  double largest_ = 0;
};

bool uses(const Variant& variant, std::string_view feature) {
  return std::ranges::count(variant.features, feature) > 0;
}

// In f32, a term is rounded at most k + 1 times in any order.
double roundings_in_f32(std::uint64_t k) { return static_cast<double>(k + 1) * 0x1p-23; }

// Relative to the magnitude of all terms.
double largest_error(std::uint64_t k, const Variant& variant) {
  // Vulkan promises no accuracy for cooperative matrices, so only an error as large as all the terms is wrong.
  if (uses(variant, "coopmat")) {
    return 1;
  }
  // Rounding b to bytes moves an element of at least 1/4 by up to 4/254, which is more than summing a group in f16 can
  // lose.
  const double of_bytes = variant.reduced_precision ? 0.064 : 0;
  return std::expm1(roundings_in_f32(k) + of_bytes);
}

}  // namespace

const std::vector<std::uint32_t>& Matmul::projection_of(Data data) const {
  const std::scoped_lock lock(projections_mutex_);
  if (!projections_.contains(data)) {
    projections_.emplace(data, project(*this, data));
  }
  return projections_.at(data);
}

std::unique_ptr<Check> Matmul::check(Data data, const Variant& variant) const {
  if (data.kind != Data::Kind::kReal) {
    const bool may_round = uses(variant, "coopmat") && !uses(variant, "int8");
    return std::make_unique<ExactCheck>(*this, data, projection_of(data), may_round);
  }
  const double most = largest_error(k, variant);
  // b is never bf16, so such matrices keep its precision only by splitting it.
  const bool splits_operands = uses(variant, "bf16") && !variant.reduced_precision;
  return std::make_unique<ErrorCheck>(*this, data, most, splits_operands ? std::expm1(roundings_in_f32(k)) : most);
}

}  // namespace vkvet
