#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace vkvet {

// A contiguous tensor.
struct GgmlTensor {
  std::string type;                  // "f16", "q4_0".
  std::vector<std::uint64_t> shape;  // Up to four axes.
};

struct GgmlOperation {
  std::string name;  // "MUL_MAT".
  GgmlTensor result;
  std::vector<std::uint32_t> parameters;
  std::vector<GgmlTensor> sources;
  // Set where a test file would give ggml less work than we have: matches the parameters of its own case instead.
  std::string own_case;
};

// The same computation in ggml's terms, where it has one.
std::optional<GgmlOperation> ggml_operation(const std::string& case_id);

}  // namespace vkvet
