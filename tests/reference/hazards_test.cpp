// Each kind of undefined behaviour, in a shader that shows it and in a corrected twin.

#include <gmock/gmock.h>

#include "tests/reference/support/devices.hpp"
#include "tests/reference/support/sample.hpp"

namespace vkvet::reference {
namespace {

using testing::HasSubstr;

// The shader has a constant FAULTY, which is true in one twin and false in the other.
struct Twins {
  const char* name;
  HazardKind kind;
  const char* report;  // A part of the faulty twin's description.
  const char* glsl;
  std::uint32_t workgroups = 1;
};

constexpr const char* kMatrices = R"(
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
#define Sums coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>
#line 1
)";

const Twins kTwins[] = {
    {"ReadAfterWrite", HazardKind::kRace, "on `tile`, reads byte 252", R"(
shared uint tile[64];
void main() {
  tile[lane] = words[lane];
  if (!FAULTY) barrier();
  out_words[lane] = tile[63 - lane];
})"},
    {"WriteAfterRead", HazardKind::kRace, "at sample.comp:6", R"(
shared uint tile[64];
void main() {
  tile[lane] = words[lane];
  barrier();
  const uint other = tile[63 - lane];
  if (!FAULTY) barrier();
  tile[lane] = 0;
  out_words[lane] = other;
})"},
    {"TwoWrites", HazardKind::kRace, "also writes", R"(
void main() { if (FAULTY || lane == 0) out_words[0] = lane; })"},
    {"SubgroupBarrierBetweenSubgroups", HazardKind::kRace, "no barrier between them", R"(
shared uint tile[64];
void main() {
  tile[lane] = words[lane];
  subgroupBarrier();
  out_words[lane] = tile[lane ^ (FAULTY ? 32 : 1)];
})"},
    {"BufferWithoutMemoryBarrier", HazardKind::kRace, "on `out_words`", R"(
void main() {
  out_words[lane] = words[lane];
  if (!FAULTY) memoryBarrierBuffer();
  barrier();
  out_words[64 + lane] = out_words[63 - lane];
})"},
    {"AtomicBesidePlainWrite", HazardKind::kRace, "OpAtomicIAdd", R"(
shared uint total;
void main() {
  if (lane == 0) total = 0;
  if (!FAULTY) barrier();
  atomicAdd(total, 1);
  barrier();
  out_words[lane] = total;
})"},
    {"HalvesOfOneWord", HazardKind::kRace, "also writes", R"(
shared uint16_t halves[64];
void main() {
  halves[FAULTY ? lane / 2 : lane] = uint16_t(words[lane]);
  barrier();
  out_words[lane] = halves[lane / 2];
})"},
    {"WorkgroupsWriteOnePlace", HazardKind::kRace, "which workgroup (0, 0, 0) writes", R"(
void main() { out_words[FAULTY ? lane : at] = words[at]; })",
     2},
    {"WorkgroupReadsAnothersWrite", HazardKind::kRace, "which workgroup (1, 0, 0) writes", R"(
void main() { out_words[at] = words[at] + out_words[FAULTY ? at + 64 : at]; })",
     2},
    {"ReadPastBinding", HazardKind::kOutOfBounds, "reads 4 bytes at byte 16384 of 16384", R"(
void main() { out_words[lane] = words[words.length() - 64 + lane + uint(FAULTY)]; })"},
    {"WritePastBinding", HazardKind::kOutOfBounds, "(invocation 63 of workgroup (0, 0, 0))", R"(
void main() { out_words[out_words.length() - 64 + lane + uint(FAULTY)] = 1; })"},
    {"OffsetThatWraps", HazardKind::kOutOfBounds, "on `words`", R"(
void main() { out_words[lane] = words[lane + (FAULTY ? 1u << 30 : 0)]; })"},
    {"PastSharedArray", HazardKind::kOutOfBounds, "on `tile`, writes at an index outside", R"(
shared uint tile[FAULTY ? 63 : 64];
void main() { tile[lane] = 1; out_words[lane] = tile[lane]; })"},
    {"PastLocalArray", HazardKind::kOutOfBounds, "on `table`", R"(
void main() {
  uint table[4] = uint[](1, 2, 3, lane);
  out_words[lane] = table[lane % (FAULTY ? 5 : 4)];
})"},
    {"AddressInNoBuffer", HazardKind::kOutOfBounds, "an address in no buffer", R"(
layout(buffer_reference) buffer Word { uint value; };
void main() { out_words[lane] = Word(uint64_t(FAULTY ? 0x20000 : 0x10000) + 4 * lane).value; })"},
    {"BarrierInBranch", HazardKind::kDivergence, "invocations 0 and 32", R"(
void main() { if (!FAULTY || lane < 32) barrier(); out_words[lane] = 1; })"},
    {"BarrierInUnevenLoop", HazardKind::kDivergence, "OpControlBarrier", R"(
void main() { for (uint i = FAULTY ? lane : 0; i < 100; i += 64) barrier(); })"},
    {"MatrixInBranch", HazardKind::kDivergence, "OpCooperativeMatrixStoreKHR", R"(
void main() { if (lane < (FAULTY ? 16 : 32)) coopMatStore(Sums(1), out_reals, 0, 16, 0); })"},
    {"MatrixPointerThatVaries", HazardKind::kDivergence, "differs between invocations", R"(
void main() {
  Sums sums;
  coopMatLoad(sums, reals, FAULTY ? lane * 4 : gl_SubgroupID * 4, 16, 0);
  coopMatStore(sums, out_reals, gl_SubgroupID * 256, 16, 0);
})"},
    {"ReadOfAMatrixThatAnotherLaneStored", HazardKind::kRace, "which OpCooperativeMatrixStoreKHR", R"(
shared float tile[512];
void main() {
  coopMatStore(Sums(1), tile, gl_SubgroupID * 256, 16, 0);
  if (!FAULTY) subgroupBarrier();
  out_reals[lane] = tile[gl_SubgroupID * 256 + gl_SubgroupInvocationID];
})"},
    {"MisalignedMatrix", HazardKind::kInvalidUse, "a stride of 72", R"(
void main() { coopMatStore(Sums(1), out_reals, gl_SubgroupID * 512, FAULTY ? 18 : 20, 0); })"},
    {"ShapeThatTheDeviceLacks", HazardKind::kInvalidUse, "16x16x4 of f16 into f32", R"(
const uint K = FAULTY ? 4 : 16;
void main() {
  const Sums sums = coopMatMulAdd(coopmat<float16_t, gl_ScopeSubgroup, 16, K, gl_MatrixUseA>(1),
                                  coopmat<float16_t, gl_ScopeSubgroup, K, 16, gl_MatrixUseB>(1), Sums(0));
  coopMatStore(sums, out_reals, gl_SubgroupID * 256, 16, 0);
})"},
    {"TooMuchSharedMemory", HazardKind::kInvalidUse, "the device has 49152", R"(
shared uint tile[FAULTY ? 12289 : 12288];
void main() { tile[lane] = 1; out_words[lane] = tile[lane]; })"},
    {"InactiveLane", HazardKind::kInactiveLane, "reads lane 1 of a subgroup of 32, which is not active", R"(
void main() { if (lane % 2 == 0) out_words[lane] = subgroupShuffleXor(words[lane], FAULTY ? 1 : 2); })"},
    {"LaneOfAWiderSubgroup", HazardKind::kInactiveLane, "reads lane 63 of a subgroup of 32", R"(
void main() { out_words[lane] = subgroupShuffle(words[lane], FAULTY ? 63 : gl_SubgroupSize - 1); })"},
    {"UninitialisedLocal", HazardKind::kUndefinedValue, "on `total`, is read before it is written", R"(
void main() {
  float total;
  if (!FAULTY || lane != 7) total = 0;
  for (uint i = 0; i < 4; ++i) total += reals[i];
  out_reals[lane] = total;
})"},
    {"UninitialisedShared", HazardKind::kUndefinedValue, "reaches byte 252 of buffer 2", R"(
shared uint tile[64];
void main() {
  if (!FAULTY || lane != 0) tile[lane] = 1;
  barrier();
  out_words[lane] = tile[63 - lane];
})"},
    {"GarbageTimesZero", HazardKind::kUndefinedValue, "on `tile`", R"(
shared float tile[64];
void main() {
  if (lane < 60) tile[lane] = 1;
  out_reals[lane] = FAULTY ? tile[lane] * float(lane < 60) : mix(0, tile[lane], lane < 60);
})"},
    {"BranchOnUndefined", HazardKind::kUndefinedValue, "decides the branch", R"(
void main() {
  bool wanted;
  if (!FAULTY) wanted = lane > 3;
  if (wanted) out_words[lane] = 1;
})"},
    {"ChoiceByUndefinedFloat", HazardKind::kUndefinedValue, "on `totals`", R"(
shared float totals[64];
void main() {
  if (lane < 60) totals[lane] = reals[lane];
  const float factor = totals[lane] == 0 ? 0 : 1 / totals[lane];
  if (FAULTY || lane < 60) out_reals[lane] = factor;
})"},
    {"DivisionByZero", HazardKind::kUndefinedValue, "divides by zero", R"(
void main() { out_words[lane] = 100 / (lane + uint(!FAULTY)); })"},
    {"ShiftTooFar", HazardKind::kUndefinedValue, "shifts by the width", R"(
void main() { out_words[lane] = words[lane] << lane % (FAULTY ? 33 : 32); })"},
};

