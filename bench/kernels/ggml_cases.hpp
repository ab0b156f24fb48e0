#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace vkvet {

struct GgmlTensor {
  std::string type;                        // "f16", "q4_0".
  std::vector<std::uint64_t> shape;        // Up to four axes.
  std::optional<std::uint64_t> row_pitch;  // In elements. Empty if the tensor is contiguous.
};

struct GgmlOperation {
  std::string name;  // "MUL_MAT".
  GgmlTensor result;
  std::vector<std::uint32_t> parameters;
  std::vector<GgmlTensor> sources;
  bool needs_spreading = false;  // Without routing/spread_experts.c, ggml would have less work than we have.
};

// The same computation in ggml's terms, where it has one.
std::optional<GgmlOperation> ggml_operation(const std::string& case_id);

}  // namespace vkvet
