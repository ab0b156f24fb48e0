#include "probe/gate_reports.hpp"

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "probe/summary.hpp"
#include "quirks/comparison.hpp"
#include "quirks/reproduction.hpp"
#include "quirks/setup.hpp"
#include "quirks/table.hpp"
#include "quirks/text.hpp"

namespace vkvet {
namespace {

// GitHub refuses a job summary over 1 MiB, and nobody reads that far.
constexpr std::size_t kMostRows = 40;

constexpr std::string_view kHtmlHead = R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>vkvet ci</title><style>
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }
body { max-width: 80rem; margin: 2rem auto; padding: 0 1rem }
h2 { font-size: 1.15rem; margin: 2rem 0 0 }
summary { cursor: pointer; font-weight: 600; margin-top: .7rem }
td summary { font-weight: normal; margin: 0 }
table { border-collapse: collapse; width: 100%; margin-top: .4rem }
th { position: sticky; top: 0; background: Canvas }
th, td { text-align: left; vertical-align: top; padding: .25rem .6rem; border-bottom: 1px solid #8884 }
td:first-child, pre { font: 13px/1.6 ui-monospace, monospace; overflow-wrap: anywhere; white-space: pre-wrap }
td:first-child { width: 42% }
td:nth-child(2), td:nth-child(3) { white-space: nowrap }
.passed { color: light-dark(#16702f, #5fd07e) }
.failed { color: light-dark(#b3202a, #ff8c8c) }
.incomplete { color: light-dark(#855a00, #e8b94f) }
</style></head>
)";

struct Section {
  std::string title;
  bool fails_gate = false;
  std::vector<const Judgement*> rows;
};

// Those that are not empty, up to `last`.
std::vector<Section> sections_of(const Gate& gate, Standing last) {
  std::map<Standing, std::vector<const Judgement*>> by_standing;
  for (const Judgement& judged : gate.judgements) {
    by_standing[judged.standing].push_back(&judged);
  }
  std::vector<Section> sections;
  for (const auto& [standing, rows] : by_standing) {
    if (standing <= last) {
      sections.push_back({formatted("{}: {}", kStandingNames.at(static_cast<std::size_t>(standing)).title, rows.size()),
                          rows.front()->fails_gate, rows});
    }
  }
  return sections;
}

const std::vector<std::string> kColumns{"Result", "Outcome", "Expected", "Detail"};

std::vector<std::string> cells_of(const Judgement& judged) {
  const Result& result = judged.result;
  const auto time = result.median_us();
  return {result.id(), describe_outcome(result), judged.expected.empty() ? "-" : judged.expected,
          result.detail.empty() && time ? format_microseconds(*time) : result.detail};
}

Table first_rows(const Section& section) {
  Table table{kColumns};
  std::ranges::transform(std::span(section.rows).first(std::min(section.rows.size(), kMostRows)),
                         std::back_inserter(table), [](const Judgement* judged) { return cells_of(*judged); });
  return table;
}

std::string rows_left(const Section& section) {
  return section.rows.size() > kMostRows ? formatted("and {} more\n", section.rows.size() - kMostRows) : "";
}

std::string with_symbol(std::string_view verdict) {
  const std::string_view not_passed = verdict == "failed" ? "✗ " : "? ";
  return concat(verdict == "passed" ? "✓ " : not_passed, verdict);
}

std::string title_of(const Gate& gate) { return describe(gate.run.device, gate.run.setup); }

std::vector<std::string> facts_of(const Gate& gate) {
  std::vector<std::string> facts{formatted("Run {}: {}", gate.run.id, count_outcomes(gate.run.results)),
                                 "Baseline: " + gate.baseline};
  if (!gate.incomplete.empty()) {
    facts.push_back("Incomplete: " + gate.incomplete);
  }
  return facts;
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

// XML allows neither most control characters nor U+FFFE and U+FFFF, not even as references.
std::string xml_text(std::string_view text) {
  std::vector<std::string> lines;
  std::ranges::transform(split(text, '\n'), std::back_inserter(lines), printable);
  std::string allowed = join(lines, "\n");
  for (const char* forbidden : {"\uFFFE", "\uFFFF"}) {
    for (auto at = allowed.find(forbidden); at != std::string::npos; at = allowed.find(forbidden, at)) {
      allowed.replace(at, 3, "\uFFFD");
    }
  }
  return allowed;
}

pugi::xml_node add(pugi::xml_node parent, const char* name, std::string_view text = "",
                   const std::map<std::string, std::string>& attributes = {}) {
  pugi::xml_node node = parent.append_child(name);
  for (const auto& [key, value] : attributes) {
    node.append_attribute(key) = xml_text(value);
  }
  if (!text.empty()) {
    node.text() = xml_text(text);
  }
  return node;
}

std::string evidence_of(const Run& run, const Result& result) {
  return concat(reproducing_command(run, result), result.log.empty() ? "" : "\n\n", result.log);
}

void add_html_section(pugi::xml_node body, const Run& run, const Section& section) {
  pugi::xml_node details = add(body, "details");
  if (section.fails_gate) {
    details.append_attribute("open");
  }
  add(details, "summary", section.title, {{"class", section.fails_gate ? "failed" : ""}});
  const pugi::xml_node table = add(details, "table");
  const pugi::xml_node heading = add(table, "tr");
  for (const std::string& column : kColumns) {
    add(heading, "th", column);
  }
  for (const Judgement* judged : section.rows) {
    const pugi::xml_node row = add(table, "tr");
    for (const std::string& cell : cells_of(*judged)) {
      add(row, "td", cell);
    }
    if (is_failure(judged->result.outcome)) {
      const pugi::xml_node more = add(row.last_child(), "details");
      add(more, "summary", "Command and driver output");
      add(more, "pre", evidence_of(run, judged->result));
    }
  }
}

void add_test_case(pugi::xml_node suite, const Gate& gate, const Judgement& judged) {
  const Result& result = judged.result;
  const pugi::xml_node test = add(suite, "testcase", "",
                                  {{"classname", title_of(gate)},
                                   {"name", result.id()},
                                   {"time", formatted("{:.3f}", result.verdict_ms.value_or(0) / 1000)}});
  const std::string_view kind = kStandingNames.at(static_cast<std::size_t>(judged.standing)).key;
  const std::string message = concat(describe_outcome(result), judged.expected.empty() ? "" : ", expected ",
                                     judged.expected, result.detail.empty() ? "" : ": ", result.detail);
  if (judged.fails_gate) {
    add(test, "failure", evidence_of(gate.run, result), {{"type", std::string(kind)}, {"message", message}});
  } else if (result.outcome != Outcome::kPass) {
    add(test, "skipped", "", {{"message", message}});
  }
}

void add_error_case(pugi::xml_node suite, const std::string& name, const std::string& message) {
  add(add(suite, "testcase", "", {{"classname", name}, {"name", "the probe ran to its end"}}), "error", "",
      {{"message", message}});
}

void add_counts(pugi::xml_node node) {
  for (const auto& [attribute, element] :
       {std::pair{"tests", "testcase"}, {"failures", "failure"}, {"errors", "error"}, {"skipped", "skipped"}}) {
    node.append_attribute(attribute) = node.select_nodes(concat(".//", element).c_str()).size();
  }
}

std::string saved(const pugi::xml_document& document, unsigned format) {
  std::ostringstream text;
  document.save(text, "  ", format);
  return text.str();
}

}  // namespace

std::string_view GateReport::verdict() const {
  const auto any_is = [&](std::string_view verdict) { return std::ranges::count(gates, verdict, &Gate::verdict) > 0; };
  if (any_is("failed")) {
    return "failed";
  }
  return gates.empty() || !problem.empty() || any_is("incomplete") ? "incomplete" : "passed";
}

std::string terminal_report(const GateReport& report) {
  std::string text;
  for (const Gate& gate : report.gates) {
    text += formatted("\n{}: {}\n", printable(title_of(gate)), gate.verdict());
    for (const std::string& fact : facts_of(gate)) {
      text += printable(fact) + '\n';
    }
    for (const Section& section : sections_of(gate, Standing::kKnownFlake)) {
      const bool is_news = section.rows.front()->standing <= Standing::kSlower;
      text += concat("\n", section.title, "\n",
                     is_news ? terminal_table(first_rows(section), "  ") + rows_left(section) : "");
    }
  }
  return formatted("{}\nGate: {}\n", text, report.verdict());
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

std::string html_report(const GateReport& report) {
  pugi::xml_document document;
  const pugi::xml_node body = add(document, "body");
  const auto add_heading = [&](const char* level, const std::string& title, std::string_view verdict) {
    add(add(body, level, title + ": "), "span", with_symbol(verdict), {{"class", std::string(verdict)}});
  };
  add_heading("h1", "vkvet ci", report.verdict());
  if (!report.problem.empty()) {
    add(body, "pre", "Could not run: " + report.problem);
  }
  for (const Gate& gate : report.gates) {
    add_heading("h2", title_of(gate), gate.verdict());
    const pugi::xml_node facts = add(body, "ul");
    for (const std::string& fact : facts_of(gate)) {
      add(facts, "li", fact);
    }
    for (const Section& section : sections_of(gate, Standing::kNotRun)) {
      add_html_section(body, gate.run, section);
    }
  }
  return concat(kHtmlHead,
                saved(document, pugi::format_indent | pugi::format_no_declaration | pugi::format_no_empty_element_tags),
                "</html>\n");
}

std::string junit_report(const GateReport& report) {
  pugi::xml_document document;
  const pugi::xml_node suites = add(document, "testsuites", "", {{"name", "vkvet"}});
  for (const Gate& gate : report.gates) {
    const pugi::xml_node suite =
        add(suites, "testsuite", "", {{"name", title_of(gate)}, {"timestamp", gate.run.started}});
    for (const Judgement& judged : gate.judgements) {
      add_test_case(suite, gate, judged);
    }
    if (!gate.incomplete.empty()) {
      add_error_case(suite, title_of(gate), gate.incomplete);
    }
  }
  if (!report.problem.empty()) {
    add_error_case(add(suites, "testsuite", "", {{"name", "vkvet"}}), "vkvet", report.problem);
  }
  std::ranges::for_each(suites.children(), add_counts);
  add_counts(suites);
  return saved(document, pugi::format_default);
}

}  // namespace vkvet
