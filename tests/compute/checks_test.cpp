// The checks against outputs that are computed here, in the plainest way.

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "tests/compute/tensors.hpp"

namespace vkvet {
namespace {

float stepped(float value, int steps) { return std::bit_cast<float>(std::bit_cast<std::int32_t>(value) + steps); }

// Rows of the output of a 3x3 window with padding 1 over a square input.
std::vector<float> im2col_rows(const Case& parsed, std::int64_t side, std::int64_t channels, std::int64_t first_row,
                               std::int64_t rows) {
  std::vector<float> output;
  for (std::int64_t row = first_row; row < first_row + rows; ++row) {
    for (std::int64_t column = 0; column < channels * 9; ++column) {
      const std::int64_t x = row % side + column % 3 - 1;
      const std::int64_t y = row / side + column / 3 % 3 - 1;
      const bool inside = x >= 0 && x < side && y >= 0 && y < side;
      output.push_back(inside ? input_of(parsed, 0, kReal, (column / 9 * side + y) * side + x, 1)[0] : 0);
    }
  }
  return output;
}

std::vector<float> product(const Case& parsed, Data data, std::size_t k) {
  const auto a = input_of(parsed, 0, data);
  const auto b = input_of(parsed, 1, data);
  std::vector<float> c;
  for (std::size_t j = 0; j < b.size(); j += k) {
    for (std::size_t i = 0; i < a.size(); i += k) {
      c.push_back(std::inner_product(&a[i], &a[i] + k, &b[j], 0.0F));
    }
  }
  return c;
}

TEST(Checks, AThousandCorruptionsAreEachLocated) {
  const Case im2col("im2col/dst=f32/in=9x9x4x1/k=3x3/s=1/p=1/d=1");
  const Case matmul("matmul/a=f32/b=f32/m=23/n=11/k=37");
  Dice dice(3);
  for (const auto& [parsed, data, right] :
       {std::tuple{&im2col, kReal, im2col_rows(im2col, 9, 4, 0, 81)}, {&matmul, kExact, product(matmul, kExact, 37)}}) {
    ASSERT_EQ(refused(*parsed, data, right), -1);
    for (int i = 0; i < 500; ++i) {
      auto output = right;
      const std::uint64_t index = dice.between(0, output.size() - 1);
      output[index] = dice.one_of({NAN, 1e30F, INFINITY, output[index] + 1, stepped(output[index], 1),
                                   output[index] - 0x1p23F, std::bit_cast<float>(kPoison)});
      ASSERT_EQ(refused(*parsed, data, output), index) << parsed->id() << ' ' << output[index];
    }
  }
}

TEST(Checks, CooperativeSumsMayMissInTheLastPlaceButNotByATerm) {
  const Case parsed("matmul/a=f32/b=f32/m=23/n=11/k=300");
  const auto inspected = [&](const std::vector<float>& output, std::vector<std::string> features) {
    const auto check = parsed.problem().check(kExact, {.features = std::move(features)});
    Result result{.mismatch = check->inspect(0, std::as_bytes(std::span(output)))};
    check->annotate(result);
    return result;
  };
  auto output = product(parsed, kExact, 300);
  EXPECT_THAT(inspected(output, {"coopmat"}).traits, testing::IsEmpty());
  std::ranges::transform(output, output.begin(), [](float exact) { return exact - 0x1p-14F; });
  EXPECT_EQ(inspected(output, {"coopmat"}).mismatch, std::nullopt);
  EXPECT_THAT(inspected(output, {"coopmat"}).traits, testing::SizeIs(1));
  EXPECT_NE(inspected(output, {}).mismatch, std::nullopt);
  for (std::size_t index = 0; index < output.size(); index += 7) {
    auto damaged = output;
    damaged[index] += index % 2 == 0 ? 1 : NAN;
    EXPECT_EQ(inspected(damaged, {"coopmat"}).mismatch.value_or(Mismatch{.index = -1}).index, index);
  }
}

TEST(Checks, ElementsOnEitherSideOfTwoAndFourGibibytesAreLocated) {
  const Case parsed("im2col/dst=f32/in=1024x1024x256x1/k=3x3/s=1/p=1/d=1");
  constexpr std::int64_t kRow = 256 * 9;
  for (const std::int64_t boundary : {std::int64_t{1} << 29, std::int64_t{1} << 30}) {
    const std::int64_t first = boundary / kRow * kRow;
    const auto right = im2col_rows(parsed, 1024, 256, first / kRow, 1);
    ASSERT_EQ(refused(parsed, kReal, right, first), -1);
    for (const std::int64_t index : {boundary - 1, boundary}) {
      auto output = right;
      output[index - first] += 1;
      EXPECT_EQ(refused(parsed, kReal, output, first), index);
    }
  }
}

TEST(Checks, WhatThirtyTwoBitOffsetsWouldWrapOntoTheStartIsRefused) {
  const Case parsed("im2col/dst=f32/in=1024x1024x256x1/k=3x3/s=1/p=1/d=1");
  constexpr std::int64_t kRow = 256 * 9;
  constexpr std::int64_t kWrap = std::int64_t{1} << 30;
  const auto beyond = im2col_rows(parsed, 1024, 256, kWrap / kRow, 2);
  EXPECT_EQ(refused(parsed, kReal, std::vector(&beyond[kWrap % kRow], &beyond[kWrap % kRow + kRow])), 0);
}

TEST(Checks, ASumMayRoundEitherWayAndNoFurther) {
  const Case parsed("add/type=f32/a=2000/b=2000");
  const auto a = input_of(parsed, 0, kReal);
  const auto b = input_of(parsed, 1, kReal);
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double exact = static_cast<double>(a[i]) + b[i];
    const auto nearest = static_cast<float>(exact);
    const float below = nearest > exact ? std::nextafter(nearest, -INFINITY) : nearest;
    const float above = nearest < exact ? std::nextafter(nearest, INFINITY) : nearest;
    EXPECT_EQ(refused<float>(parsed, kReal, {below}, i), -1);
    EXPECT_EQ(refused<float>(parsed, kReal, {above}, i), -1);
    EXPECT_EQ(refused<float>(parsed, kReal, {std::nextafter(below, -INFINITY)}, i), i);
    EXPECT_EQ(refused<float>(parsed, kReal, {std::nextafter(above, INFINITY)}, i), i);
  }
}

TEST(Checks, AQuotientMayBeTwoAndAHalfUlpOff) {
  const Case parsed("div/type=f32/a=2000/b=2000");
  const auto a = input_of(parsed, 0, kReal);
  const auto b = input_of(parsed, 1, kReal);
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (const int steps : {-2, 2}) {
      EXPECT_EQ(refused<float>(parsed, kReal, {stepped(a[i] / b[i], steps)}, i), -1);
      EXPECT_EQ(refused<float>(parsed, kReal, {stepped(a[i] / b[i], steps + steps / 2)}, i), i);
    }
  }
}

