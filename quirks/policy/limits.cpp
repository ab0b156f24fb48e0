// Limits: what is advertised, what was verified or measured, and what rules and overrides cap.

#include <algorithm>
#include <set>

#include "base/core/strings.hpp"
#include "quirks/policy/parts.hpp"

namespace vkvet {
namespace {

using Limits = std::map<std::string, Limit, std::less<>>;

Source source_of(const Rule& rule) { return rule.is_override ? Source::kOverride : Source::kRule; }

// The lowest cap on each limit, where an override's displaces a rule's.
Limits tightest_caps(const Policy& policy) {
  Limits caps;
  for (const auto& [rule, state, reason] : policy.rules) {
    for (const auto& [name, value] : rule.effect.cap) {
      const auto kept = caps.find(name);
      if (state == RuleState::kApplies && (kept == caps.end() || source_of(rule) > kept->second.source ||
                                           (source_of(rule) == kept->second.source && value < kept->second.value))) {
        caps[name] = {value, source_of(rule), cite(rule)};
      }
    }
  }
  return caps;
}

void lower(Limit& limit, const Limit& cap) {
  if (limit.source == Source::kDefault || cap.value < limit.value) {
    limit = {cap.value, cap.source, cap.reason, limit.advertised};
  }
}

void prefer_subgroup_size(Limits& limits, const Policy& policy) {
  const Capabilities& capabilities = policy.subject.capabilities;
  for (const auto& [rule, state, reason] : policy.rules) {
    const std::uint64_t size = rule.effect.subgroup_size.value_or(0);
    if (state == RuleState::kApplies && size != 0 && size >= capabilities.limit("minSubgroupSize").value_or(size) &&
        size <= capabilities.limit("maxSubgroupSize").value_or(size) &&
        source_of(rule) > limits["subgroup_size"].source) {
      limits["subgroup_size"] = {size, source_of(rule), cite(rule)};
    }
  }
}

void keep_larger(std::map<std::string, Finding>& findings, const char* name, const Finding& finding) {
  if (finding.value != 0 && finding.value > findings[name].value) {
    findings[name] = finding;
  }
}

}  // namespace

std::map<std::string, Finding> standing_findings(const Policy& policy, const Evidence& evidence) {
  std::set<std::string> failed;
  std::ranges::transform(policy.faults, std::inserter(failed, failed.end()), &Fault::id);
  std::map<std::string, Finding> findings = evidence.findings;
  std::erase_if(findings, [&](const auto& finding) { return failed.contains(finding.second.result_id); });
  if (findings.size() != evidence.findings.size()) {
    for (const auto& [family, variants] : evidence.families) {
      for (const auto& [name, variant] : variants) {
        for (const Pass& pass : variant.passes) {
          if (const std::string id = ResultId{pass.case_id, name}.text(); !failed.contains(id)) {
            keep_larger(findings, "buffer_bytes", {.value = pass.buffer_bytes, .result_id = id});
            keep_larger(findings, "binding_bytes", {.value = pass.binding_bytes, .result_id = id});
          }
        }
      }
    }
  }
  return findings;
}

Limits derive_limits(const Policy& policy, const Evidence& evidence) {
  const Capabilities& capabilities = policy.subject.capabilities;
  Limits limits;
  for (const auto& [name, finding] : standing_findings(policy, evidence)) {
    limits[name] = {finding.value, Source::kMeasured,
                    concat(name.ends_with("_bytes") ? "the largest verified, by " : "measured on ", finding.result_id)};
  }
  for (const std::string_view name : kCappableLimits) {
    if (const auto advertised = capabilities.limit(name)) {
      limits[std::string(name)] = {*advertised, Source::kCapability, "as advertised", advertised};
    }
  }
  const Limits caps = tightest_caps(policy);
  for (const auto& [name, cap] : caps) {
    lower(limits[name], cap);
  }
  for (const auto& [verified, bound] :
       {std::pair{"buffer_bytes", "maxBufferSize"}, {"binding_bytes", "maxStorageBufferRange"}}) {
    if (const auto limit = limits.find(verified); limit != limits.end()) {
      limit->second.advertised = capabilities.limit(bound);
      if (caps.contains(bound)) {
        lower(limit->second, caps.at(bound));
      }
    }
  }
  prefer_subgroup_size(limits, policy);
  return limits;
}

}  // namespace vkvet
