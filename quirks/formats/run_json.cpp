#include "quirks/formats/run_json.hpp"

#include <algorithm>
#include <chrono>

#include "base/core/error.hpp"
#include "base/json/json_fields.hpp"
#include "base/text/text.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/fields.hpp"

namespace vkvet {
namespace {

// Readers get these for convenience; they are derived, and never read back.
void add_derived(Json& json, const Device& device) {
  const auto version = driver_version(device);
  json["driver"]["name"] = driver_name(device);
  json["driver"]["version"] = version ? Json(version->text) : Json();
}

void add_derived(Json& json, const Result& result) {
  json["median_us"] = result.median_us();
  json["detail"] = result.detail;
}

// `names` is in the order of the enumeration.
template <class Enumeration>
Enumeration read_enumeration(const Json& json, std::span<const std::string_view> names) {
  const auto name = std::ranges::find(names, json.is_string() ? json.get<std::string>() : "");
  if (name == names.end()) {
    throw BadJsonValue("one of " + join(names));
  }
  return static_cast<Enumeration>(name - names.begin());
}

}  // namespace

void to_json(Json& json, Outcome outcome) { json = to_string(outcome); }
void from_json(const Json& json, Outcome& outcome) { outcome = read_enumeration<Outcome>(json, kOutcomeNames); }

void to_json(Json& json, SkipReason reason) { json = to_string(reason); }
void from_json(const Json& json, SkipReason& reason) { reason = read_enumeration<SkipReason>(json, kSkipReasonNames); }

void to_json(Json& json, const Device& device) {
  json = json_fields::write(device);
  add_derived(json, device);
}

void to_json(Json& json, const Capabilities& capabilities) { json = json_fields::write(capabilities); }

void to_json(Json& json, const Result& result) {
  json = json_fields::write(result);
  add_derived(json, result);
}

void to_json(Json& json, const Run& run) {
  json = json_fields::write(run);
  add_derived(json["device"], run.device);
  for (std::size_t i = 0; i < run.results.size(); ++i) {
    add_derived(json["results"][i], run.results[i]);
  }
}

void from_json(const Json& json, Device& device) { device = read_json<Device>(json); }
void from_json(const Json& json, Capabilities& capabilities) { capabilities = read_json<Capabilities>(json); }
void from_json(const Json& json, Result& result) { result = read_json<Result>(json); }
void from_json(const Json& json, Run& run) { run = read_json<Run>(json); }

std::string utc_now() {
  return formatted("{:%FT%TZ}", std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
}

std::string make_run_id(const Run& run) { return content_hash(dump_json(run)); }

}  // namespace vkvet
