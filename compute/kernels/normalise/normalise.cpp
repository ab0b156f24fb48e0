#include "compute/kernels/normalise/normalise.hpp"

#include <cmath>
#include <mutex>
#include <numeric>

#include "compute/kernels/common/host.hpp"

namespace vkvet {
namespace {

constexpr double kUlp = 0x1p-23;

// The elements of one row. A third of softmax's rows overflow unless their maximum is subtracted, and another third
// underflow. In a third of the norm's rows the mean square is about as small as epsilon.
struct RowValues {
  RowValues(const Normalise& problem, Data data, std::uint64_t row)
      : key(stream_key(data.seed, 0, row)),
        offset(problem.is_softmax() ? std::array{96.0F, -112.0F, 0.0F}.at(row % 3) : 0),
        factor(problem.is_softmax() ? 1 : std::array{0x1p-10F, 1.0F, 256.0F}.at(row % 3)) {}

  float operator()(std::uint32_t i) const { return real_value<float>(mix(key + i)) * factor + offset; }

  std::uint32_t key;
  float offset;
  float factor;
};

// Within 10^-10 for |x| <= 4. Unlike std::exp, it lets a loop vectorise.
constexpr double small_exp(double x) {
  double power = 1;
  for (int term = 9; term > 0; --term) {
    power = 1 + power * x * (1.0 / (16 * term));
  }
  for (int squaring = 0; squaring < 4; ++squaring) {
    power *= power;
  }
  return power;
}

// The relative error that Vulkan allows in an element. docs/kernels.md derives it.
double tolerance(const Normalise& problem, const RowValues& values) {
  const double additions = std::min(problem.length, 2 * (Normalise::kMostLanes + Normalise::kMostInLane));
  const double of_exponential = 64 + 4 * (std::abs(values.offset) + 4);
  return std::expm1((problem.is_softmax() ? additions + 3 * of_exponential + 8 : additions / 2 + 12) * kUlp);
}

class NormaliseCheck : public Check {
 public:
  NormaliseCheck(const Normalise& problem, Data data) : problem_(&problem), data_(data) {}

  std::optional<Mismatch> inspect(std::uint64_t first, std::span<const std::byte> elements) override {
    const auto all = elements_of<float>(elements);
    const std::uint32_t length = problem_->length;
    std::vector<double> terms(length);
    double largest = 0;
    for (std::size_t done = 0; done < all.size(); done += length) {
      const RowValues values(*problem_, data_, (first + done) / length);
      const double scale = unscaled(values, terms);
      const auto error = [=, term = terms.data(), actual = &all[done]](std::uint32_t i) {
        return std::abs(actual[i] / (term[i] * scale) - 1);
      };
      const double most = tolerance(*problem_, values);
      if (const auto wrong = first_wrong(length, [=](std::uint32_t i) { return error(i) <= most; })) {
        return wrong_value(first + done + *wrong, terms[*wrong] * scale, all[done + *wrong]);
      }
      largest = std::max(largest, error(values.key % length));
    }
    const std::scoped_lock lock(mutex_);
    largest_ = std::max(largest_, largest);
    return std::nullopt;
  }

  void annotate(Result& result) const override { result.error = largest_; }

 private:
  // Sets the row's terms, and returns what they must be multiplied by.
  double unscaled(const RowValues& values, std::span<double> terms) const {
    const bool softmax = problem_->is_softmax();
    vectorised([=, out = terms.data(), length = problem_->length] {
      for (std::uint32_t i = 0; i < length; ++i) {
        const double centred = static_cast<double>(values(i)) - values.offset;
        out[i] = softmax ? small_exp(centred) : centred;
      }
    });
    if (softmax) {
      return 1 / std::reduce(terms.begin(), terms.end());
    }
    const double squares = std::transform_reduce(terms.begin(), terms.end(), terms.begin(), 0.0);
    return 1 / std::sqrt(squares / problem_->length + Normalise::kEpsilon);
  }

  const Normalise* problem_;
  Data data_;
  std::mutex mutex_;
  double largest_ = 0;
};

std::string draw(Dice& dice) {
  const std::uint64_t unit = dice.one_of({1, 4, 32});
  const std::uint64_t length = unit * dice.between(1, dice.one_of({100, 3000, 40'000}) / unit);
  return formatted("a={}x{}", length, dice.between(1, 11));
}

// One row and many, of a head's size, a model's width and a vocabulary.
std::vector<CalibrationGrid> grids(bool software_device) {
  if (software_device) {
    return {{.cases = {"a=2048x2", "a=16384", "a=384x512"}, .priority = CalibrationGrid::Priority::kCommon}};
  }
  return {
      {.cases = {"a=4096", "a=32000", "a=151936", "a=128x64", "a=3072x48", "a=4096x512", "a=128x16384", "a=1024x8192"},
       .largest = {"a=4096x24576"},
       .priority = CalibrationGrid::Priority::kCommon}};
}

Kernel kernel(std::string name, std::vector<std::string> quick, std::vector<std::string> standard) {
  return {.name = std::move(name),
          .parse = [](Parameters& parameters) { return std::make_unique<Normalise>(parameters); },
          .quick = std::move(quick),
          .standard = std::move(standard),
          .draw = draw,
          .calibration = grids};
}

}  // namespace

Normalise::Normalise(Parameters& parameters)
    : shape(parameters.shape("a", 1, 4)),
      length(static_cast<std::uint32_t>(parameters.product("the length of a row", {shape[0]}, 1 << 20))) {
  family = parameters.kernel();
  output = {parameters.product("the elements of a", shape, kMostElements), 4, length};
  inputs = {output};
  pick_shape = {.m = rows(), .k = length};
}

void Normalise::generate(std::size_t /*input*/, Data data, std::uint64_t first, std::span<std::byte> elements) const {
  const auto all = elements_of<float>(elements);
  for_each_row(first, all.size(), length, [&](auto row, auto column, auto done, auto count) {
    fill(all.subspan(done, count),
         [column, values = RowValues(*this, data, row)](std::uint32_t i) { return values(column + i); });
  });
}

std::unique_ptr<Check> Normalise::check(Data data, const Variant& /*variant*/) const {
  return std::make_unique<NormaliseCheck>(*this, data);
}

std::vector<Kernel> normalise_kernels() {
  return {kernel("softmax", {"a=1001x7"}, {"a=151936x3", "a=4096x512x8"}),
          kernel("rms_norm", {"a=896x7"}, {"a=128x32x512", "a=4096x512"})};
}

}  // namespace vkvet
