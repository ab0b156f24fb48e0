#include "quirks/run_json.hpp"

#include <algorithm>

#include "quirks/driver.hpp"
#include "quirks/error.hpp"
#include "quirks/json_fields.hpp"
#include "quirks/text.hpp"

namespace vkvet {
namespace {

// The part of a Device that JSON nests under "driver".
template <class D>
struct DriverOf {
  D& device;
};

struct Document {
  std::uint32_t version = kRunFormatVersion;
  std::vector<Run> runs;
};

}  // namespace

template <class D>
struct Fields<DriverOf<D>> {
  static void list(auto& driver, auto field) {
    field("id", driver.device.driver_id, kRequired);
    field("raw_version", driver.device.driver_version, kRequired);
    field("info", driver.device.driver_info, kRequired);
    field("uuid", driver.device.driver_uuid, kRequired);
    field("pipeline_cache_uuid", driver.device.pipeline_cache_uuid, kRequired);
  }
};

template <>
struct Fields<Device> {
  template <class D>
  static void list(D& device, auto field) {
    DriverOf<D> driver{device};
    field("name", device.name, kRequired);
    field("vendor_id", device.vendor_id, kRequired);
    field("device_id", device.device_id, kRequired);
    field("type", device.type, kRequired);
    field("api_version", device.api_version, kRequired);
    field("os", device.os, kRequired);
    field("kernel", device.kernel, kRequired);
    field("driver", driver, kRequired);
  }
};

template <>
struct Fields<CoopmatShape> {
  static void list(auto& shape, auto field) {
    field("m", shape.m, kRequired);
    field("n", shape.n, kRequired);
    field("k", shape.k, kRequired);
    field("a", shape.a);
    field("b", shape.b);
    field("c", shape.c);
    field("result", shape.result);
    field("scope", shape.scope);
    field("saturating", shape.saturating);
    field("invocations", shape.invocations);
  }
};

template <>
struct Fields<MemoryType> {
  static void list(auto& type, auto field) {
    field("flags", type.flags);
    field("heap_bytes", type.heap_bytes);
  }
};

template <>
struct Fields<Capabilities> {
  static void list(auto& capabilities, auto field) {
    field("extensions", capabilities.extensions);
    field("features", capabilities.features);
    field("limits", capabilities.limits);
    field("coopmat_shapes", capabilities.coopmat_shapes);
    field("memory_types", capabilities.memory_types);
  }
};

template <>
struct Fields<Size> {
  static void list(auto& size, auto field) {
    field("bytes", size.bytes);
    field("columns", size.columns);
  }
};

template <>
struct Fields<Mismatch> {
  static void list(auto& mismatch, auto field) {
    field("kind", mismatch.kind);
    field("index", mismatch.index);
    field("expected", mismatch.expected);
    field("actual", mismatch.actual);
  }
};

template <>
struct Fields<Result> {
  static void list(auto& result, auto field) {
    field("case", result.case_id, kRequired);
    field("variant", result.variant, kRequired);
    field("family", result.family);
    field("size", result.size);
    field("features", result.features, kRequired);
    field("decides", result.decides);
    field("reduced_precision", result.reduced_precision);
    field("shader_hash", result.shader_hash);
    field("engine", result.engine);
    field("outcome", result.outcome, kRequired);
    field("detail", result.detail);
    field("mismatch", result.mismatch);
    field("log", result.log);
    field("attempts", result.attempts);
    field("failures", result.failures);
    field("samples_us", result.samples_us);
    field("rounds_us", result.rounds_us);
    field("compile_ms", result.compile_ms);
    field("verdict_ms", result.verdict_ms);
    field("error", result.error);
    field("tuning", result.tuning);
    field("traits", result.traits);
    field("findings", result.findings);
  }
};

template <>
struct Fields<Run> {
  static void list(auto& run, auto field) {
    field("id", run.id, kRequired);
    field("started", run.started, kRequired);
    field("tool_version", run.tool_version);
    field("suite", run.suite);
    field("seed", run.seed);
    field("device", run.device, kRequired);
    field("setup", run.setup);
    field("capabilities", run.capabilities);
    field("notes", run.notes);
    field("results", run.results, kRequired);
  }
};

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

std::string make_run_id(const Run& run) { return content_hash(dump_json(run)); }

}  // namespace vkvet
