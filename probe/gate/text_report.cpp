// The reports for a terminal and in Markdown.

#include <algorithm>

#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "probe/gate/report_parts.hpp"

namespace vkvet {
namespace {

// GitHub refuses a job summary over 1 MiB, and nobody reads that far.
constexpr std::size_t kMostRows = 40;

Table table_of(const Section& section) {
  Table table{kColumns};
  for (const Judgement* judged : section.rows) {
    table.push_back(cells_of(*judged));
  }
  return table;
}

// Returns a line that counts what it took away, or nothing.
std::string shorten(Table& table) {
  const std::size_t rows = table.size() - 1;
  table.resize(std::min(rows, kMostRows) + 1);
  return rows > kMostRows ? formatted("and {} more\n", rows - kMostRows) : "";
}

std::string terminal_section(const std::string& title, Table table) {
  const std::string rest = shorten(table);
  return concat("\n", title, "\n", terminal_table(table, "  "), rest);
}

// New failures need no table, since what was expected of them all is a pass.
std::string terminal_section(const Section& section) {
  const Standing standing = section.rows.front()->standing;
  if (standing > Standing::kSlower) {
    return concat("\n", section.title, "\n");
  }
  if (standing == Standing::kNewFailure) {
    return concat("\n", section.title, "\n", failure_groups_text(section.causes));
  }
  return terminal_section(section.title, table_of(section));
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

std::string markdown_causes(std::span<const FailureGroup> causes) {
  std::string text;
  for (const FailureGroup& group : causes.first(std::min(causes.size(), kMostRows))) {
    text += concat("- ", markdown_text(describe_members(group)), "\n");
    for (const std::string& line : describe_cause(group)) {
      text += concat("  - ", markdown_text(line), "\n");
    }
  }
  return text.empty() ? "" : text + '\n';
}

std::string markdown_section(const std::string& title, Table table, std::span<const FailureGroup> causes = {}) {
  const std::string rest = shorten(table);
  table.insert(table.begin() + 1, std::vector<std::string>(table.front().size(), "---"));
  std::string text = concat("\n#### ", title, "\n\n", markdown_causes(causes));
  for (std::vector<std::string>& row : table) {
    std::ranges::transform(row, row.begin(), markdown_text);
    text += concat("| ", join(row, " | "), " |\n");
  }
  return rest.empty() ? text : concat(text, "\n", rest);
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
      text += terminal_section(section);
    }
    if (!gate.statistics.empty()) {
      text += terminal_section(statistics_title(gate), statistics_table(gate));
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
      text += markdown_section(section.title, table_of(section), section.causes);
    }
    if (!gate.statistics.empty()) {
      text += markdown_section(statistics_title(gate), statistics_table(gate));
    }
  }
  return text;
}

}  // namespace vkvet
