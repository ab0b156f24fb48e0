#include "quirks/formats/policy_text.hpp"

#include <algorithm>
#include <utility>

#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "quirks/compare/failure_groups.hpp"
#include "quirks/model/setup.hpp"
#include "quirks/policy/pick.hpp"

namespace vkvet {
namespace {

std::string word_for(auto value) { return std::string(to_string(value)); }

std::string section(const Table& table) { return table.size() > 1 ? "\n" + terminal_table(table, "  ") : ""; }

std::string heading(const Policy& policy) {
  const std::string probed = policy.probed != 0 ? "probed " + format_stamp(policy.probed) : "not probed";
  std::string lines = printable(concat(describe(policy.subject.device, policy.subject.setup), ": ", probed)) + "\n";
  if (policy.health.state != Health::State::kWorking) {
    lines += concat("  Health: ", to_string(policy.health.state), ": ", printable(policy.health.reason), "\n");
  }
  return lines;
}

Table features(const Policy& policy) {
  Table table{{"Feature", "Verdict", "Source", "Reason"}};
  for (const auto& [name, decision] : policy.features) {
    table.push_back({name, word_for(decision.verdict), word_for(decision.source), decision.reason});
  }
  return table;
}

std::string failures(const Policy& policy) {
  const std::vector<FailureGroup> groups = group_faults(policy);
  return groups.empty() ? "" : "\n  Failures\n" + failure_groups_text(groups, "    ");
}

Table limits(const Policy& policy) {
  Table table{{"Limit", "Value", "Source", "Reason"}};
  for (const auto& [name, limit] : policy.limits) {
    const std::string value = is_size_in_bytes(name) ? format_bytes(limit.value) : std::to_string(limit.value);
    table.push_back({name, value, word_for(limit.source), limit.reason});
  }
  return table;
}

// Empty for an allowed variant that wins nowhere.
std::string standing_of(const FamilyPolicy& family, const VariantPolicy& variant) {
  if (variant.decision.verdict != Verdict::kAllow) {
    return variant.decision.reason;
  }
  const std::size_t wins = count_wins(family, variant);
  if (wins == 0) {
    return "";
  }
  const std::string_view condition = variant.reduced_precision ? " if precision may drop" : "";
  return formatted("the fastest at {} of {} sizes{}; verified up to {}", wins, family.rankings.size(), condition,
                   format_bytes(variant.verified.front().bytes));
}

// The table of features has said why, once for them all.
bool uses_denied_feature(const Policy& policy, const VariantPolicy& variant) {
  return std::ranges::any_of(variant.features, [&](const std::string& feature) {
    return decide_feature(policy, feature).verdict == Verdict::kDeny;
  });
}

Table families(const Policy& policy) {
  Table table{{"Family", "Variant", "Verdict", "Reason"}};
  for (const auto& [name, family] : policy.families) {
    std::string label = name;
    for (const VariantPolicy& variant : family.variants) {
      const std::string standing = uses_denied_feature(policy, variant) ? "" : standing_of(family, variant);
      if (!standing.empty()) {
        table.push_back({std::exchange(label, ""), variant.name, word_for(variant.decision.verdict), standing});
      }
    }
  }
  return table;
}

Table choices(const Policy& policy, std::span<const PlannedCase> cases, bool allow_reduced_precision) {
  Table table{{"Case", "One buffer", "Variant", "Verdict", "Reason"}};
  for (const PlannedCase& planned : cases) {
    std::string room = "unknown";
    if (const std::optional<bool> fits = fits_one_buffer(policy, planned)) {
      room = *fits ? "fits" : "too large";
    }
    const CaseChoice choice = choose_for_case(policy, planned, allow_reduced_precision);
    table.push_back({planned.front().case_id, room, choice.variant.value_or("none"), word_for(choice.decision.verdict),
                     choice.decision.reason});
  }
  return table;
}

std::string rule_lines(const RuleStatus& status) {
  const Rule& rule = status.rule;
  std::string state(kRuleStateNames.at(static_cast<std::size_t>(status.state)));
  std::ranges::replace(state, '_', ' ');
  const std::string fix = describe_fix(rule.match.versions);
  const std::string evidence = rule.evidence.empty() ? "" : rule.evidence.front();

  std::string lines = concat("  ", rule.is_advice() ? "Advice " : "Rule ", printable(rule.name), " (", state, ")\n");
  for (const std::string& line : {rule.symptom, fix, describe_workaround(rule), rule.advice, status.reason, evidence}) {
    if (!line.empty()) {
      lines += concat("    ", printable(line), "\n");
    }
  }
  return lines;
}

std::string notes(const Policy& policy) {
  std::string lines;
  for (const RuleStatus& status : policy.rules) {
    lines += rule_lines(status);
  }
  for (const std::string& advice : policy.advice) {
    lines += concat("  Advice: ", printable(advice), "\n");
  }
  return lines.empty() ? "" : "\n" + lines;
}

}  // namespace

bool is_size_in_bytes(std::string_view limit) {
  return limit.ends_with("_bytes") || limit.ends_with("Size") || limit.ends_with("Range");
}

std::string policy_text(const Policy& policy, std::span<const PlannedCase> cases, bool allow_reduced_precision) {
  return concat(heading(policy), section(features(policy)), failures(policy), section(limits(policy)),
                section(families(policy)), section(choices(policy, cases, allow_reduced_precision)), notes(policy));
}

}  // namespace vkvet
