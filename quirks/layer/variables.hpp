#pragma once

// What the program that starts another under the policy layer tells the layer, through the environment.

#include <string>
#include <string_view>
#include <vector>

#include "quirks/model/device.hpp"

namespace vkvet::layer {

inline constexpr const char* kPolicyLayer = "VK_LAYER_VKVET_policy";

// What to hide besides what the policy denies, as from format_hide_requests().
inline constexpr const char* kHideVariable = "VKVET_LAYER_HIDE";

// If this is set, the layer reads no policy file.
inline constexpr const char* kNoPolicyVariable = "VKVET_LAYER_NO_POLICY";

// The file that the layer adds its report to. See report.hpp.
inline constexpr const char* kReportVariable = "VKVET_LAYER_REPORT";

// The devices whose restrictions the user has been told, so that the layer need not: their build_key(), with commas
// between, or kEveryDevice.
inline constexpr const char* kAnnouncedVariable = "VKVET_LAYER_ANNOUNCED";
inline constexpr const char* kEveryDevice = "*";

struct HideRequest {
  std::string feature;  // A feature, or a part of one.
  std::string model;    // Only on devices of this model_key(); empty for all.
  std::string engine;   // Only from programs of this engine, as in known_engines.hpp; empty for all.

  bool operator==(const HideRequest&) const = default;
};

// FEATURE@MODEL@ENGINE, with commas between.
std::string format_hide_requests(const std::vector<HideRequest>& requests);
std::vector<HideRequest> parse_hide_requests(std::string_view text);

// The features of those requests that concern the device, in a program of the engine.
std::vector<std::string> features_to_hide(const std::vector<HideRequest>& requests, const Device& device,
                                          std::string_view engine);

}  // namespace vkvet::layer
