#include "workflows/tune/report.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "workflows/program/apply_advice.hpp"
#include "workflows/program/subject_report.hpp"

namespace vkvet {
namespace {

using Standing = Contender::Standing;

// In the order of Contender::Standing.
constexpr std::array<std::string_view, 7> kStandingNames{"untried",     "failed",    "no_gain",  "promising",
                                                         "unconfirmed", "trade_off", "confirmed"};
// In the order of SpeedDifference.
constexpr std::array<std::string_view, 3> kDifferenceNames{"same", "faster", "slower"};
constexpr std::size_t kMostOthersInTable = 3;

Settings settings_of(const TuneResult& result, const Contender& contender) {
  return settings_with(result.candidates, contender.changes);
}

std::vector<const Contender*> with_standing(const TuneResult& result, Standing standing) {
  std::vector<const Contender*> found;
  for (const Contender& contender : result.contenders) {
    if (contender.standing == standing) {
      found.push_back(&contender);
    }
  }
  return found;
}

// Three digits or more, and no exponent.
std::string figure_text(double value) {
  const int decimals = std::max(0, 2 - static_cast<int>(std::floor(std::log10(value))));
  return formatted("{:.{}f}", value, decimals);
}

// Only a difference that fresh rounds confirmed is shown as a ratio.
std::string cell(const FigureComparison& figure, Standing standing) {
  std::string value = figure_text(figure.after.value);
  if (standing == Standing::kPromising) {
    return value;
  }
  return figure.difference == SpeedDifference::kSame ? value + " (same)"
                                                     : formatted("{} ({:.2f}x)", value, figure.speedup);
}

std::string table_text(const TuneResult& result) {
  std::vector<const Contender*> others = with_standing(result, Standing::kPromising);
  std::ranges::sort(others, std::greater(), [](const Contender* each) { return overall_speedup(each->comparison); });
  others.resize(std::min(others.size(), kMostOthersInTable));
  const std::pair<std::vector<const Contender*>, std::string> groups[]{
      {with_standing(result, Standing::kConfirmed), "confirmed"},
      {with_standing(result, Standing::kTradeOff), "a trade-off"},
      {with_standing(result, Standing::kUnconfirmed), "no gain in fresh rounds"},
      {others, "looked faster; not confirmed"}};

  // The runs that a winner is compared with are those of its own rounds.
  Figures unchanged = result.unchanged;
  if (const Contender* winner = result.winner()) {
    std::ranges::transform(winner->comparison, unchanged.begin(), &FigureComparison::before);
  }
  Table table{{"settings"}, {"no change"}};
  for (const Figure& figure : unchanged) {
    table[0].push_back(figure.unit.empty() ? figure.name : concat(figure.name, ", ", figure.unit));
    table[1].push_back(figure_text(figure.value));
  }
  for (const auto& [contenders, remark] : groups) {
    for (const Contender* contender : contenders) {
      std::vector<std::string> row{describe(settings_of(result, *contender))};
      for (const FigureComparison& figure : contender->comparison) {
        row.push_back(cell(figure, contender->standing));
      }
      row.push_back(remark);
      table.push_back(std::move(row));
    }
  }
  return terminal_table(table, "  ");
}

std::string rest_text(const TuneResult& result) {
  std::string text;
  for (const Contender* failed : with_standing(result, Standing::kFailed)) {
    text += printable(formatted("With {}, {}.", describe(settings_of(result, *failed)), failed->failure)) + '\n';
  }
  if (const std::size_t count = with_standing(result, Standing::kNoGain).size(); count > 0) {
    text += formatted("{} showed no gain; --json lists them.\n", count_of(count, "other setting"));
  }
  if (const std::size_t count = with_standing(result, Standing::kUntried).size(); count > 0) {
    const bool ran_out = !result.interrupted && result.error.empty();
    text +=
        formatted("Not tried: {}.{}\n", count_of(count, "setting"), ran_out ? " A larger --budget tries more." : "");
  }
  return text;
}

std::string conclusion(const ProgramRequest& request, const TuneResult& result) {
  const Contender* winner = result.winner();
  if (winner == nullptr) {
    std::string text = result.interrupted ? "Interrupted before any gain was confirmed; nothing is saved.\n"
                                          : "No setting was confirmed to be faster; nothing is saved.\n";
    for (const Contender* trade_off : with_standing(result, Standing::kTradeOff)) {
      text += formatted("If only the faster figure matters, tune a command that measures it alone, or run:\n  {}\n",
                        command_with(request, settings_with(result.candidates, trade_off->changes, result.cures)));
    }
    return text;
  }
  std::string text = formatted("Fastest: {}\n", printable(describe(result.settings)));
  if (changes_precision(result.candidates, winner->changes)) {
    text += "It changes the precision of the program's arithmetic, so results may differ slightly.\n";
  }
  if (result.has_undefined_shader) {
    text += kUndefinedShaderWarning;
  } else if (result.dispatches_checked) {
    text += "A sample of its dispatches agrees with the reference, with that and without.\n";
  } else if (!result.results_checked) {
    text += "The program's results were not checked; --expect, --reference or --test does that.\n";
  }
  return text + how_to_apply(request, settings_with(result.candidates, winner->changes, result.cures));
}

Json figures_json(const RunComparison& comparison) {
  Json figures = Json::array();
  for (const FigureComparison& figure : comparison) {
    figures.push_back({{"name", figure.before.name},
                       {"unit", figure.before.unit},
                       {"before", figure.before.value},
                       {"after", figure.after.value},
                       {"speedup", figure.speedup},
                       {"difference", kDifferenceNames.at(static_cast<std::size_t>(figure.difference))}});
  }
  return figures;
}

}  // namespace

std::string tuning_text(const ProgramRequest& request, const TuneResult& result) {
  std::string text = subject_text(result.vulkan);
  text += formatted("{} in {:.0f} s", count_of(result.runs, "run"), result.time.count());
  text +=
      result.cures.empty() ? "\n" : formatted(", each with the saved cure: {}\n", printable(describe(result.cures)));
  if (!result.unchanged.empty()) {
    text += concat("\n", table_text(result), rest_text(result));
  }
  text += concat("\n", conclusion(request, result));
  for (const std::string& note : result.notes) {
    text += printable(note) + '\n';
  }
  return text;
}

Json tuning_json(const TuneResult& result) {
  Json tried = Json::array();
  for (const Contender& contender : result.contenders) {
    tried.push_back({{"settings", settings_json(settings_of(result, contender))},
                     {"standing", kStandingNames.at(static_cast<std::size_t>(contender.standing))},
                     {"figures", figures_json(contender.comparison)},
                     {"failure", contender.failure.empty() ? Json() : Json(contender.failure)}});
  }
  const Contender* winner = result.winner();
  Json document = subject_json(result.vulkan);
  document.update({{"settings", settings_json(result.settings)},
                   {"speedup", winner != nullptr ? confirmed_speedup(winner->comparison) : 1.0},
                   {"figures", figures_json(winner != nullptr ? winner->comparison : RunComparison())},
                   {"changes_precision", winner != nullptr && changes_precision(result.candidates, winner->changes)},
                   {"results_checked", result.results_checked || result.dispatches_checked},
                   {"interrupted", result.interrupted},
                   {"runs", result.runs},
                   {"seconds", result.time.count()},
                   {"candidates", tried}});
  return document;
}

}  // namespace vkvet
