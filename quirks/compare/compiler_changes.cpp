#include "quirks/compare/compiler_changes.hpp"

#include <algorithm>

#include "base/text/text.hpp"

namespace vkvet {
namespace {

// A time to compile depends on the driver's cache and on the machine's load, so only a large change of a long one
// counts.
constexpr double kLongCompileMs = 2000;
constexpr double kLeastCompileRatio = 3;

// A result that was only compiled has the tuning that a runtime starts with, so a change of that tuning counts.
bool are_comparable(const Result& before, const Result& after) {
  const bool only_compiled = before.outcome == Outcome::kCompiled && after.outcome == Outcome::kCompiled;
  return !before.statistics.empty() && !after.statistics.empty() && (only_compiled || before.tuning == after.tuning);
}

bool differ(ShaderStatistics::Figure before, ShaderStatistics::Figure after) {
  if (!before || !after) {
    return false;
  }
  return static_cast<double>(std::max(*before, *after)) > kLeastRatio * static_cast<double>(std::min(*before, *after));
}

bool compile_times_differ(double before_ms, double after_ms) {
  const auto [shorter, longer] = std::minmax(before_ms, after_ms);
  return longer > kLongCompileMs && longer > kLeastCompileRatio * shorter;
}

}  // namespace

std::optional<Change> compare_spills(const Result& before, const Result& after) {
  const ShaderStatistics old_total = total_of(before.statistics);
  const ShaderStatistics new_total = total_of(after.statistics);
  if (!are_comparable(before, after) || !differ(old_total.spills, new_total.spills)) {
    return std::nullopt;
  }
  const std::uint64_t old_spills = *old_total.spills;
  const std::uint64_t new_spills = *new_total.spills;
  return Change{.subject = subject_of(after),
                .before = count_of(old_spills, "spill"),
                .after = count_of(new_spills, "spill"),
                .detail = "most in " + (new_spills > old_spills ? new_total : old_total).shader,
                // One is added so that it is finite from none.
                .ratio = (static_cast<double>(new_spills) + 1) / (static_cast<double>(old_spills) + 1)};
}

bool spills_more(const Result& before, const Result& after) {
  const std::optional<Change> change = compare_spills(before, after);
  return change && change->ratio > 1;
}

std::optional<Change> compare_statistics(const Result& before, const Result& after) {
  if (!are_comparable(before, after)) {
    return std::nullopt;
  }
  const ShaderStatistics old_total = total_of(before.statistics);
  const ShaderStatistics new_total = total_of(after.statistics);
  std::vector<std::string> names;
  std::vector<std::string> old_values;
  std::vector<std::string> new_values;
  for (const ShaderFigure& figure : kShaderFigures) {
    if (figure.member != &ShaderStatistics::spills && differ(old_total.*figure.member, new_total.*figure.member)) {
      names.emplace_back(figure.name);
      old_values.push_back(std::to_string(*(old_total.*figure.member)));
      new_values.push_back(std::to_string(*(new_total.*figure.member)));
    }
  }
  if (compile_times_differ(old_total.compile_ms, new_total.compile_ms)) {
    names.emplace_back("time to compile");
    old_values.push_back(format_microseconds(old_total.compile_ms * 1e3));
    new_values.push_back(format_microseconds(new_total.compile_ms * 1e3));
  }
  if (names.empty()) {
    return std::nullopt;
  }
  return Change{
      .subject = subject_of(after), .before = join(old_values), .after = join(new_values), .detail = join(names)};
}

}  // namespace vkvet
