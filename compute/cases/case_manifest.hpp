#pragma once

// The fields of a case.json, but for those whose items may be either whole numbers or floats.

#include "base/json/json_fields.hpp"

namespace vkvet {

inline constexpr std::string_view kCaseFormat = "vkvet-shader-case";
inline constexpr std::uint32_t kCaseFormatVersion = 1;

struct ManifestBuffer {
  std::string file;
  std::optional<std::uint64_t> bytes;
  std::optional<std::uint32_t> seed;
  std::uint64_t address = 0;
  std::string recorded_output;
};

struct ManifestBinding {
  std::uint32_t set = 0;
  std::uint32_t binding = 0;
  std::uint32_t element = 0;
  std::uint64_t buffer = 0;
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> bytes;
};

struct CaseManifest {
  std::string format = std::string(kCaseFormat);
  std::uint32_t version = kCaseFormatVersion;
  std::string name;
  std::string shader;
  std::string entry_point = "main";
  std::uint32_t subgroup_size = 0;
  bool subgroup_size_may_vary = false;
  std::uint32_t robustness = 0;
  std::vector<std::uint32_t> grid;
  std::vector<ManifestBuffer> buffers;
  std::vector<ManifestBinding> bindings;
  bool may_reset_gpu = false;
};

template <>
struct Fields<ManifestBuffer> {
  static void list(auto& buffer, auto field) {
    field("file", buffer.file);
    field("bytes", buffer.bytes);
    field("seed", buffer.seed);
    field("address", buffer.address);
    field("recorded_output", buffer.recorded_output);
  }
};

template <>
struct Fields<ManifestBinding> {
  static void list(auto& binding, auto field) {
    field("set", binding.set);
    field("binding", binding.binding, kRequired);
    field("element", binding.element);
    field("buffer", binding.buffer, kRequired);
    field("offset", binding.offset);
    field("bytes", binding.bytes);
  }
};

template <>
struct Fields<CaseManifest> {
  static void list(auto& manifest, auto field) {
    field("format", manifest.format);
    field("version", manifest.version);
    field("name", manifest.name);
    field("shader", manifest.shader, kRequired);
    field("entry_point", manifest.entry_point);
    field("subgroup_size", manifest.subgroup_size);
    field("subgroup_size_may_vary", manifest.subgroup_size_may_vary);
    field("robustness", manifest.robustness);
    field("grid", manifest.grid, kRequired);
    field("buffers", manifest.buffers);
    field("bindings", manifest.bindings);
    field("may_reset_gpu", manifest.may_reset_gpu);
  }
};

}  // namespace vkvet
