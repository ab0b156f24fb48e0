#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "quirks/model/shape.hpp"
#include "quirks/model/statistics.hpp"

namespace vkvet {

// Stored by number: append to it, and never reorder it.
enum class Outcome {
  kPass,
  kWrong,
  kDeviceLost,
  kCrash,
  kTimeout,
  kCompileError,
  kOutOfMemory,
  kUnsupported,
  kSkipped,
  kCompiled  // Its pipelines were made, and nothing ran. It is no verdict, and allows nothing.
};

// In the order of Outcome.
inline constexpr std::array<std::string_view, 10> kOutcomeNames{
    "pass",          "wrong",         "device_lost", "crash",   "timeout",
    "compile_error", "out_of_memory", "unsupported", "skipped", "compiled"};

constexpr std::string_view to_string(Outcome outcome) { return kOutcomeNames.at(static_cast<std::size_t>(outcome)); }

// Whether the outcome is evidence against the driver. Running out of memory is not.
constexpr bool is_failure(Outcome outcome) { return outcome > Outcome::kPass && outcome < Outcome::kOutOfMemory; }

constexpr bool is_verdict(Outcome outcome) { return outcome == Outcome::kPass || is_failure(outcome); }

// A lost device, or a hang, which a GPU's kernel driver ends with a reset.
constexpr bool resets_gpu(Outcome outcome) { return outcome == Outcome::kDeviceLost || outcome == Outcome::kTimeout; }

// Two times whose ratio is below this are not said to differ.
inline constexpr double kLeastRatio = 1.1;

// Why a planned result was not measured. Stored by number, like Outcome.
enum class SkipReason {
  kTooSlow,        // It would take longer than the suite allows.
  kTooLarge,       // It needs more memory than a probe may take.
  kResetRisk,      // It is expected to reset the GPU.
  kExcluded,       // The user left it out.
  kHost,           // The state of the machine ended it: a limit, a signal or a pause.
  kOutranked,      // The variant had clearly lost on smaller cases.
  kInternalError,  // vkvet itself could not run it.
  kShaderFault,    // A user's shader is invalid, undefined, or at odds with the other variants of its case.
  kUndecided       // The reference cannot judge a user's shader.
};

// In the order of SkipReason.
inline constexpr std::array<std::string_view, 9> kSkipReasonNames{"too_slow",       "too_large",    "reset_risk",
                                                                  "excluded",       "host",         "outranked",
                                                                  "internal_error", "shader_fault", "undecided"};

constexpr std::string_view to_string(SkipReason reason) {
  return kSkipReasonNames.at(static_cast<std::size_t>(reason));
}

// The variant that every kernel has, which needs no optional feature beyond what its types do.
inline constexpr std::string_view kPortable = "portable";

// The case, and family, that shows whether a device computes at all.
inline constexpr std::string_view kCanary = "canary";

// The parts of CASE@VARIANT, or of a pattern of that form. They point into the parsed text.
struct ResultId {
  std::string_view case_id;
  std::optional<std::string_view> variant;  // Empty if the text names only a case.

  static ResultId parse(std::string_view text);
  std::string text() const;
};

// How large a case is. A pass speaks only for cases of its family that are no larger in either respect.
struct Size {
  std::uint64_t bytes = 0;    // Of the largest tensor.
  std::uint64_t columns = 1;  // Vectors handled at once: n of a product, the queries of attention; otherwise 1.

  bool covers(Size other) const { return other.bytes <= bytes && other.columns <= columns; }

  auto operator<=>(const Size&) const = default;
};

// The first element that a check refused.
struct Mismatch {
  std::string kind;        // "wrong", "unwritten", or "guard" for a write outside the output.
  std::int64_t index = 0;  // In elements from the start of the output.
  std::string expected;
  std::string actual;

  bool operator==(const Mismatch&) const = default;
};

// One variant on one case. It describes itself, so that its readers need not know the kernel.
struct Result {
  std::string case_id;
  std::string variant;
  // The kernel and types, as in "matmul/a=f16/b=f32". Every variant of a family computes every shape in it.
  std::string family;
  Size size;
  std::optional<Shape> shape;         // Empty for a kernel whose tunings do not follow one.
  std::vector<std::string> features;  // The features and parts of features (feature.hpp) that it used.
  std::string decides;                // The feature that this is the small known-answer kernel of, if any.
  bool reduced_precision = false;     // An f16 accumulator, or narrowed operands.
  std::string shader_hash;
  std::string engine;  // Empty for our kernels; otherwise whose test this is, such as "ggml".

  Outcome outcome = Outcome::kSkipped;
  std::optional<SkipReason> skip;   // Only for kSkipped. Empty while it is only planned, and in runs of vkvet 0.1.0.
  std::string detail;               // Why it did not pass, in a sentence.
  std::optional<Outcome> unblamed;  // How a skipped shader case failed on the device, if the shader may be the cause.
  std::optional<Mismatch> mismatch;
  std::string log;                    // What the driver printed, if it failed.
  std::optional<std::uint32_t> seed;  // Only where it is not the run's, as in the retest of an earlier failure.
  std::uint32_t attempts = 1;
  std::uint32_t failures = 0;

  std::vector<double> samples_us;    // Only a pass has times.
  std::vector<double> rounds_us;     // The median in each fresh process that timed it.
  std::optional<double> compile_ms;  // Spent in this job, and so without what was compiled ahead.
  std::vector<ShaderStatistics> statistics;
  std::optional<double> verdict_ms;  // From the start of the job to the end of its check.
  std::optional<double> error;       // The largest sampled error on real-valued inputs, relative to their magnitude.
  Tuning tuning;                     // The tile and workgroup sizes that ran.
  bool tuned = false;                // They won a search of the variant's likeliest tunings.
  std::vector<TuningTrial> trials;   // After a search of its tunings: the fastest few.
  std::map<std::string, std::string> traits;  // Behaviour that the specification leaves to the driver.
  // What a pass verified or measured, for policy's limits: "buffer_bytes", "binding_bytes", "subgroup_size".
  std::map<std::string, std::uint64_t> findings;

  std::string id() const { return ResultId{case_id, variant}.text(); }
  std::optional<double> median_us() const;

  bool operator==(const Result&) const = default;
};

// `values` must not be empty.
double median(std::vector<double> values);

}  // namespace vkvet
