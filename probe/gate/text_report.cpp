// The reports for a terminal and in Markdown.

#include <algorithm>

#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "probe/gate/report_parts.hpp"

namespace vkvet {
namespace {

// GitHub refuses a job summary over 1 MiB, and nobody reads that far.
constexpr std::size_t kMostRows = 40;

Table first_rows(const Section& section) {
  Table table{kColumns};
  std::ranges::transform(std::span(section.rows).first(std::min(section.rows.size(), kMostRows)),
                         std::back_inserter(table), [](const Judgement* judged) { return cells_of(*judged); });
  return table;
}

std::string rows_left(const Section& section) {
  return section.rows.size() > kMostRows ? formatted("and {} more\n", section.rows.size() - kMostRows) : "";
}

// Character references end markup, links, mentions and table cells alike.
std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    const bool is_markup = std::string_view(R"(\`*_[]<>|&~#!$)").find(c) != std::string::npos;
    escaped += is_markup ? formatted("&#{};", int{c}) : std::string(1, c);
  }
  return escaped;
}

}  // namespace

std::string terminal_report(const GateReport& report) {
  std::string text;
  for (const Gate& gate : report.gates) {
    text += formatted("\n{}: {}\n", printable(title_of(gate)), to_string(gate.verdict()));
    for (const std::string& fact : facts_of(gate)) {
      text += printable(fact) + '\n';
    }
    for (const Section& section : sections_of(gate, Standing::kKnownFlake)) {
      const bool is_news = section.rows.front()->standing <= Standing::kSlower;
      text += concat("\n", section.title, "\n",
                     is_news ? terminal_table(first_rows(section), "  ") + rows_left(section) : "");
    }
  }
  return formatted("{}\nGate: {}\n", text, to_string(report.verdict()));
}

std::string markdown_report(const GateReport& report) {
  std::string text = formatted("## vkvet ci: {}\n", with_symbol(report.verdict()));
  text += report.problem.empty() ? "" : concat("\nCould not run: ", markdown_text(report.problem), "\n");
  for (const Gate& gate : report.gates) {
    text += formatted("\n### {}: {}\n\n", markdown_text(title_of(gate)), with_symbol(gate.verdict()));
    for (const std::string& fact : facts_of(gate)) {
      text += concat("- ", markdown_text(fact), "\n");
    }
    for (const Section& section : sections_of(gate, Standing::kKnownFlake)) {
      text += concat("\n#### ", section.title, "\n\n");
      Table table = first_rows(section);
      table.insert(table.begin() + 1, std::vector<std::string>(kColumns.size(), "---"));
      for (std::vector<std::string>& row : table) {
        std::ranges::transform(row, row.begin(), markdown_text);
        text += concat("| ", join(row, " | "), " |\n");
      }
      text += rows_left(section).empty() ? "" : "\n" + rows_left(section);
    }
  }
  return text;
}

}  // namespace vkvet
