// `vkvet probe --case DIR` on lavapipe, as it is and with injected faults.

#include "tests/cases/case_fixture.hpp"
#include "tests/support/validation.hpp"

namespace vkvet {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::MatchesRegex;
using testing::Not;

class CaseProbing : public CaseTest {
 protected:
  CaseProbing() {
    compile_scale();
    write_case(scale_case());
  }

  Result only_result(const Words& options = {}) const { return probe_case(options).results.at(0); }

  // What the validation layer says of a probe in which all passes.
  std::string validated(const Words& options = {}) {
    sandbox.environment.merge(validation_environment());
    sandbox.environment["VK_LOADER_DEBUG"] = "layer";
    const Finished finished = sandbox.vkvet(Words{"probe", "--json", "--rounds", "1", "--case", "mine"} + options);
    EXPECT_THAT(outcomes(read_runs_document(finished.json()).at(0)), Each("pass")) << finished.out;
    EXPECT_THAT(finished.err, HasSubstr("Inserted device layer \"VK_LAYER_KHRONOS_validation"));
    return finished.err;
  }
};

TEST_F(CaseProbing, PassesWithATimeUnderAnIdThatNamesItFromThenOn) {
  const Result result = only_result();
  EXPECT_EQ(result.outcome, Outcome::kPass);
  EXPECT_GT(result.median_us(), 0);
  EXPECT_THAT(result.id(), MatchesRegex("shader/mine/n=100/hash=[0-9a-f]{10}@default"));
  EXPECT_EQ(result.detail, "100 of 100 values agree in 2 of 2 workgroups");
  EXPECT_THAT(outcomes(probe({"--case", result.id()})), ElementsAre("pass"));

  const Result compiled = only_result({"--compile-only"});
  EXPECT_EQ(compiled.outcome, Outcome::kCompiled);
  EXPECT_EQ(compiled.statistics.at(0).shader, "mine");
  compile_scale(kReordered);
  EXPECT_THAT(sandbox.vkvet({"probe", "--case", result.id()}).err, HasSubstr("no longer has"));
}

TEST_F(CaseProbing, EnablesWhatAShaderNeedsAndBindsWhatItDeclares) {
  compile("scale", R"(#version 460
    #extension GL_EXT_buffer_reference : require
    #extension GL_EXT_scalar_block_layout : require
    #extension GL_EXT_shader_atomic_float : require
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(local_size_x_id = 0) in;
    layout(constant_id = 1) const double SCALE = 2;
    layout(buffer_reference) buffer Floats { float values[]; };
    layout(push_constant) uniform Arguments { Floats reached; uint count; };
    layout(set = 2, binding = 5) uniform Parameters { float offset; };
    layout(set = 0, binding = 1, scalar) readonly buffer Pair { vec3 items[]; } pair[2];
    layout(set = 0, binding = 3) buffer Total { float total; };
    void main() {
      const uint i = gl_GlobalInvocationID.x;
      if (i >= count) return;
      reached.values[i] += float(SCALE * pair[0].items[i].z) + pair[1].items[i].x + offset;
      atomicAdd(total, 1.0);
    })");
  Json manifest = sandbox.vkvet({"cases", "--template", "mine/scale.spv"}).json();
  manifest["sizes"]["n"] = 100;
  manifest["robustness"] = 2;
  write_case(manifest);
  EXPECT_THAT(validated({"--case", "canary"}), Not(HasSubstr("Validation")));
}

TEST_F(CaseProbing, SkipsWhatTheDeviceLacksWithTheReason) {
  Json manifest = scale_case();
  manifest["variants"] = Json::parse(R"([{"name": "a", "features": ["coopmat2"]}, {"name": "b", "subgroup_size": 128},
                                         {"name": "c", "shader": "large.spv"}, {"name": "d", "shader": "tensors.spv"}])");
  write_case(manifest);
  compile("large", R"(#version 460
    shared float room[1 << 18];
    layout(binding = 1) buffer Target { float target[]; };
    void main() { room[gl_WorkGroupID.x] = 1; target[gl_WorkGroupID.x] = room[gl_WorkGroupID.x]; })");
  compile("tensors", R"(#version 460
    #extension GL_NV_shader_sm_builtins : require
    layout(binding = 1) buffer Target { uint target[]; };
    void main() { target[gl_WorkGroupID.x] = gl_SMCountNV; })");
  const vkvet::Run run = probe_case();
  EXPECT_THAT(outcomes(run), Each("unsupported"));
  EXPECT_THAT(run.results.at(0).detail, HasSubstr("does not advertise coopmat2"));
  EXPECT_THAT(run.results.at(1).detail, HasSubstr("subgroups of 128"));
  EXPECT_THAT(run.results.at(2).detail, HasSubstr("bytes of shared memory"));
  EXPECT_THAT(run.results.at(3).detail, HasSubstr("does not advertise shaderSMBuiltins"));
}

