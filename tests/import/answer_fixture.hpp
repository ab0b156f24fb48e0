#pragma once

// Asks `explain` about a text, and sees that each answer fits the first screen.

#include <gmock/gmock.h>

#include "base/core/strings.hpp"
#include "compute/kernels/catalog.hpp"
#include "quirks/formats/rule_files.hpp"
#include "workflows/explain/explain.hpp"

namespace vkvet {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;
using Confidence = Cause::Confidence;

inline constexpr std::size_t kFirstScreenLines = 12;
inline const std::string kLost = "llama_decode: vk::Queue::submit: ErrorDeviceLost\n";
inline const std::string kRadv = "AMD Radeon RX 6800 (RADV NAVI21) (radv)";
inline const std::string kAmdWindows = "AMD Radeon RX 6650 XT (AMD proprietary driver)";
inline const std::string kNvidia = "NVIDIA GeForce RTX 3070 (NVIDIA)";

inline std::string banner(std::string_view device, std::string_view matrices = "none", int number = 0, int uma = 0) {
  return concat("ggml_vulkan: ", std::to_string(number), " = ", device, " | uma: ", std::to_string(uma),
                " | fp16: 1 | warp size: 32 | int dot: 1 | matrix cores: ", matrices, "\n");
}

inline Explanation explained(const std::string& text, const GivenIdentity& given = {}) {
  static const std::vector<Rule> kRules = shipped_rules();
  const auto plan = [](std::string_view id, const Capabilities& capabilities) {
    return planned_results(id, capabilities);
  };
  Input input;
  if (!text.empty()) {
    add_bytes(input, text);
  }
  Explanation explanation = explain(input, {.given = given}, {kRules, plan});
  const std::string screen = explanation_text(explanation, Detail::kAnswer);
  EXPECT_LE(std::ranges::count(screen, '\n'), kFirstScreenLines) << screen;
  return explanation;
}

inline Answer answer(const std::string& text, const GivenIdentity& given = {}) { return explained(text, given).answer; }

}  // namespace vkvet
