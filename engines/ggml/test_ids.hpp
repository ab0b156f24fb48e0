#pragma once

#include <optional>
#include <string>

#include "quirks/model/result.hpp"

namespace vkvet {

// One case of ggml's test-backend-ops, as its output reports it.
struct GgmlTest {
  std::string backend;  // "Vulkan0". Empty where an excerpt does not say.
  std::string op;       // "MUL_MAT".
  std::string params;   // "type_a=f16,type_b=f32,m=16,...".
  // `skipped` where the output holds no verdict: in the modes `perf` and `support`, and where it stops short.
  Outcome outcome = Outcome::kSkipped;
  std::string detail;

  std::string name() const { return op + "(" + params + ")"; }

  bool operator==(const GgmlTest&) const = default;
};

// The id of our case with the same operation, types and shape. Empty where we have no such kernel, or where ggml's
// case is a view, a permutation or a fusion that an id cannot express.
std::optional<std::string> equivalent_case(const GgmlTest& test);

}  // namespace vkvet