TEST(Checks, AHalfMayBeEitherNeighbourAndNoOther) {
  const Case parsed("im2col/dst=f16/in=500x1x1x1/k=1x1/s=1/p=0/d=1");
  for (std::uint64_t i = 0; const float value : input_of(parsed, 0, kReal)) {
    const auto nearest = std::bit_cast<std::uint16_t>(static_cast<_Float16>(value));
    const int other = std::abs(std::bit_cast<_Float16>(nearest) + 0.0F) < std::abs(value) ? 1 : -1;
    const auto verdict = [&](int steps) {
      return refused<std::uint16_t>(parsed, kReal, {static_cast<std::uint16_t>(nearest + steps)}, i);
    };
    EXPECT_EQ(verdict(0), -1);
    EXPECT_EQ(verdict(other), -1);
    EXPECT_EQ(verdict(2 * other), i);
    EXPECT_EQ(verdict(-other), i);
    ++i;
  }
}

TEST(Checks, AnF32ProductThatKeptOnlyHalfPrecisionIsRefused) {
  const Case parsed("matmul/a=f32/b=f32/m=16/n=4/k=16");
  auto output = product(parsed, kReal, 16);
  EXPECT_EQ(refused(parsed, kReal, output), -1);
  std::ranges::transform(output, output.begin(), [](float value) { return widen(narrow<Half>(value)); });
  EXPECT_NE(refused(parsed, kReal, output), -1);
}

TEST(Checks, SparseInputsKeepEverySumExactInHalfPrecision) {
  const Case parsed("matmul/a=f32/b=f32/m=1/n=1/k=14336");
  const Data sparse{.seed = 5, .kind = Data::Kind::kSparse};
  const auto a = input_of(parsed, 0, sparse);
  const auto b = input_of(parsed, 1, sparse);
  const float most = std::inner_product(a.begin(), a.end(), b.begin(), 0.0F, std::plus(),
                                        [](float x, float y) { return std::abs(x * y); });
  EXPECT_THAT(most, testing::AllOf(testing::Gt(256), testing::Le(2048)));
}

}  // namespace
}  // namespace vkvet
