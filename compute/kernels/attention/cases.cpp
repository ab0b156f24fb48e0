#include "compute/kernels/attention/cases.hpp"

#include "base/text/text.hpp"

namespace vkvet {
namespace {

using Priority = CalibrationGrid::Priority;

struct Extents {
  std::uint32_t heads, kv_heads, n, kv;
};

std::vector<std::string> cases_of(std::string_view head, std::initializer_list<Extents> all) {
  std::vector<std::string> cases;
  for (const auto& [heads, kv_heads, n, kv] : all) {
    // As many queries as keys is an encoder, and fewer a language model.
    const char* mask = n == kv ? "none" : "causal";
    cases.push_back(formatted("{}/heads={}/kv_heads={}/n={}/kv={}/mask={}", head, heads, kv_heads, n, kv, mask));
  }
  return cases;
}

// The host checks every score, so the cases with many queries have few heads.
constexpr Extents kLongContext{32, 32, 4, 16384};
constexpr Extents kLongPrompt{1, 1, 4608, 6144};
constexpr Extents kLargeImage{1, 1, 4608, 2560};  // Its mask is as large as the queries of all heads would be.

CalibrationGrid language_grid(std::string_view head, Priority priority) {
  return {.cases = cases_of(
              head, {{32, 8, 1, 1024}, {32, 8, 4, 4096}, {32, 16, 1, 8192}, {16, 16, 256, 256}, {32, 8, 256, 1024}}),
          .largest = cases_of(head, {kLongContext, kLongPrompt}),
          .priority = priority};
}

CalibrationGrid detailed_grid(std::string_view head) {
  return {.cases = cases_of(head, {{16, 2, 1, 4096}, {32, 8, 1, 16384}, {16, 4, 64, 2048}, {8, 2, 512, 4096}}),
          .priority = Priority::kDetail};
}

// For a head size that only encoders have.
CalibrationGrid encoder_grid(std::string_view head) {
  return {.cases = cases_of(head, {{16, 16, 512, 512}}),
          .largest = cases_of(head, {kLargeImage}),
          .priority = Priority::kCommon};
}

CalibrationGrid coarse_grid(std::string_view head) {
  return {.cases = cases_of(head, {{16, 16, 1, 2048}, {16, 16, 512, 512}}),
          .largest = cases_of(head, {kLongContext, kLongPrompt}),
          .priority = Priority::kCommon};
}

// Multi-head latent attention: all heads share one cache.
CalibrationGrid latent_grid() {
  constexpr std::string_view kHead = "d=576/dv=512";
  return {.cases = cases_of(kHead, {{16, 1, 1, 4096}, {16, 1, 128, 1024}}),
          .largest = cases_of(kHead, {{1, 1, 2048, 16384}}),
          .priority = Priority::kRare};
}

std::vector<CalibrationGrid> grids(bool software_device) {
  if (software_device) {
    return {{.cases = cases_of("d=128", {{4, 1, 1, 1024}, {4, 1, 32, 256}}), .priority = Priority::kLeading},
            {.cases = cases_of("d=64", {{4, 1, 1, 1024}, {2, 2, 128, 128}}), .priority = Priority::kCommon},
            {.cases = cases_of("d=256", {{2, 1, 1, 1024}, {2, 1, 32, 256}}), .priority = Priority::kCommon}};
  }
  return {language_grid("d=128", Priority::kLeading),
          language_grid("d=64", Priority::kCommon),
          language_grid("d=256", Priority::kCommon),
          coarse_grid("d=80"),
          coarse_grid("d=96"),
          encoder_grid("d=40"),
          encoder_grid("d=72"),
          encoder_grid("d=160"),
          latent_grid(),
          detailed_grid("d=128"),
          detailed_grid("d=64"),
          detailed_grid("d=256")};
}

}  // namespace

void add_attention_cases(Kernel& kernel) {
  kernel.quick = {"d=64/heads=4/kv_heads=2/n=45/kv=331/mask=ragged"};
  kernel.standard = {"d=72/heads=2/kv_heads=2/n=200/kv=200/mask=none/batch=2",
                     "d=128/heads=32/kv_heads=8/n=1/kv=32768/mask=causal",
                     "d=128/heads=32/kv_heads=8/n=512/kv=4096/mask=causal",
                     "d=256/heads=8/kv_heads=4/n=130/kv=1024/mask=ragged",
                     "d=64/heads=8/kv_heads=2/n=37/kv=300/mask=causal/sinks=1",
                     "d=576/dv=512/heads=4/kv_heads=1/n=9/kv=300/mask=ragged"};
  kernel.calibration = grids;
}

}  // namespace vkvet
