#pragma once

// Runs our own cases on the reference, as a device that need not be here.

#include <functional>

#include "compute/reference/judgement.hpp"
#include "quirks/model/result.hpp"

namespace vkvet::reference {

// With no driver to compare with, `agrees` means free of harmful hazards, and right by the case's own check.
struct DispatchCheck {
  std::string shader_hash;
  std::string shader;  // Its name.
  Finding finding = Finding::kUndecided;
  std::string detail;
  std::vector<Hazard> hazards;
};

// One variant on one case, with one tuning.
struct VariantCheck {
  std::string case_id;
  std::string variant;
  Tuning tuning;
  std::optional<std::string> unsupported;  // Why the device cannot run it. Then nothing ran.
  Finding finding = Finding::kUndecided;
  std::string detail;                     // Empty if it agrees.
  std::vector<DispatchCheck> dispatches;  // Up to the first that does not agree.
};

struct CaseOptions {
  std::uint32_t seed = 1;  // Of the inputs. An even one also takes the other layout of matrix elements.
  bool all_tunings = false;
  double seconds = 20;  // For each variant and tuning.
};

// `id` is CASE or CASE@VARIANT. Calls `report` as each check ends. Throws InputError for an id that names nothing.
void check_case(std::string_view id, const Capabilities& capabilities, const CaseOptions& options,
                const std::function<void(const VariantCheck&)>& report);

// What the reference makes of a result that a driver got wrong.
struct SecondOpinion {
  // kShaderFault if our shader is undefined on this device or wrong on the reference too, or if the driver's value is
  // legal. kDriverFault if the reference gets the whole case right, or that value lies outside its bound.
  Finding finding = Finding::kUndecided;
  std::string detail;
};

// `result` has a mismatch, and `seed` is that of its inputs.
SecondOpinion second_opinion(const Result& result, const Capabilities& capabilities, std::uint32_t seed,
                             double seconds);

}  // namespace vkvet::reference