TEST_F(CaseProbing, GivesTheDriverNoShaderThatIsUndefinedOrInvalid) {
  inject({{"at", "vkCreateComputePipelines"}, {"do", "segfault"}});
  compile_scale(kUnguarded);
  const Result undefined = only_result();
  EXPECT_EQ(undefined.skip, SkipReason::kShaderFault);
  EXPECT_THAT(undefined.detail, HasSubstr("out_of_bounds"));
  EXPECT_EQ(variant("default").at("verdict"), "deny");

  const std::string code = text_of(sandbox.path("mine/scale.spv"));
  sandbox.write("mine/scale.spv", code.substr(0, code.size() - sizeof(std::uint32_t)));
  EXPECT_EQ(only_result({"--compile-only"}).detail, "invalid SPIR-V");
  EXPECT_FALSE(std::filesystem::exists(log()));
  EXPECT_THAT(policy().at("failures"), IsEmpty());
}

TEST_F(CaseProbing, ADriversFaultDeniesTheVariantAloneAndTheRunQuotesNoValue) {
  Json manifest = scale_case();
  manifest["buffers"][0] = {{"values", std::vector<double>(100, 7654.5)}};
  manifest["variants"] = Json::parse(R"([{"name": "portable", "features": ["fp16"]}])");
  write_case(manifest);
  ASSERT_THAT(outcomes(probe({"--case", "canary", "--case", "fp16"})), Each("pass"));
  inject({{"at", "vkCmdDispatch"}, {"do", "drop"}});
  const Finished finished = sandbox.vkvet({"probe", "--json", "--case", "mine"});
  const Result result = read_runs_document(finished.json()).at(0).results.at(0);
  EXPECT_EQ(result.outcome, Outcome::kWrong);
  EXPECT_THAT(result.samples_us, IsEmpty());
  EXPECT_THAT(finished.err, HasSubstr("765.4"));
  EXPECT_THAT(finished.out, Not(HasSubstr("765.4")));
  EXPECT_EQ(variant("portable").at("verdict"), "deny");
  EXPECT_EQ(verdict("fp16"), "allow");
  EXPECT_THAT(policy().at("features").at("fp16").at("reason").get<std::string>(), HasSubstr("uses it, shader/mine"));
  EXPECT_EQ(policy().at("health"), "working");
  EXPECT_EQ(sandbox.vkvet({"repro", result.id(), "--json"}).json().at("replayed"), "wrong");
}

TEST_F(CaseProbing, APassAllowsNoFeature) {
  Json manifest = scale_case();
  manifest["features"] = {"fp16"};
  write_case(manifest);
  EXPECT_THAT(only_result().features, ElementsAre("fp16"));
  EXPECT_EQ(variant("default").at("verdict"), "allow");
  EXPECT_EQ(verdict("fp16"), "unknown");
}

