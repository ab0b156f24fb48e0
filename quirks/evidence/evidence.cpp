#include "quirks/evidence/evidence.hpp"

#include <algorithm>
#include <tuple>

#include "base/core/strings.hpp"
#include "quirks/matching/architecture.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kStampDigits = 14;
constexpr std::size_t kMostDetailBytes = 240;

Stamp parse_stamp(std::string_view time) {
  std::string digits;
  std::ranges::copy_if(time, std::back_inserter(digits), [](char c) { return c >= '0' && c <= '9'; });
  digits.resize(kStampDigits, '0');
  return std::max<Stamp>(std::stoull(digits), 1);
}

// The first line, cut between characters.
std::string shortened(std::string_view detail) {
  std::size_t end = std::min({detail.size(), detail.find('\n'), kMostDetailBytes});
  while (end > 0 && end < detail.size() && (detail[end] & 0xc0) == 0x80) {
    --end;
  }
  return std::string(detail.substr(0, end));
}

Capabilities read_by_policy(const Capabilities& all) {
  Capabilities kept;
  for_each_policy_capability(all, [&](std::string_view name, std::uint64_t value, bool is_feature) {
    if (is_feature) {
      kept.features.emplace(name, value != 0);
    } else {
      kept.limits.emplace(name, value);
    }
  });
  return kept;
}

std::uint64_t shader_of(const Result& result) { return result.shader_hash.empty() ? 0 : checksum(result.shader_hash); }

std::uint64_t nanoseconds(double microseconds) {
  return static_cast<std::uint64_t>(std::clamp(microseconds * 1e3, 1.0, 1e15));
}

Pass make_pass(const Result& result, Stamp when) {
  Pass pass{when, result.size, result.case_id, shader_of(result)};
  if (const auto median = result.median_us()) {
    pass.median_ns = nanoseconds(*median);
  }
  if (result.rounds_us.size() > 1) {
    pass.low_ns = nanoseconds(std::ranges::min(result.rounds_us));
    pass.high_ns = nanoseconds(std::ranges::max(result.rounds_us));
  }
  const auto finding = [&](const char* key) { return result.findings.contains(key) ? result.findings.at(key) : 0; };
  pass.buffer_bytes = finding("buffer_bytes");
  pass.binding_bytes = finding("binding_bytes");
  for (const auto& [name, value] : result.tuning) {
    pass.tuning += concat(pass.tuning.empty() ? "" : ",", name, "=", std::to_string(value));
  }
  return pass;
}

// Leaves the newest item of each key, of at most kMostCases keys, sorted by key. An item that this drops would also be
// dropped from any larger set, which is why the order of merges does not matter.
template <class T, class Key>
void keep_newest(std::vector<T>& items, Key key) {
  const auto by_key = [&](const T& a, const T& b) { return key(a) != key(b) ? key(a) < key(b) : b < a; };
  std::ranges::sort(items, by_key);
  items.erase(std::ranges::unique(items, {}, key).begin(), items.end());
  if (items.size() > kMostCases) {
    std::ranges::sort(items, std::greater());
    items.resize(kMostCases);
    std::ranges::sort(items, by_key);
  }
}

void tidy(VariantEvidence& variant) {
  const auto by_case = [](const auto& item) { return std::string_view(item.case_id); };
  keep_newest(variant.passes, by_case);
  keep_newest(variant.failures, by_case);
  keep_newest(variant.timeouts, [](const Failure& timeout) { return std::tie(timeout.case_id, timeout.run_id); });
}

void merge_traits(VariantEvidence& into, const VariantEvidence& other) {
  if (other.when < into.when) {
    return;
  }
  if (other.when > into.when) {
    into.when = other.when;
    into.features.clear();
    into.decides.clear();
    into.reduced_precision = false;
  }
  for (const std::string& feature : other.features) {
    if (!into.uses(feature)) {
      into.features.insert(std::ranges::lower_bound(into.features, feature), feature);
    }
  }
  into.decides = std::max(into.decides, other.decides);
  into.reduced_precision |= other.reduced_precision;
}

void merge_finding(Evidence& into, const std::string& key, const Finding& finding) {
  Finding& kept = into.findings[key];
  const bool larger_wins = key.ends_with("_bytes") && finding.value != kept.value;
  if (larger_wins ? finding.value > kept.value : finding > kept) {
    kept = finding;
  }
}

void add_result(Evidence& evidence, const Result& result) {
  const Stamp when = evidence.last;
  const std::string family(result.family.empty() ? text_before(result.case_id, '/') : result.family);
  VariantEvidence& variant = evidence.families[family][result.variant];
  merge_traits(variant, {when, result.features, result.decides, result.reduced_precision});
  if (result.outcome == Outcome::kPass && result.failures == 0) {
    variant.passes.push_back(make_pass(result, when));
    for (const auto& [key, value] : result.findings) {
      merge_finding(evidence, key, {when, result.size.bytes, value, result.id()});
    }
    return;
  }
  const bool lone_timeout = result.outcome == Outcome::kTimeout && result.failures < 2;
  (lone_timeout ? variant.timeouts : variant.failures)
      .push_back({when, result.case_id, evidence.described_by, shader_of(result),
                  is_failure(result.outcome) ? result.outcome : Outcome::kWrong, shortened(result.detail),
                  std::max(result.attempts, result.failures), std::max(result.failures, 1U)});
}

