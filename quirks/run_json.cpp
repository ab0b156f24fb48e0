#include "quirks/run_json.hpp"

#include <algorithm>
#include <chrono>

#include "quirks/driver.hpp"
#include "quirks/error.hpp"
#include "quirks/fast_json.hpp"
#include "quirks/run_fields.hpp"
#include "quirks/text.hpp"

namespace vkvet {
namespace {

struct Document {
  std::uint32_t version = kRunFormatVersion;
  std::vector<Run> runs;
};

}  // namespace

template <>
struct Fields<Document> {
  static void list(auto& document, auto field) {
    // The version comes first: the rest of a newer document may not read.
    field("version", document.version);
    if (document.version > kRunFormatVersion) {
      throw InputError(formatted("the runs are in format {}, and this vkvet reads up to {}: upgrade it",
                                 document.version, kRunFormatVersion));
    }
    field("runs", document.runs, kRequired);
  }
};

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

}  // namespace

void to_json(Json& json, Outcome outcome) { json = to_string(outcome); }

void from_json(const Json& json, Outcome& outcome) {
  const auto* name = std::ranges::find(kOutcomeNames, json.is_string() ? json.get<std::string>() : "");
  if (name == kOutcomeNames.end()) {
    throw BadJsonValue("one of " + join(kOutcomeNames));
  }
  outcome = static_cast<Outcome>(name - kOutcomeNames.begin());
}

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

Json runs_document(std::span<const Run> runs) {
  return {{"format", "vkvet-runs"}, {"version", kRunFormatVersion}, {"runs", Json::array_t(runs.begin(), runs.end())}};
}

std::vector<Run> read_runs_document(const Json& document) { return read_json<Document>(document).runs; }

std::vector<Run> parse_runs_document(const std::string& text) {
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  if (parser.allocate(text.size(), kMaxJsonDepth) != simdjson::SUCCESS ||
      parser.parse(text).get(root) != simdjson::SUCCESS) {
    return read_runs_document(parse_json(text));  // Which says what is wrong, and where.
  }
  return read_json<Document>(FastJson{root}).runs;
}

std::string utc_now() {
  return formatted("{:%FT%TZ}", std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
}

std::string make_run_id(const Run& run) { return content_hash(dump_json(run)); }

}  // namespace vkvet
