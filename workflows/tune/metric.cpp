#include "workflows/tune/metric.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/core/error.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace {

constexpr std::string_view kUnitsOfTime = "ns us µs μs ms msec s sec secs second seconds milliseconds microseconds min";
constexpr std::size_t kLongestUnit = 24;

std::optional<double> positive_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_whole_text = error == std::errc() && end == text.data() + text.size();
  return is_whole_text && std::isfinite(number) && number > 0 ? std::optional(number) : std::nullopt;
}

// The word that `text` starts with.
std::string_view leading_word(std::string_view text) {
  text = text.substr(0, kLongestUnit);
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_first_of(" \t\r\n,;.)]"));
}

}  // namespace

Metric::Metric(const MetricRequest& request) : lower_is_better_(request.lower_is_better) {
  try {
    if (!request.pattern.empty()) {
      pattern_.emplace(request.pattern);
    }
  } catch (const std::invalid_argument& error) {
    throw InputError(concat("--metric: ", printable(error.what())));
  }
}

void Metric::choose_by(const ProgramRun& first_run) {
  benchmark_ = pattern_ ? nullptr : engine_of(first_run.vulkan.clients);
  first_ = figures_in(first_run);
  if (first_.empty() && pattern_) {
    throw InputError(
        "--metric finds no figure in the command's output. Its first group, or else all that it matches, must be a "
        "number above zero such as 12.5, as in --metric '([0-9.]+) tokens per second'");
  }
  if (first_.empty()) {
    benchmark_ = nullptr;
    first_ = figures_in(first_run);
  }
}

std::optional<Figures> Metric::read(const ProgramRun& run) const {
  Figures figures = figures_in(run);
  // A program may choose its unit by the size of the figure.
  const bool is_like_first = std::ranges::equal(figures, first_, [](const Figure& one, const Figure& other) {
    return one.name == other.name && one.unit == other.unit;
  });
  return is_like_first ? std::optional(std::move(figures)) : std::nullopt;
}

std::string Metric::describe() const {
  std::vector<std::string> names(first_.size());
  std::ranges::transform(first_, names.begin(), &Figure::name);
  const Figure& figure = first_.front();
  return formatted("{}{}{}, where {} is better", join(names, " and "), figure.unit.empty() ? "" : " in ", figure.unit,
                   figure.lower_is_better ? "lower" : "higher");
}

Figures Metric::figures_in(const ProgramRun& run) const {
  if (is_wall_time()) {
    return {{.name = "wall time", .unit = "s", .value = run.work().duration.count(), .lower_is_better = true}};
  }
  std::vector<std::string_view> texts{run.work().output, run.work().errors};
  if (run.test) {
    const CommandRun& other = run.served ? run.program : *run.test;
    texts.insert(texts.end(), {other.output, other.errors});
  }
  for (const std::string_view text : texts) {
    if (Figures figures = pattern_ ? find_pattern(text) : benchmark_->read_benchmark(text); !figures.empty()) {
      return figures;
    }
  }
  return {};
}

// The last match counts: programs print their progress first, and their summary last.
Figures Metric::find_pattern(std::string_view text) const {
  std::string_view last;
  for (auto match = pattern_->find(text); match && match->start < text.size();
       match = pattern_->find(text, std::max(match->end(), match->start + 1))) {
    const std::string_view number = trimmed((*match)[match->groups.size() > 1 ? 1 : 0]);
    last = positive_number(number) ? number : last;
  }
  if (last.empty()) {
    return {};
  }
  const std::string_view word = leading_word(text.substr(last.data() + last.size() - text.data()));
  const bool is_time = std::ranges::count(split(kUnitsOfTime, ' '), lower_case(text_before(word, '/'))) > 0;
  const bool is_unit = is_time || word.find('/') != std::string_view::npos;
  return {{.name = "the metric",
           .unit = is_unit ? printable(word) : "",
           .value = *positive_number(last),
           .lower_is_better = lower_is_better_.value_or(is_time)}};
}

}  // namespace vkvet
