#pragma once

#include "tests/probe/probe_test.hpp"

namespace vkvet {

// Multiplies n floats by a constant. `BODY` replaces the statement that does.
inline constexpr std::string_view kScaleShader = R"(#version 460
  layout(local_size_x = 64) in;
  layout(constant_id = 3) const float FACTOR = 0.1;
  layout(push_constant) uniform Arguments { uint count; };
  layout(binding = 0) readonly buffer Source { float source[]; };
  layout(binding = 1) buffer Target { float target[]; };
  void main() {
    const uint i = gl_GlobalInvocationID.x;
  #ifdef BODY
    BODY;
  #else
    if (i < count) target[i] = FACTOR * source[i];
  #endif
  })";

inline constexpr const char* kUnguarded = "target[i] = FACTOR * source[i] + 0 * count";
inline constexpr const char* kReordered = "if (count > i) target[count - 1 - i] = source[count - 1 - i] * FACTOR";

inline Json scale_case() {
  return Json::parse(R"({
    "sizes": {"n": 100}, "shader": "scale.spv", "grid": ["ceil(n / 64) "], "push_constants": {"count": "n"},
    "buffers": [{"bytes": "4 * n", "seed": 7}, {"bytes": "4 * n"}]})");
}

// The case in the folder `mine`, on lavapipe.
class CaseTest : public ProbeTest {
 protected:
  void compile(std::string_view name, std::string_view source, const Words& options = {}) const {
    const std::string file = sandbox.write(concat("mine/", name, ".comp"), source);
    const Finished finished = sandbox.run(
        Words{GLSLC, "--target-env=vulkan1.2", file, "-o", sandbox.path(concat("mine/", name, ".spv"))} + options);
    ASSERT_EQ(finished.exit_code, 0) << finished.err;
  }

  void compile_scale(const char* body = nullptr, std::string_view name = "scale") const {
    compile(name, kScaleShader, body != nullptr ? Words{concat("-DBODY=", body)} : Words());
  }

  void write_case(const Json& manifest) const { sandbox.write("mine/case.json", dump_json(manifest)); }

  vkvet::Run probe_case(const Words& options = {}) const { return probe(Words{"--case", "mine"} + options); }

  // By its name in the policy; null if the policy has none.
  Json variant(std::string_view name) const {
    const Json families = policy().at("families");
    const Json variants = families.contains("shader/mine") ? families.at("shader/mine").at("variants") : Json::object();
    return variants.value(name, Json());
  }
};

}  // namespace vkvet
