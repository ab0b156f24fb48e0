// The host's side of the quantised and the expert-indexed products.

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <set>

#include "compute/kernels/common/case.hpp"
#include "compute/kernels/common/values.hpp"
#include "compute/kernels/matmul/matmul.hpp"

namespace vkvet {
namespace {

using testing::AllOf;
using testing::Ge;
using testing::Le;

constexpr Data kExact{.seed = 5, .kind = Data::Kind::kExact};
constexpr Data kSparse{.seed = 5, .kind = Data::Kind::kSparse};

// One block, which is zero but for the bytes at these offsets.
std::vector<float> decoded(std::string_view type, const std::map<std::size_t, int>& bytes) {
  const BlockFormat& format = *find_block_format(type);
  std::vector<std::byte> block(format.bytes);
  for (const auto& [offset, value] : bytes) {
    block.at(offset) = static_cast<std::byte>(value);
  }
  std::vector<float> values(format.elements);
  format.decode(block, values);
  return values;
}

// As f16, 0x3800 is 0.5 and 0x4000 is 2.
TEST(BlockLayouts, AreThoseOfGgml) {
  const auto q4 = decoded("q4_0", {{1, 0x38}, {2 + 3, 0xf1}});
  EXPECT_EQ((std::array{q4[0], q4[3], q4[19]}), (std::array{-4.0F, -3.5F, 3.5F}));

  const auto q8 = decoded("q8_0", {{1, 0x40}, {2, 0x80}, {2 + 31, 0x7f}});
  EXPECT_EQ((std::array{q8[0], q8[1], q8[31]}), (std::array{-256.0F, 0.0F, 254.0F}));

  // Group 1 has the scale 5 and the offset 7, and group 5 has 0x23 and 0x19.
  const auto q4k = decoded(
      "q4_K",
      {{1, 0x40}, {3, 0x38}, {4 + 1, 0x85}, {4 + 5, 0x47}, {4 + 9, 0x93}, {16 + 2, 0x61}, {16 + 64 + 31, 0xf2}});
  EXPECT_EQ(q4k[2], 0);
  EXPECT_EQ(q4k[32 + 2], 2 * 5 * 6 - 0.5 * 7);
  EXPECT_EQ(q4k[5 * 32], -0.5 * 0x19);
  EXPECT_EQ(q4k[5 * 32 + 31], 2 * 0x23 * 15 - 0.5 * 0x19);
}

TEST(BlockLayouts, WithHighBitsAreThoseOfGgml) {
  // Group 1 has the scale 5 and the offset 7. Its element 2 has the nibble 6 and a fifth bit.
  const auto q5k = decoded("q5_K", {{1, 0x40}, {3, 0x38}, {4 + 1, 5}, {4 + 5, 7}, {16 + 2, 0x02}, {48 + 2, 0x61}});
  EXPECT_EQ(q5k[32 + 2], 2 * 5 * (16 + 6) - 0.5 * 7);
  EXPECT_EQ(q5k[32 + 3], -0.5 * 7);

  // Elements 177 and 241 share a byte of nibbles and one of high bits, and have the scales 3 and -128.
  const auto q6k =
      decoded("q6_K", {{209, 0x38}, {64 + 32 + 17, 0x95}, {128 + 32 + 17, 0x4c}, {192 + 11, 3}, {192 + 15, 0x80}});
  EXPECT_EQ(q6k[177], 0.5 * 3 * (0x35 - 32));
  EXPECT_EQ(q6k[241], 0.5 * -128 * (0x19 - 32));
  EXPECT_EQ(q6k[176], 0.5 * 3 * -32);
}

TEST(BlockLayouts, OfMxfp4IsThatOfGgml) {
  // The exponent 129 stands for 4, and the nibbles 7, 0xd and 1 for 6, -3 and 0.5.
  const auto values = decoded("mxfp4", {{0, 129}, {1 + 3, 0xd7}, {1 + 15, 0x01}});
  EXPECT_EQ((std::array{values[0], values[3], values[19], values[15]}), (std::array{0.0F, 24.0F, -12.0F, 2.0F}));
}

TEST(BlockLayouts, DecodeWhatTheyEncode) {
  for (const BlockFormat& format : block_formats()) {
    std::vector<float> values(format.elements);
    Dice dice(1);
    std::ranges::generate(values, [&] { return static_cast<float>(dice.between(0, 8)) - 4; });
    std::vector<std::byte> block(format.bytes);
    format.encode(values, block);
    std::vector<float> again(format.elements);
    format.decode(block, again);
    EXPECT_EQ(again, values) << format.name;
  }
}

std::vector<std::string_view> block_types() {
  std::vector<std::string_view> names;
  std::ranges::transform(block_formats(), std::back_inserter(names), &BlockFormat::name);
  return names;
}

template <class T>
std::vector<T> input_of(const Problem& problem, std::size_t input, Data data) {
  std::vector<T> all(problem.inputs[input].bytes() / sizeof(T));
  problem.generate(input, data, 0, std::as_writable_bytes(std::span(all)));
  return all;
}

// What the bytes that the device gets stand for.
std::vector<float> decoded_a(const Problem& problem, Data data) {
  const BlockFormat& format = *dynamic_cast<const Matmul&>(problem).blocks;
  std::vector<float> values(problem.inputs[0].elements * format.elements);
  format.decode(input_of<std::byte>(problem, 0, data), values);
  return values;
}

double magnitude_of_terms(const Problem& problem, Data data) {
  const auto a = decoded_a(problem, data);
  return std::inner_product(a.begin(), a.end(), input_of<float>(problem, 1, data).begin(), 0.0, std::plus(),
                            [](double x, double y) { return std::abs(x * y); });
}

TEST(QuantisedInputs, KeepEverySumExactAtAnyLength) {
  for (const std::string_view type : block_types()) {
    for (const int k : {256, 1280, 14336, 65536}) {
      const Case parsed(formatted("matmul/a={}/b=f32/m=1/n=1/k={}", type, k));
      EXPECT_THAT(magnitude_of_terms(parsed.problem(), kExact), AllOf(Ge(k), Le(1 << 24))) << parsed.id();
      EXPECT_THAT(magnitude_of_terms(parsed.problem(), kSparse), AllOf(Ge(256), Le(2048))) << parsed.id();
    }
  }
}

TEST(QuantisedInputs, ReachBothEndsOfTheirRange) {
  for (const auto& [type, least, most] : {std::tuple{"q4_0", 16, 16},
                                          {"q8_0", 256, 256},
                                          {"q4_K", 945, 1071},
                                          {"q5_K", 1800, 2016},
                                          {"q6_K", 1800, 2048},
                                          {"mxfp4", 24, 24}}) {
    const auto a = decoded_a(Case(formatted("matmul/a={}/b=f32/m=16/n=1/k=14336", type)).problem(), kExact);
    EXPECT_THAT((std::array{-std::ranges::min(a), std::ranges::max(a)}), testing::Each(AllOf(Ge(least), Le(most))));
  }
}

TEST(QuantisedInputs, LoseNothingWhenBIsRoundedToBytes) {
  const auto b = input_of<float>(Case("matmul/a=q4_0/b=f32/m=1/n=3/k=1024").problem(), 1, kExact);
  std::set<float> scales;
  for (std::size_t first = 0; first < b.size(); first += kGroupElements) {
    const auto group = std::span(b).subspan(first, kGroupElements);
    const float scale = std::max(-std::ranges::min(group), std::ranges::max(group)) / 127;
    EXPECT_TRUE(std::ranges::all_of(group, [&](float value) { return std::fmod(value, scale) == 0; }));
    scales.insert(scale);
  }
  EXPECT_THAT(scales, testing::ElementsAre(1, 2));
}

TEST(ExpertChoices, DifferWithinATokenAndLoadTheExpertsUnequally) {
  const Case parsed("matmul_id/a=f16/b=f32/m=1/n=100/k=1/experts=12/used=5");
  const auto choices = input_of<std::uint32_t>(parsed.problem(), 2, kExact);
  std::vector<int> loads(12);
  for (std::size_t first = 0; first < choices.size(); first += 5) {
    const std::set experts(&choices[first], &choices[first] + 5);
    EXPECT_EQ(experts.size(), 5);
    std::ranges::for_each(experts, [&](std::uint32_t expert) { ++loads.at(expert); });
  }
  EXPECT_GT(std::ranges::min(loads), 0);
  EXPECT_GT(std::ranges::max(loads), std::ranges::min(loads));
}

TEST(ProductCheck, LocatesEachCorruptedElementAndAWrongExpertInEveryLayout) {
  constexpr std::size_t kM = 7;
  constexpr std::size_t kK = 256;
  for (const std::string_view type : block_types()) {
    const Case parsed(formatted("matmul_id/a={}/b=f32/m={}/n=4/k={}/experts=5/used=2/broadcast=1", type, kM, kK));
    const auto a = decoded_a(parsed.problem(), kExact);
    const auto b = input_of<float>(parsed.problem(), 1, kExact);
    auto choices = input_of<std::uint32_t>(parsed.problem(), 2, kExact);
    const auto product = [&] {
      std::vector<float> c;
      for (std::size_t i = 0; i < choices.size() * kM; ++i) {
        const float* row = &a[(choices[i / kM] * kM + i % kM) * kK];
        c.push_back(std::inner_product(row, row + kK, &b[i / kM / 2 * kK], 0.0F));
      }
      return c;
    };
    const auto check = parsed.problem().check(kExact, {});
    const auto refused = [&](const std::vector<float>& c) {
      return check->inspect(0, std::as_bytes(std::span(c))).value_or(Mismatch{.index = -1}).index;
    };
    const auto right = product();
    ASSERT_EQ(refused(right), -1) << type;
    for (std::size_t i = 0; i < right.size(); ++i) {
      auto corrupted = right;
      corrupted[i] += 1;
      EXPECT_EQ(refused(corrupted), i) << type;
    }
    std::swap(choices[2], choices[3]);
    EXPECT_EQ(refused(product()), 2 * kM) << type;
  }
}

}  // namespace
}  // namespace vkvet
