#pragma once

// The fields of a manifest that say how to dispatch one shader.

#include "compute/cases/manifest/buffer_reader.hpp"
#include "compute/cases/spirv/reflection.hpp"

namespace vkvet {

// What a variant may set for itself.
inline constexpr auto kVariantFields = std::to_array<std::string_view>(
    {"name", "shader", "entry_point", "grid", "constants", "push_constants", "bindings", "subgroup_size",
     "subgroup_size_may_vary", "full_subgroups", "robustness", "features", "reduced_precision", "may_reset_gpu"});

// A variant's fields, and where it has none the case's.
struct VariantFields {
  ManifestField of_case;
  ManifestField own;

  ManifestField operator[](std::string_view key) const {
    return own[key].is_given() || !of_case[key].is_given() ? own[key] : of_case[key];
  }
};

// Its buffers have addresses, and no contents yet. `reflection` is null for invalid SPIR-V, whose names are not known.
reference::Dispatch read_dispatch(const VariantFields& fields, const SizeParameters& parameters,
                                  std::span<const CaseBuffer> buffers, const Reflection* reflection);

}  // namespace vkvet
