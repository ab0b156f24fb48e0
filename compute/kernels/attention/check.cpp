// The reference for attention, in double, and its tolerance. docs/kernels.md derives the bound.

#include <array>
#include <cmath>
#include <mutex>

#include "compute/kernels/attention/attention.hpp"
#include "compute/kernels/common/host.hpp"

namespace vkvet {
namespace {

constexpr double kUlp = 0x1p-23;
constexpr double kHalfUlp = 0x1p-10;

// Where a row of the result finds its inputs, in rows of each.
struct Place {
  Place(const Attention& problem, std::uint64_t row) : head(row % problem.heads) {
    const std::uint64_t batch = row / problem.heads / problem.n;
    query = (batch * problem.heads + head) * problem.n + row / problem.heads % problem.n;
    first_key = (batch * problem.kv_heads + head / problem.sharing()) * problem.kv;
    mask = problem.mask_row(row / problem.heads);
  }

  std::uint64_t head;
  std::uint64_t query;
  std::uint64_t first_key;
  Attention::MaskRow mask;
};

// The weights exp(score) of one row's visible keys.
struct Weights {
  std::vector<double> of_key;  // From the first visible one.
  double of_sink = 0;
  double heaviest = 0;
  double lightest = HUGE_VAL;
  double product_error = 0;  // How far a score may be off because q k' is not exact.

  void set(std::size_t i, double weight) {
    of_key[i] = weight;
    widen_range(weight);
  }

  void set_sink(double weight) {
    of_sink = weight;
    widen_range(weight);
  }

  void widen_range(double weight) {
    heaviest = std::max(heaviest, weight);
    lightest = std::min(lightest, weight);
  }

  // A lighter weight may be flushed to zero, with a margin for its own error.
  double floor(bool narrowed) const { return heaviest * (narrowed ? 0x1.1p-14 : 0x1p-100); }
};

struct Sum {
  double value = 0;
  double magnitude = 0;
  double flushable = 0;  // The part of the magnitude that comes from weights below the floor.

  void add(double term, bool below_floor) {
    value += term;
    magnitude += std::abs(term);
    flushable += below_floor ? std::abs(term) : 0;
  }
};

// A row of the result is columns[i] / total.
struct Row {
  std::vector<Sum> columns;
  Sum total;
  double terms = 0;  // The most that are not zero in one column.
};

// How far an element may be off, relative to the magnitude of its terms, if no weight is flushed.
double relative_bound(const Attention& problem, const Weights& weights, double terms, bool narrowed) {
  const double in_split = std::min(problem.kv, Attention::kMostKeysInSplit);
  // Sixteen lanes share the merging of the splits, of which there is at most one for each block.
  const double merges = problem.kv / (16.0 * Attention::kLeastKeyBlock) + 32;
  const double rescalings = in_split / Attention::kLeastKeyBlock + merges;
  const double largest_score = std::max(std::log(weights.heaviest), -std::log(weights.lightest)) + 2;
  const double of_weight =
      weights.product_error + (32 * largest_score + 4 * rescalings) * kUlp + (narrowed ? kHalfUlp : 0);
  const double additions = in_split + std::min(terms, in_split) + 2 * merges;
  return std::expm1(2 * of_weight + (additions + 16) * kUlp);
}

class AttentionCheck : public Check {
 public:
  AttentionCheck(const Attention& problem, Data data, bool narrowed)
      : problem_(&problem), data_(data), narrowed_(narrowed) {}

  std::optional<Mismatch> inspect(std::uint64_t first, std::span<const std::byte> elements) override {
    const auto all = elements_of<float>(elements);
    const std::uint32_t dv = problem_->dv;
    // Rows are taken head by head of k, whose exact inputs are then made once.
    std::multimap<std::uint64_t, std::uint64_t> rows;
    for (std::uint64_t row = first / dv; row < (first + all.size()) / dv; ++row) {
      rows.emplace(Place(*problem_, row).first_key, row);
    }
    std::optional<Mismatch> earliest;
    ExactHead head;
    Weights weights;
    for (const auto& [first_key, row] : rows) {
      const Place place(*problem_, row);
      weights = {std::move(weights.of_key)};
      weights.of_key.resize(place.mask.end - place.mask.first);
      if (problem_->has_sinks) {
        weights.set_sink(std::exp(static_cast<double>(problem_->sink(data_, place.head))));
      }
      Row expected = data_.kind == Data::Kind::kReal ? real_row(place, weights) : exact_row(place, head, weights);
      expected.total.add(weights.of_sink, weights.of_sink < weights.floor(narrowed_));
      const auto found = compare(row * dv, all.subspan(row * dv - first, dv), expected, weights);
      if (found && (!earliest || found->index < earliest->index)) {
        earliest = found;
      }
    }
    return earliest;
  }

  bool is_costly() const override { return true; }

  void annotate(Result& result) const override {
    if (data_.kind == Data::Kind::kReal) {
      result.error = largest_error_;
    }
  }

 private:
  struct ExactHead {
    std::optional<std::uint64_t> first_key;
    std::vector<std::uint64_t> key_signs;  // Of one key after another.
    std::vector<Attention::SparseValue> values;
    std::uint32_t terms = 0;
  };