TEST_F(CaseProbing, RefusesAVariantThatComputesSomethingElse) {
  compile_scale(kReordered, "reordered");
  compile_scale("if (i < count) target[i] = 0.101 * source[i]", "rough");
  Json manifest = scale_case();
  manifest["variants"] = Json::parse(R"([{}, {"shader": "reordered.spv"}, {"shader": "rough.spv"},
                                         {"name": "reduced", "shader": "rough.spv", "reduced_precision": true}])");
  write_case(manifest);
  const vkvet::Run run = probe_case();
  EXPECT_THAT(outcomes(run), ElementsAre("pass", "pass", "skipped", "pass"));
  EXPECT_THAT(run.results.at(2).detail, HasSubstr("computes something else than scale"));
  EXPECT_EQ(variant("rough").at("verdict"), "deny");
}

TEST_F(CaseProbing, RunsWhatMayResetTheGpuOnlyWhenAsked) {
  Json manifest = scale_case();
  manifest["may_reset_gpu"] = true;
  write_case(manifest);
  EXPECT_EQ(only_result().skip, SkipReason::kResetRisk);

  write_case(scale_case());
  inject({{"at", "vkCmdDispatch"}, {"do", "lose"}});
  EXPECT_EQ(only_result().outcome, Outcome::kDeviceLost);
  simulate(Json::object());
  compile_scale(kReordered);
  EXPECT_EQ(only_result().skip, SkipReason::kResetRisk);
  EXPECT_EQ(only_result().skip, SkipReason::kResetRisk);
  EXPECT_EQ(only_result({"--risky"}).outcome, Outcome::kPass);
  EXPECT_EQ(variant("default").at("verdict"), "allow");
}

TEST_F(CaseProbing, TimesAShaderThatWorksInPlaceFromTheSameStart) {
  // A second run on its own output would write far outside the buffer.
  compile_scale("if (i < count) target[i + uint(target[i])] = source[i] + 1e8");
  const Result result = only_result();
  EXPECT_EQ(result.outcome, Outcome::kPass) << result.detail;
  EXPECT_GE(result.samples_us.size(), 2);
}

TEST_F(CaseProbing, CutsALongDispatchThatReadsItsGridIntoShortSubmissions) {
  compile("scale", R"(#version 460
    layout(local_size_x = 8) in;
    layout(binding = 0) writeonly buffer Target { uint target[]; };
    void main() {
      const uvec3 grid = gl_NumWorkGroups;
      const uint group = (gl_WorkGroupID.z * grid.y + gl_WorkGroupID.y) * gl_NumWorkGroups.x + gl_WorkGroupID.x;
      uint state = group + grid.z;
      for (uint turn = 0; turn < 3000; ++turn) state = (state ^ state >> 7) * 1664525 + turn;
      target[group * 8 + gl_LocalInvocationIndex] = state;
    })");
  write_case(
      Json::parse(R"({"shader": "scale.spv", "grid": [17, 19, 23], "buffers": [{"bytes": "32 * 17 * 19 * 23"}]})"));
  const std::string submissions = sandbox.path("submissions.log");
  const Json slow{{"do", "take"}, {"us_per_group", 40}, {"constants", Json::array()}};
  Json script{{"identity", {{"type", 2}}}, {"submissions_log", submissions}, {"faults", {slow, slow}}};
  script["faults"][0]["at"] = "vkCmdDispatch";
  script["faults"][1]["at"] = "vkCmdDispatchBase";
  simulate(script);
  const Result result = only_result({"--budget", "0.5"});
  EXPECT_EQ(result.outcome, Outcome::kPass) << result.detail;
  EXPECT_THAT(result.detail, HasSubstr("it ran in pieces"));
  EXPECT_GT(result.median_us(), 17 * 19 * 23 * 39);
  EXPECT_LT(std::ranges::max(read_fault_log(submissions)), 110'000);
}

}  // namespace
}  // namespace vkvet
