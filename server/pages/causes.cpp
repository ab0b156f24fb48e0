#include "server/pages/causes.hpp"

#include <nlohmann/json.hpp>
#include <ranges>

#include "base/text/text.hpp"
#include "quirks/compare/comparison.hpp"
#include "server/client/protocol.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostCauses = 20;
constexpr std::size_t kMostResultsOfCause = 20;

// `source_of` gives the query that finds a group's result, from the group and the result's id.
Json causes_json(std::span<const FailureGroup> groups, auto source_of) {
  Json causes = Json::array();
  for (const FailureGroup& group : groups | std::views::take(kMostCauses)) {
    Json results = Json::array();
    for (const std::string& id : group.ids | std::views::take(kMostResultsOfCause)) {
      results.push_back({{"id", id}, {"page", concat("/result?", source_of(group, id), "&id=", url_encoded(id))}});
    }
    causes.push_back({{"outcome", outcome_name(group.example)},
                      {"count", group.ids.size()},
                      {"results", results},
                      {"is_inherited", !group.inherited_from.empty()},
                      {"description", describe_cause(group)},
                      {"rule", group.rule ? Json(group.rule->name) : Json()},
                      {"workaround", group.rule ? describe_workaround(*group.rule) : ""}});
  }
  std::size_t failures = 0;
  for (const FailureGroup& group : groups) {
    failures += group.ids.size();
  }
  return {{"causes", causes}, {"causes_left_out", groups.size() - causes.size()}, {"failures", failures}};
}

}  // namespace

Json standing_causes_json(const Policy& policy) {
  // A fault may be from another build or set-up, so only its run finds it.
  return causes_json(group_faults(policy), [&](const FailureGroup& group, const std::string& id) {
    const std::vector<Fault>& faults = group.inherited_from.empty() ? policy.faults : policy.inherited;
    return "run=" + std::ranges::find(faults, id, &Fault::id)->failure.run_id;
  });
}

Json result_causes_json(const Policy& policy, std::span<const Result* const> results, std::string_view source) {
  return causes_json(FailureCauses(policy).group(results),
                     [&](const FailureGroup& /*group*/, const std::string& /*id*/) { return source; });
}

}  // namespace vkvet