void add_engine_result(Evidence& evidence, const Result& result) {
  EngineNote& note = evidence.engines[concat(result.engine, " ", result.family)];
  note.when = evidence.last;
  if (const auto cure = result.traits.find(kCureTrait); cure != result.traits.end()) {
    for (const std::string_view setting : split(cure->second, ' ')) {
      note.cures.emplace(setting, concat(result.engine, "'s test ", shortened(result.case_id)));
    }
  }
  if (is_failure(result.outcome) && note.text.empty()) {
    note.text = concat("in ", result.engine, "'s own tests, ", shortened(result.case_id), " ended in ",
                       to_string(result.outcome), " (run ", evidence.described_by, "); the fault may be ",
                       result.engine, "'s, so it decides nothing");
  }
}

}  // namespace

void for_each_policy_capability(const Capabilities& all,
                                const std::function<void(std::string_view, std::uint64_t, bool)>& visit) {
  for (const Feature& feature : kFeatures) {
    if (const auto advertised = is_advertised(feature, all); advertised && !feature.member.empty()) {
      visit(feature.member, *advertised ? 1 : 0, true);
    }
  }
  const auto visit_limit = [&](std::string_view name) {
    if (const auto value = all.limit(name)) {
      visit(name, *value, false);
    }
  };
  visit_limit("subgroupSupportedOperations");
  std::ranges::for_each(kCappableLimits, visit_limit);
  std::ranges::for_each(kArchitectureLimits, visit_limit);
}

std::map<std::string, std::uint32_t> parse_tuning(std::string_view tuning) {
  std::map<std::string, std::uint32_t> sizes;
  for_each_size(tuning, [&](std::string_view name, std::uint32_t size) { sizes.emplace(name, size); });
  return sizes;
}

std::string format_stamp(Stamp stamp) {
  const std::string d = format_digits(stamp, kStampDigits);
  return concat(d.substr(0, 4), "-", d.substr(4, 2), "-", d.substr(6, 2), "T", d.substr(8, 2), ":", d.substr(10, 2),
                ":", d.substr(12), "Z");
}

bool VariantEvidence::uses(std::string_view feature) const { return std::ranges::count(features, feature) > 0; }

const Pass* VariantEvidence::find_pass(std::string_view case_id) const {
  const auto found = std::ranges::partition_point(passes, [&](const Pass& pass) { return pass.case_id < case_id; });
  return found != passes.end() && found->case_id == case_id ? &*found : nullptr;
}

Evidence summarize(const Run& run) {
  const Stamp when = parse_stamp(run.started);
  Evidence evidence{{run.device, run.setup, read_by_policy(run.capabilities)}, when, when, when, run.id};
  // Beyond an advertised limit it is we who break the specification. Neither that result nor a later one in the same
  // process says anything of the driver.
  if (run.went_beyond_limits()) {
    return evidence;
  }
  for (const Result& result : run.results) {
    const bool keeps_cure = !result.engine.empty() && result.traits.contains(kCureTrait);
    if (is_verdict(result.outcome) || keeps_cure) {
      result.engine.empty() ? add_result(evidence, result) : add_engine_result(evidence, result);
    }
  }
  for (auto& [family, variants] : evidence.families) {
    std::ranges::for_each(variants, [](auto& variant) { tidy(variant.second); });
  }
  return evidence;
}

void merge(Evidence& into, const Evidence& other) {
  if (other.last == 0 || &into == &other) {
    return;
  }
  into.first = into.first == 0 ? other.first : std::min(into.first, other.first);
  // Another engine's run lists no capabilities, and must not displace those of a probe.
  const auto rank = [](const Evidence& e) {
    return std::tuple(!e.subject.capabilities.limits.empty(), e.described, std::string_view(e.described_by));
  };
  if (into.last == 0 || rank(other) > rank(into)) {
    std::tie(into.subject, into.described, into.described_by) =
        std::tie(other.subject, other.described, other.described_by);
  }
  into.last = std::max(into.last, other.last);
  for (const auto& [family, variants] : other.families) {
    for (const auto& [name, variant] : variants) {
      VariantEvidence& kept = into.families[family][name];
      merge_traits(kept, variant);
      kept.passes.insert(kept.passes.end(), variant.passes.begin(), variant.passes.end());
      kept.failures.insert(kept.failures.end(), variant.failures.begin(), variant.failures.end());
      kept.timeouts.insert(kept.timeouts.end(), variant.timeouts.begin(), variant.timeouts.end());
      tidy(kept);
    }
  }
  for (const auto& [key, finding] : other.findings) {
    merge_finding(into, key, finding);
  }
  for (const auto& [key, note] : other.engines) {
    into.engines[key] = std::max(into.engines[key], note);
  }
}

std::string build_position(const Device& device, Stamp first) {
  const Version version = driver_version(device).value_or(Version{});
  std::string position;
  for (const std::uint32_t number : version.numbers) {
    position += format_digits(number, 8, 16);
  }
  return concat(position, version.devel ? "d" : "r", first != 0 ? format_digits(first, kStampDigits) : "z");
}

std::vector<const Evidence*> lineage_of(const Subject& subject, std::span<const Evidence> all) {
  const std::string lineage = lineage_key(subject.device, subject.setup);
  std::map<std::string, const Evidence*> ordered;
  for (const Evidence& build : all) {
    if (lineage_key(build.subject.device, build.subject.setup) == lineage) {
      ordered[build_position(build.subject.device, build.first) + build.key()] = &build;
    }
  }
  std::vector<const Evidence*> builds;
  std::ranges::transform(ordered, std::back_inserter(builds), [](const auto& entry) { return entry.second; });
  return builds;
}

}  // namespace vkvet