  void load(ExactHead& head, std::uint64_t first_key) const {
    head = {first_key};
    const std::size_t words = problem_->sign_words();
    head.key_signs.resize(problem_->kv * words);
    std::vector<std::uint32_t> terms(problem_->dv);
    for (std::uint64_t row = first_key; row < first_key + problem_->kv; ++row) {
      problem_->signs(Attention::kKeys, data_, row,
                      std::span(head.key_signs).subspan((row - first_key) * words, words));
      head.values.push_back(problem_->sparse_value(data_, row));
      ++terms[head.values.back().column];
    }
    head.terms = std::ranges::max(terms);
  }

  // A product is set by how many signs differ, so its exponential comes from a table.
  void weigh_exactly(const Place& place, const ExactHead& head, Weights& weights) const {
    const double d = problem_->d;
    const double unit = problem_->query_magnitude(place.query) / std::sqrt(d);
    std::vector<double> of_product{std::exp(unit * d)};
    for (const double ratio = std::exp(-2 * unit); of_product.size() <= problem_->d;) {
      of_product.push_back(of_product.back() * ratio);
    }
    std::array<double, 8> of_bias{};
    for (std::uint32_t step = 0; step < of_bias.size(); ++step) {
      of_bias.at(step) = std::exp(static_cast<double>(Attention::MaskRow::bias(step)));
    }
    std::vector<std::uint64_t> query(problem_->sign_words());
    problem_->signs(Attention::kQueries, data_, place.query, query);
    vectorised([&] {
      for (std::uint32_t key = place.mask.first; key < place.mask.end; ++key) {
        const std::uint64_t* of_key = &head.key_signs[key * query.size()];
        int differing = 0;
        for (const std::uint64_t word : query) {
          differing += std::popcount(word ^ *of_key++);
        }
        weights.set(key - place.mask.first, of_product[differing] * of_bias[place.mask.step(key)]);
      }
    });
  }

  Row exact_row(const Place& place, ExactHead& head, Weights& weights) const {
    if (head.first_key != place.first_key) {
      load(head, place.first_key);
    }
    weigh_exactly(place, head, weights);
    std::vector<Sum> sums(problem_->dv);
    Sum total;
    const double floor = weights.floor(narrowed_);
    for (std::uint32_t key = place.mask.first; const double weight : weights.of_key) {
      const auto [column, value] = head.values[key++];
      sums[column].add(weight * value, weight < floor);
      total.add(weight, weight < floor);
    }
    for (std::uint32_t column = problem_->value_period(); column < problem_->dv; ++column) {
      sums[column] = sums[column - problem_->value_period()];
    }
    return {std::move(sums), total, static_cast<double>(head.terms)};
  }

  Row real_row(const Place& place, Weights& weights) const {
    const double d = problem_->d;
    std::vector<float> query(problem_->d);
    std::vector<float> other(problem_->d);
    problem_->values(Attention::kQueries, data_, place.query, query);
    for (std::uint32_t key = place.mask.first; key < place.mask.end; ++key) {
      problem_->values(Attention::kKeys, data_, place.first_key + key, other);
      Sum product;
      for (std::size_t i = 0; i < query.size(); ++i) {
        product.add(static_cast<double>(query[i]) * other[i], false);
      }
      const double bias = Attention::MaskRow::bias(place.mask.step(key));
      weights.set(key - place.mask.first, std::exp(product.value / std::sqrt(d) + bias));
      const double error = ((d + 8) * kUlp + (narrowed_ ? kHalfUlp : 0)) * product.magnitude / std::sqrt(d);
      weights.product_error = std::max(weights.product_error, error);
    }
    other.resize(problem_->dv);
    Row row{.columns = std::vector<Sum>(problem_->dv), .terms = static_cast<double>(weights.of_key.size())};
    const double floor = weights.floor(narrowed_);
    for (std::uint64_t key = place.first_key + place.mask.first; const double weight : weights.of_key) {
      problem_->values(Attention::kValues, data_, key++, other);
      for (std::size_t i = 0; i < other.size(); ++i) {
        row.columns[i].add(weight * other[i], weight < floor);
      }
      row.total.add(weight, weight < floor);
    }
    return row;
  }

  std::optional<Mismatch> compare(std::uint64_t first, std::span<const float> actual, const Row& row,
                                  const Weights& weights) {
    const double relative = relative_bound(*problem_, weights, row.terms, narrowed_);
    const double total = row.total.value;
    const double flushed = row.total.flushable / (total - row.total.flushable);
    double largest = 0;
    for (std::size_t i = 0; i < actual.size(); ++i) {
      const auto [value, magnitude, flushable] = row.columns[i];
      const double bound = (relative * magnitude + (1 + relative) * (flushable + flushed * magnitude)) / total;
      const double error = std::abs(actual[i] - value / total);
      if (std::isnan(error) || error > bound + 0x1p-100) {
        return wrong_value(first + i, value / total, actual[i]);
      }
      largest = magnitude > 0 ? std::max(largest, error * total / magnitude) : largest;
    }
    const std::scoped_lock lock(mutex_);
    largest_error_ = std::max(largest_error_, largest);
    return std::nullopt;
  }

  const Attention* problem_;
  Data data_;
  bool narrowed_;  // Whether q and the weights pass through f16.
  std::mutex mutex_;
  double largest_error_ = 0;
};

}  // namespace

std::unique_ptr<Check> Attention::check(Data data, const Variant& variant) const {
  return std::make_unique<AttentionCheck>(*this, data, variant.reduced_precision);
}

}  // namespace vkvet