Execution execute_as_h100(const std::string& glsl, std::uint32_t workgroups,
                          Robustness robustness = Robustness::kNone) {
  const bool uses_matrices = glsl.find("Sums") != std::string::npos;
  Sample sample((uses_matrices ? kMatrices : "") + glsl, {.workgroups = workgroups});
  sample.dispatch.buffers[0].device_address = 0x10000;
  sample.dispatch.has_all_addressable_memory = true;
  sample.dispatch.robustness = robustness;
  return sample.execute({.capabilities = recorded_device("h100")});
}

std::string all_hazards(const Execution& execution) {
  std::string text = execution.undecided.value_or("");
  for (const Hazard& hazard : execution.hazards) {
    text += (hazard.harmful ? "harmful " : "harmless ") + describe(hazard) + "\n";
  }
  return text;
}

TEST(UndefinedBehaviour, IsFoundInEachFaultyShaderAndInNoCorrectedOne) {
  for (const Twins& twins : kTwins) {
    SCOPED_TRACE(twins.name);
    const Execution faulty = execute_as_h100(std::string("const bool FAULTY = true;") + twins.glsl, twins.workgroups);
    const Execution corrected =
        execute_as_h100(std::string("const bool FAULTY = false;") + twins.glsl, twins.workgroups);
    EXPECT_EQ(corrected.fault(), nullptr) << all_hazards(corrected);
    EXPECT_EQ(all_hazards(corrected), "");
    if (faulty.fault() == nullptr) {
      ADD_FAILURE() << "no fault: " << all_hazards(faulty);
      continue;
    }
    EXPECT_EQ(to_string(faulty.fault()->kind), to_string(twins.kind));
    EXPECT_THAT(describe(*faulty.fault()), HasSubstr(twins.report));
  }
}

