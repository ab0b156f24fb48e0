#include <algorithm>

#include "base/json/json_fields.hpp"
#include "engines/ggml/settings_text.hpp"
#include "quirks/formats/policy_json.hpp"
#include "quirks/formats/run_json.hpp"
#include "workflows/explain/explanation.hpp"

namespace vkvet {
namespace {

using json_fields::write;

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

// The largest tensor against each limit on its size, and what each variant makes of those and the dispatch limits.
void add_fit(Json& item, const PlannedCase& planned, const Capabilities& capabilities) {
  const std::uint64_t bytes = planned.front().size.bytes;
  for (const SizeLimit& limit : kSizeLimits) {
    const std::optional<std::uint64_t> advertised = capabilities.limit(limit.name);
    item["limits"].push_back({{"name", limit.name},
                              {"advertised", write(advertised)},
                              {"fits", advertised ? Json(bytes <= *advertised) : Json()}});
  }
  for (const Result& variant : planned) {
    const bool refused = variant.outcome == Outcome::kUnsupported;
    item["variants"].push_back({{"variant", variant.variant}, {"obstacle", refused ? Json(variant.detail) : Json()}});
  }
}

Json failure_json(const ShownFailure& failure, const Policy& policy) {
  Json rules = Json::array();
  for (const Suspect& suspect : failure.suspects) {
    rules.push_back(policy.rules[suspect.rule].rule.name);
  }
  return {{"test", text_or_null(failure.test)},
          {"outcome", *outcome_of(failure.error.symptom)},
          {"detail", failure.error.line},
          {"case", failure.case_id},
          {"rules", rules}};
}

// What the program said, which changes no verdict. What vkvet measured is in the policy.
Json reported_json(const ExplainedDevice& device) {
  Json failures = Json::array();
  for (const ShownFailure& failure : device.failures) {
    if (failure.witness != ShownFailure::Witness::kProbe && outcome_of(failure.error.symptom)) {
      failures.push_back(failure_json(failure, device.policy));
    }
  }
  return {{"tests", device.tally.tests},
          {"passed", device.tally.passed},
          {"failed", device.tally.failed},
          {"failures", failures}};
}

Json measured_json(std::span<const MeasuredBuild> builds) {
  Json list = Json::array();
  for (const MeasuredBuild& build : builds) {
    list.push_back({{"build", build.key},
                    {"probed", format_stamp(build.probed)},
                    {"pulled", build.is_pulled},
                    {"counts", build.counts},
                    {"failures", build.failures}});
  }
  return list;
}

Json device_json(const ExplainedDevice& device) {
  Json json = policy_json(device.policy, device.cases);
  for (std::size_t index = 0; index < device.cases.size(); ++index) {
    add_fit(json["cases"][index], device.cases[index], device.policy.subject.capabilities);
  }
  json["format"] = device.format;
  json["missing"] = device.missing;
  json["features_off"] = device.features_off;
  json["reported"] = device.format == "run" ? Json() : reported_json(device);
  json["measured"] = measured_json(device.measured);
  return json;
}

Json cause_json(const Cause& cause) {
  const Json basis = cause.is_reproduced ? "reproduced" : "reported";
  return {{"confidence", to_string(cause.confidence)},    {"text", cause.text},
          {"versions", text_or_null(cause.versions)},     {"rule", text_or_null(cause.rule)},
          {"basis", cause.rule.empty() ? Json() : basis}, {"link", text_or_null(cause.link)}};
}

Json answer_json(const Answer& answer) {
  return {{"device", answer.device},
          {"description", answer.description},
          {"alert", text_or_null(answer.alert)},
          {"others", text_or_null(answer.others)},
          {"problem", answer.problem},
          {"quotation", text_or_null(answer.quotation)},
          {"case", answer.case_id},
          {"cause", answer.cause ? cause_json(*answer.cause) : Json()},
          {"next", text_or_null(answer.next.text)},
          {"command", text_or_null(answer.next.command)},
          {"ask", text_or_null(answer.request)},
          {"other_rules", answer.other_rules}};
}

}  // namespace

Json explanation_json(const Explanation& explanation) {
  Json devices = Json::array();
  std::ranges::transform(explanation.devices, std::back_inserter(devices), device_json);
  return {{"answer", answer_json(explanation.answer)},
          {"devices", std::move(devices)},
          {"ggml_env", ggml_env_json(explanation.ggml_env)}};
}

}  // namespace vkvet
