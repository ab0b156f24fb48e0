// A policy's JSON, for a terminal.

#include <algorithm>
#include <utility>

#include "base/json/json_fields.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "quirks/formats/policy_json.hpp"

namespace vkvet {
namespace {

std::string text(const Json& object, const char* key) {
  const Json& value = object.at(key);
  return value.is_string() ? value.get<std::string>() : "";
}

std::string section(const Table& table) { return table.size() > 1 ? "\n" + terminal_table(table, "  ") : ""; }

std::string heading(const Json& policy) {
  const std::string probed = text(policy, "probed");
  return printable(concat(text(policy, "description"), probed.empty() ? ": not probed" : ": probed ", probed)) + "\n";
}

Table features(const Json& policy) {
  Table table{{"Feature", "Verdict", "Source", "Reason"}};
  for (const auto& [name, decision] : policy.at("features").items()) {
    table.push_back({name, text(decision, "verdict"), text(decision, "source"), text(decision, "reason")});
  }
  return table;
}

Table limits(const Json& policy) {
  Table table{{"Limit", "Value", "Source", "Reason"}};
  for (const auto& [name, limit] : policy.at("limits").items()) {
    const auto value = read_json<std::uint64_t>(limit.at("value"));
    const bool in_bytes = is_size_in_bytes(name);
    table.push_back(
        {name, in_bytes ? format_bytes(value) : std::to_string(value), text(limit, "source"), text(limit, "reason")});
  }
  return table;
}

// A row for each variant that wins somewhere or is refused.
Table families(const Json& policy) {
  Table table{{"Family", "Variant", "Verdict", "Reason"}};
  for (const auto& [family_name, family] : policy.at("families").items()) {
    const Json& rankings = family.at("rankings");
    const Json& variants = family.at("variants");
    std::string label = family_name;
    for (const auto& [name, variant] : variants.items()) {
      const bool reduced = variant.at("reduced_precision");
      const auto wins = std::ranges::count_if(rankings, [&](const Json& ranking) {
        const auto& ranked = ranking.at("variants").get_ref<const Json::array_t&>();
        const auto best = std::ranges::find_if(ranked, [&](const Json& rival) {
          return reduced || !variants.at(text(rival, "variant")).at("reduced_precision").get<bool>();
        });
        return best != ranked.end() && text(*best, "variant") == name;
      });
      const std::string verdict = text(variant, "verdict");
      if (verdict != "allow") {
        table.push_back({std::exchange(label, ""), name, verdict, text(variant, "reason")});
      } else if (wins > 0) {
        const auto bytes = read_json<std::uint64_t>(variant.at("verified").at(0).at("bytes"));
        table.push_back({std::exchange(label, ""), name, verdict,
                         formatted("the fastest at {} of {} sizes{}; verified up to {}", wins, rankings.size(),
                                   std::string_view(reduced ? " if precision may drop" : ""), format_bytes(bytes))});
      }
    }
  }
  return table;
}

Table cases(const Json& policy) {
  Table table{{"Case", "One buffer", "Variant", "Verdict", "Reason"}};
  for (const Json& item : policy.at("cases")) {
    std::string fits = "unknown";
    if (const Json& known = item.at("fits_one_buffer"); known.is_boolean()) {
      fits = known.get<bool>() ? "fits" : "too large";
    }
    table.push_back({text(item, "case"), fits, item.at("variant").is_null() ? "none" : text(item, "variant"),
                     text(item, "verdict"), text(item, "reason")});
  }
  return table;
}

std::string rule_lines(const Json& rule) {
  std::string state = text(rule, "state");
  std::ranges::replace(state, '_', ' ');
  std::string lines = concat("  ", rule.at("advice_only").get<bool>() ? "Advice " : "Rule ",
                             printable(text(rule, "name")), " (", state, ")\n");
  const std::string fixed_in = text(rule, "fixed_in");
  const Json& evidence = rule.at("evidence");
  for (const std::string& line :
       {text(rule, "symptom"), text(rule, "advice"), fixed_in.empty() ? "" : concat("Fixed in driver ", fixed_in, "."),
        text(rule, "reason"), evidence.empty() ? "" : evidence.front().get<std::string>()}) {
    lines += line.empty() ? "" : concat("    ", printable(line), "\n");
  }
  return lines;
}

}  // namespace

bool is_size_in_bytes(std::string_view limit) {
  return limit.ends_with("_bytes") || limit.ends_with("Size") || limit.ends_with("Range");
}

std::string policy_text(const Json& policy) {
  std::string notes;
  for (const Json& rule : policy.at("rules")) {
    notes += rule_lines(rule);
  }
  for (const Json& advice : policy.at("advice")) {
    notes += concat("  Advice: ", printable(advice.get<std::string>()), "\n");
  }
  return concat(heading(policy), section(features(policy)), section(limits(policy)), section(families(policy)),
                section(cases(policy)), notes.empty() ? "" : "\n", notes);
}

}  // namespace vkvet