TEST(UndefinedBehaviour, ThatChangesNoResultIsToldApart) {
  const std::pair<HazardKind, const char*> harmless[] = {
      {HazardKind::kRace, "void main() { out_words[0] = words[0]; }"},
      {HazardKind::kRace, R"(
shared uint tile[64];
void main() {
  tile[lane] = lane;
  barrier();
  const uint unused = tile[63 - lane];
  tile[lane] = 0;
  out_words[lane] = lane < 64 ? 1 : unused;
})"},
      {HazardKind::kOutOfBounds,
       "void main() { const uint far = words[4090 + lane]; if (lane < 6) out_words[lane] = far; }"},
      {HazardKind::kInactiveLane, R"(
void main() {
  const uint next = subgroupShuffleDown(lane, 1);
  if (gl_SubgroupInvocationID + 1 < gl_SubgroupSize) out_words[lane] = next;
})"}};
  for (const auto& [kind, glsl] : harmless) {
    const Execution execution = execute_as_h100(glsl, 2);
    ASSERT_FALSE(execution.hazards.empty()) << glsl;
    EXPECT_EQ(execution.fault(), nullptr) << all_hazards(execution);
    EXPECT_EQ(to_string(execution.hazards[0].kind), to_string(kind));
  }
}

TEST(UndefinedBehaviour, DependsOnTheSubgroupSize) {
  const Sample sample(R"(
shared uint tile[64];
void main() { tile[lane] = lane; subgroupBarrier(); out_words[lane] = tile[lane ^ 16]; })");
  for (std::uint32_t size = 4; size <= 128; size *= 2) {
    EXPECT_EQ(sample.execute(with_subgroups_of(size)).fault() != nullptr, size <= 16) << size;
  }
}

TEST(UndefinedBehaviour, OfBindingsIsDefinedByRobustness) {
  const std::string glsl = "void main() { out_words[lane * 100] = words[4090 + lane] + 1; }";
  EXPECT_NE(execute_as_h100(glsl, 1).fault(), nullptr);
  const Execution any_value = execute_as_h100(glsl, 1, Robustness::kBufferAccess);
  EXPECT_EQ(all_hazards(any_value), "");
  EXPECT_TRUE(any_value.workgroups.at(0).open_path);
  const Execution zeros = execute_as_h100(glsl, 1, Robustness::kBufferAccess2);
  EXPECT_EQ(all_hazards(zeros), "");
  EXPECT_FALSE(zeros.workgroups.at(0).open_path);
  EXPECT_EQ(element<std::uint32_t>(zeros.workgroups[0].writes.back().bytes, 0), 1);
}

TEST(UndefinedBehaviour, UnderRobustness2AReadMayGiveBackAStrayWrite) {
  const std::string glsl = "void main() { out_words[1 << 20] = 7; if (out_words[1 << 20] == 0) out_words[lane] = 1; }";
  EXPECT_TRUE(execute_as_h100(glsl, 1, Robustness::kBufferAccess2).workgroups.at(0).open_path);
}

}  // namespace
}  // namespace vkvet::reference
