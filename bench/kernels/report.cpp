#include "bench/kernels/report.hpp"

#include <algorithm>
#include <cmath>

#include "base/text/text.hpp"

namespace vkvet {
namespace {

using Number = std::optional<double>;
using Precision = PickFigures CaseFigures::*;

std::string row(const std::vector<std::string>& cells) { return "| " + join(cells, " | ") + " |\n"; }

std::string heading(const std::vector<std::string>& cells) {
  return '\n' + row(cells) + row(std::vector<std::string>(cells.size(), "---"));
}

std::string text_of(Number value, int decimals = 2) { return value ? formatted("{:.{}f}", *value, decimals) : "-"; }

std::string microseconds(Number value) { return text_of(value, value < 100.0 ? 1 : 0); }

Number ratio(Number dividend, Number divisor) { return dividend && divisor ? Number(*dividend / *divisor) : Number(); }

class Ratios {
 public:
  void add(Number ratio) {
    if (ratio) {
      ratios_.push_back(*ratio);
    }
  }

  Number geometric_mean() const {
    double logarithms = 0;
    for (const double ratio : ratios_) {
      logarithms += std::log(ratio);
    }
    return ratios_.empty() ? Number() : std::exp(logarithms / static_cast<double>(ratios_.size()));
  }
  Number lowest() const { return ratios_.empty() ? Number() : std::ranges::min(ratios_); }
  Number highest() const { return ratios_.empty() ? Number() : std::ranges::max(ratios_); }

 private:
  std::vector<double> ratios_;
};

struct Summary {
  std::size_t cases = 0;
  std::size_t allowed = 0;
  Ratios ggml_over_pick;
  Ratios ggml_over_best;
  Ratios pick_over_best;

  void add(const PickFigures& ours, Number ggml_us) {
    ++cases;
    allowed += ours.verdict == "allow" ? 1 : 0;
    ggml_over_pick.add(ratio(ggml_us, ours.pick.us));
    ggml_over_best.add(ratio(ggml_us, ours.best.us));
    pick_over_best.add(ratio(ours.pick.us, ours.best.us));
  }

  std::string as_row(const std::string& name) const {
    return row({name, std::to_string(cases), std::to_string(allowed), text_of(ggml_over_pick.geometric_mean()),
                text_of(ggml_over_pick.lowest()), text_of(ggml_over_best.geometric_mean()),
                text_of(pick_over_best.geometric_mean()), text_of(pick_over_best.highest())});
  }
};

std::string summary_table(std::span<const CaseFigures> cases, Precision precision, const std::string& title) {
  Summary all;
  std::map<std::string, Summary> groups;
  for (const CaseFigures& each : cases) {
    all.add(each.*precision, each.ggml_us);
    groups[each.group].add(each.*precision, each.ggml_us);
  }
  std::string text =
      heading({title, "Cases", "`allow`", "ggml / pick", "Lowest", "ggml / best", "Pick / best", "Highest"});
  for (const auto& [group, summary] : groups) {
    text += summary.as_row(group);
  }
  return text + all.as_row("**All**");
}

std::string case_table(std::span<const CaseFigures> cases) {
  std::string text = heading({"Case", "Pick", "Pick, us", "Best, us", "ggml, us", "ggml / pick", "Floor, us",
                              "Full precision: pick, us", "Best, us"});
  for (const CaseFigures& each : cases) {
    const auto& [verdict, pick, best] = each.reduced_precision;
    text += row({"`" + each.case_id + "`", verdict == "allow" ? pick.variant : concat(pick.variant, " (", verdict, ")"),
                 microseconds(pick.us), microseconds(best.us), microseconds(each.ggml_us),
                 text_of(ratio(each.ggml_us, pick.us)), microseconds(each.floor_us),
                 microseconds(each.full_precision.pick.us), microseconds(each.full_precision.best.us)});
  }
  return text;
}

std::string verdict_table(std::span<const VerdictFigures> verdicts) {
  std::string text = heading({"Verdict on", "Ours, s", "ggml, s", "Ratio"});
  for (const auto& [list, seconds, ggml_seconds] : verdicts) {
    text += row({list, text_of(seconds), text_of(ggml_seconds, 1), text_of(ratio(ggml_seconds, seconds), 1)});
  }
  return text;
}

}  // namespace

std::string markdown_tables(const Figures& figures) {
  std::string text = formatted("{}: a copy moves {:.0f} GB/s, and a loop of multiplications reaches {:.0f} GFLOP/s.\n",
                               figures.device, figures.copy_gb_per_s, figures.multiply_gflop_per_s);
  if (!figures.cases.empty()) {
    text += summary_table(figures.cases, &CaseFigures::reduced_precision, "With reduced precision");
    text += summary_table(figures.cases, &CaseFigures::full_precision, "With full precision");
    text += case_table(figures.cases);
  }
  if (!figures.verdicts.empty()) {
    text += verdict_table(figures.verdicts);
  }
  for (const std::string& failure : figures.failures) {
    text += "\nFailed: " + failure + '\n';
  }
  return text;
}

}  // namespace vkvet
