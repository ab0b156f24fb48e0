#pragma once

// What the rest of the program may know about the kernels. Nothing here touches a driver.

#include <array>
#include <string>
#include <vector>

#include "quirks/model/capabilities.hpp"
#include "quirks/model/result.hpp"

namespace vkvet {

// Each suite holds the ones before it.
enum class Suite { kQuick, kStandard, kFull };
inline constexpr std::array<std::string_view, 3> kSuiteNames{"quick", "standard", "full"};

// The ids of a suite's cases. `seed` draws the swept shapes of the full suite.
std::vector<std::string> suite_cases(Suite suite, std::uint32_t seed);

// The cases of one family on which a probe times tunings, so that picks can follow the shape.
struct CalibrationGrid {
  enum class Priority {
    kLeading,  // The commonest family of its kind. Only the variants that do well in these are tried in the others.
    kCommon,
    kRare,    // This and the next get only the time that is left.
    kDetail,  // More cases of a family that has a grid already.
  };

  std::vector<std::string> cases;    // The small ones first, since a tuning is checked where it is first tried.
  std::vector<std::string> largest;  // As large as models get, so that the winners are verified there. By columns.
  Priority priority = Priority::kCommon;
};

// By priority. A software device gets a few small cases.
std::vector<CalibrationGrid> calibration_grids(bool software_device);

struct CaseInfo {
  std::string id;  // In its one canonical spelling.
  std::string kernel;
  std::string family;
  Size size;
  std::optional<Shape> shape;
};

// Throws InputError for a malformed or overflowing id.
CaseInfo describe_case(std::string_view id);

// A result for each variant of the case, with everything that is known before it runs. The outcome is `unsupported`,
// with the reason, where the capabilities forbid the variant, and `skipped` otherwise. The first is `portable`.
std::vector<Result> planned_results(std::string_view case_id, const Capabilities& capabilities,
                                    bool beyond_limits = false);

// Valid ids like the given one with one parameter made smaller, the boldest first.
std::vector<std::string> smaller_cases(std::string_view case_id);

// The files that show a driver's developers what a result ran, by name: the SPIR-V, and plan.json with the buffers,
// constants and dispatches.
std::map<std::string, std::string> reproduction_files(const Result& result, const Capabilities& capabilities);

}  // namespace vkvet
