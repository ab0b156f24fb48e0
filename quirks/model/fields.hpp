#pragma once

// The stored fields of a run and its parts.

#include "base/core/fields.hpp"
#include "quirks/model/run.hpp"

namespace vkvet {

template <>
inline constexpr std::size_t kEnumeratorCount<Outcome> = kOutcomeNames.size();
template <>
inline constexpr std::size_t kEnumeratorCount<SkipReason> = kSkipReasonNames.size();

// The part of a Device that JSON nests under "driver".
template <class D>
struct DriverOf {
  D& device;
};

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
    field("cpu_architecture", device.cpu_architecture);
    field("stub", device.stub);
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
struct Fields<Shape> {
  static void list(auto& shape, auto field) {
    field("m", shape.m);
    field("n", shape.n);
    field("k", shape.k);
    field("batch", shape.batch);
    field("window", shape.window);
  }
};

template <>
struct Fields<Tiling> {
  static void list(auto& tiling, auto field) {
    field("m", tiling.m);
    field("n", tiling.n);
    field("k", tiling.k);
    field("lanes", tiling.lanes);
    field("dispatches", tiling.dispatches);
    field("copies", tiling.copies);
    field("spare_n", tiling.spare_n);
    field("k_multiple", tiling.k_multiple);
  }
};

template <>
struct Fields<TuningTrial> {
  static void list(auto& trial, auto field) {
    field("tuning", trial.tuning);
    field("tiling", trial.tiling);
    field("median_us", trial.median_us);
    field("other_splits", trial.other_splits);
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
struct Fields<ShaderStatistics> {
  static void list(auto& statistics, auto field) {
    field("shader", statistics.shader);
    field("compile_ms", statistics.compile_ms);
    for (const ShaderFigure& figure : kShaderFigures) {
      field(figure.name, statistics.*figure.member);
    }
  }
};

template <>
struct Fields<Result> {
  static void list(auto& result, auto field) {
    field("case", result.case_id, kRequired);
    field("variant", result.variant, kRequired);
    field("family", result.family);
    field("size", result.size);
    field("shape", result.shape);
    field("features", result.features, kRequired);
    field("decides", result.decides);
    field("reduced_precision", result.reduced_precision);
    field("shader_hash", result.shader_hash);
    field("engine", result.engine);
    field("outcome", result.outcome, kRequired);
    field("skip", result.skip);
    field("detail", result.detail);
    field("mismatch", result.mismatch);
    field("log", result.log);
    field("seed", result.seed);
    field("attempts", result.attempts);
    field("failures", result.failures);
    field("samples_us", result.samples_us);
    field("rounds_us", result.rounds_us);
    field("compile_ms", result.compile_ms);
    field("statistics", result.statistics);
    field("verdict_ms", result.verdict_ms);
    field("error", result.error);
    field("tuning", result.tuning);
    field("trials", result.trials);
    field("traits", result.traits);
    field("findings", result.findings);
    field("unblamed", result.unblamed);
    field("tuned", result.tuned);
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

}  // namespace vkvet
