#include "workflows/rules/draft.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/json/json.hpp"
#include "base/text/text.hpp"
#include "db/runs/policy_store.hpp"
#include "quirks/compare/transitions.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {
namespace {

// JSON's strings are TOML's too.
std::string in_quotes(std::string_view text) { return dump_json(printable(text)); }

std::string key_line(std::string_view key, std::string_view text) { return concat(key, " = ", in_quotes(text), "\n"); }

std::string_view kind_of(Outcome outcome) {
  if (resets_gpu(outcome)) {
    return "device_lost";
  }
  return outcome == Outcome::kWrong ? "wrong" : "crash";
}

std::string setup_line(const Setup& setup) {
  std::vector<std::string> items;
  for (const auto& [name, value] : setup) {
    items.push_back(concat(in_quotes(name), " = ", in_quotes(value)));
  }
  return items.empty() ? "" : concat("setup = { ", join(items), " }\n");
}

// Empty unless the matcher can compare it.
std::optional<Version> usable_version(const Evidence* build) {
  if (build == nullptr || !driver_name(build->subject.device)) {
    return std::nullopt;
  }
  const Rule any_version{.match = {.versions = {.from = Version{}}}};
  return applicability(any_version, build->subject).applies == Applies::kYes ? driver_version(build->subject.device)
                                                                             : std::nullopt;
}

std::string version_lines(const Evidence& build, const Fault& fault, std::span<const Evidence* const> lineage) {
  const auto age = [&](const Evidence* other) { return std::ranges::find(lineage, other); };
  const std::vector<Transition> transitions = find_transitions(lineage);
  const auto transition = std::ranges::find_if(transitions, [&](const Transition& t) {
    return t.case_id == fault.failure.case_id && t.variant == fault.variant && age(&build) <= age(t.last_bad);
  });
  const auto from = transition != transitions.end() ? usable_version(transition->first_bad) : std::nullopt;
  if (!from) {
    return "";
  }
  const auto good = usable_version(transition->last_good);
  const auto fixed = usable_version(transition->first_fixed);
  std::string lines = good ? concat("# It passed on ", good->text, "; the versions between were not tested.\n")
                           : "# No older version was tested.\n";
  lines += key_line("from", from->text);
  if (fixed && fixed > usable_version(&build)) {
    lines += key_line("fixed_in", fixed->text);
  }
  return lines;
}

// The keys that name the device: as lists in [match], and as single values in an example.
std::string device_lines(const Device& device, bool as_match) {
  std::string lines;
  const auto add = [&](std::string_view list_key, std::string_view key, const std::string& value) {
    lines += as_match ? formatted("{} = [{}]\n", list_key, value) : formatted("{} = {}\n", key, value);
  };
  if (device.vendor_id && device.device_id) {
    add("vendors", "vendor_id", formatted("{:#x}", *device.vendor_id));
    add("device_ids", "device_id", formatted("{:#x}", *device.device_id));
  }
  if (const auto driver = driver_name(device)) {
    add("drivers", "driver", in_quotes(*driver));
  }
  if (device.os) {
    add("os", "os", in_quotes(*device.os));
  }
  return lines;
}

std::string description_lines(const Fault& fault) {
  const std::string_view kind = kind_of(fault.failure.outcome);
  std::string lines =
      "# Drafted from one failure. Say the symptom in your own words, link a report, and widen the match\n"
      "# only as far as the evidence goes.\n";
  lines += key_line("symptom", describe(fault));
  lines += key_line("kind", kind);
  lines += key_line("basis", "reproduced");
  lines += concat("evidence = [", in_quotes("run " + fault.failure.run_id), "]\n");
  lines += key_line("case", fault.id());
  lines += kind == "device_lost" ? "resets_gpu = true\n" : "";
  return lines;
}

std::string effect_line(const Fault& fault) {
  if (fault.blamed.empty()) {
    return concat("deny_variants = [", in_quotes(concat(fault.family, "@", fault.variant)), "]\n");
  }
  std::vector<std::string> denied;
  std::ranges::transform(fault.blamed, std::back_inserter(denied), in_quotes);
  return concat("deny = [", join(denied), "]\n");
}

}  // namespace

std::string draft_rule(const Evidence& build, const Fault& fault, std::span<const Evidence* const> lineage) {
  const Device& device = build.subject.device;
  const std::string setup = setup_line(build.subject.setup);
  const std::string versions = version_lines(build, fault, lineage);
  std::string text = description_lines(fault);
  text += concat("\n[match]\n", device_lines(device, true), setup, versions);
  text += concat("\n[effect]\n", effect_line(fault));
  text += "\n[[example]]\nmatches = true\n";
  text += device.name.empty() ? "" : key_line("name", device.name);
  text += concat(device_lines(device, false), setup);
  text += versions.empty() ? "" : key_line("version", fault.driver_version);
  return text;
}

RuleDraft draft_newest_failure(Connection& db, std::span<const std::string> result_globs, std::string_view build) {
  const auto is_wanted = [&](const Fault& fault) {
    return result_globs.empty() || std::ranges::any_of(result_globs, [&](const std::string& glob) {
             return matches_glob(glob, fault.id()) || matches_glob(glob, fault.failure.case_id);
           });
  };
  std::optional<Subject> subject;
  Fault newest;
  for_each_evidence(db, [&](const Evidence& candidate) {
    for (const Fault& fault : find_faults(candidate)) {
      if (candidate.key().starts_with(build) && is_wanted(fault) &&
          fault.failure.origin.when > newest.failure.origin.when) {
        subject = candidate.subject;
        newest = fault;
      }
    }
  });
  if (!subject) {
    throw InputError("no stored failure matches; `vkvet policy` shows this machine's");
  }
  const std::string key = build_key(subject->device, subject->setup);
  const std::vector<Evidence> builds = lineage_evidence(db, subject->device, subject->setup);
  const Evidence& failed = *std::ranges::find(builds, key, &Evidence::key);
  return {newest.id(), key, draft_rule(failed, newest, lineage_of(*subject, builds))};
}

}  // namespace vkvet
