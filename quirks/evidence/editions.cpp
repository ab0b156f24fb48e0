#include "quirks/evidence/editions.hpp"

#include <tuple>

#include "base/core/strings.hpp"
#include "quirks/evidence/evidence.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace {

bool are_alike(const Edition& left, const Edition& right) { return left.hash == right.hash && left.tool == right.tool; }

bool is_current(const Edition& edition, const std::string& variant, const Origin& origin) {
  const auto shader = edition.shaders.find(variant);
  return shader != edition.shaders.end() && shader->second == origin.shader;
}

void join_edition(Edition& into, const Edition& other) {
  into.when = std::max(into.when, other.when);
  into.shaders.insert(other.shaders.begin(), other.shaders.end());
  for (const auto& [variant, reason] : other.refusals) {
    into.refusals[variant] = std::max(into.refusals[variant], reason);
  }
}

}  // namespace

void add_to_edition(Edition& edition, const Result& result, const Origin& of_run) {
  edition.when = of_run.when;
  edition.tool = of_run.tool;
  edition.hash = contents_hash_in(result.case_id);
  edition.shaders[result.variant] = origin_of(result, of_run).shader;
  if (fails_unblamed(result)) {
    edition.refusals.try_emplace(result.variant, concat(lasting_id(result), ": ", first_line_of(result.detail)));
  }
}

void follow_editions(Evidence& into, const Evidence& summary) {
  for (const auto& [family, edition] : summary.editions) {
    if (Edition& kept = into.editions[family]; !are_alike(kept, edition)) {
      kept = edition;
    }
  }
}

void merge_editions(Evidence& into, const Evidence& other) {
  for (const auto& [family, edition] : other.editions) {
    Edition& kept = into.editions[family];
    if (are_alike(kept, edition)) {
      join_edition(kept, edition);
    } else if (std::tie(edition.when, edition.tool, edition.hash) > std::tie(kept.when, kept.tool, kept.hash)) {
      kept = edition;
    }
  }
}

void drop_outdated(Evidence& evidence) {
  for (const auto& [family, edition] : evidence.editions) {
    const auto variants = evidence.families.find(family);
    if (variants == evidence.families.end()) {
      continue;
    }
    for (auto& [name, variant] : variants->second) {
      std::erase_if(variant.passes, [&](const Pass& pass) { return !is_current(edition, name, pass.origin); });
      std::erase_if(variant.older_passes, [&](const auto& pass) { return !is_current(edition, name, pass.second); });
      std::erase_if(variant.failures,
                    [&](const Failure& failure) { return is_outdated(evidence, family, name, failure); });
    }
    std::erase_if(variants->second, [&](const auto& named) {
      const auto& [name, variant] = named;
      return variant.passes.empty() && variant.failures.empty() && !edition.refusals.contains(name);
    });
    if (variants->second.empty()) {
      evidence.families.erase(variants);
    }
  }
}

bool is_outdated(const Evidence& evidence, const std::string& family, const std::string& variant,
                 const Failure& failure) {
  const auto edition = evidence.editions.find(family);
  if (edition == evidence.editions.end() || is_current(edition->second, variant, failure.origin)) {
    return false;
  }
  const VariantEvidence* since = evidence.find_variant(family, variant);
  return !resets_gpu(failure.outcome) || (since != nullptr && !since->passes.empty());
}

const std::string* find_refusal(const Evidence& evidence, const std::string& family, const std::string& variant) {
  const auto edition = evidence.editions.find(family);
  if (edition == evidence.editions.end()) {
    return nullptr;
  }
  const auto refusal = edition->second.refusals.find(variant);
  return refusal != edition->second.refusals.end() ? &refusal->second : nullptr;
}

}  // namespace vkvet
