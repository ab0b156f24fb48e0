// The reports in HTML and JUnit XML.

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "base/text/text.hpp"
#include "probe/gate/report_parts.hpp"
#include "probe/reports/summary.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/formats/reproduction.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace {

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

void add_html_causes(pugi::xml_node parent, std::span<const FailureGroup> causes) {
  const pugi::xml_node list = add(parent, "ul");
  for (const FailureGroup& group : causes) {
    const pugi::xml_node lines = add(add(list, "li", describe_members(group)), "ul");
    for (const std::string& line : describe_cause(group)) {
      add(lines, "li", line);
    }
  }
}

void add_html_section(pugi::xml_node body, const Run& run, const Section& section) {
  pugi::xml_node details = add(body, "details");
  if (section.fails_gate) {
    details.append_attribute("open");
  }
  add(details, "summary", section.title, {{"class", section.fails_gate ? "failed" : ""}});
  if (!section.causes.empty()) {
    add_html_causes(details, section.causes);
  }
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

void add_html_statistics(pugi::xml_node body, const Gate& gate) {
  const pugi::xml_node details = add(body, "details");
  add(details, "summary", statistics_title(gate));
  const pugi::xml_node table = add(details, "table");
  const char* kind = "th";
  for (const std::vector<std::string>& cells : statistics_table(gate)) {
    const pugi::xml_node row = add(table, "tr");
    for (const std::string& cell : cells) {
      add(row, kind, cell);
    }
    kind = "td";
  }
}

// JUnit has no groups, so each failure tells its own. Empty for a result that did not fail.
std::string cause_of(const Gate& gate, const Result& result) {
  const std::vector<FailureGroup> alone = gate.causes.group(std::span(&result, 1));
  return alone.empty() ? "" : join(describe_cause(alone.front()), "\n") + "\n\n";
}

void add_test_case(pugi::xml_node suite, const Gate& gate, const Judgement& judged) {
  const Result& result = judged.result;
  const pugi::xml_node test = add(suite, "testcase", "",
                                  {{"classname", title_of(gate)},
                                   {"name", lasting_id(result)},
                                   {"time", formatted("{:.3f}", result.verdict_ms.value_or(0) / 1000)}});
  const std::string_view kind = name_of(judged.standing).key;
  const std::string message = concat(describe_outcome(result), judged.expected.empty() ? "" : ", expected ",
                                     judged.expected, result.detail.empty() ? "" : ": ", result.detail);
  if (judged.fails_gate) {
    add(test, "failure", cause_of(gate, result) + evidence_of(gate.run, result),
        {{"type", std::string(kind)}, {"message", message}});
  } else if (deqp_status(result) != DeqpStatus::kPass) {
    add(test, "skipped", "", {{"message", message}});
  }
}

// Like any known failure, it is skipped where the gate passes all the same.
void add_broken_device_case(pugi::xml_node suite, const Gate& gate) {
  const pugi::xml_node test = add(suite, "testcase", "", {{"classname", title_of(gate)}, {"name", "the device works"}});
  add(test, gate.failures() > 0 ? "failure" : "skipped", "", {{"message", broken_device_warning(gate.health)}});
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

std::string html_report(const GateReport& report) {
  pugi::xml_document document;
  const pugi::xml_node body = add(document, "body");
  const auto add_heading = [&](const char* level, const std::string& title, GateVerdict verdict) {
    add(add(body, level, title + ": "), "span", with_symbol(verdict), {{"class", std::string(to_string(verdict))}});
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
    if (!gate.statistics.empty()) {
      add_html_statistics(body, gate);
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
    if (gate.health.is_broken()) {
      add_broken_device_case(suite, gate);
    }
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
