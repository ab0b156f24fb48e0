// Floating-point operations, held to "Precision and Operation of SPIR-V Instructions" in the Vulkan specification. The
// shaders declare no float controls. So a result may round either way, a denormal may be flushed, and a driver may
// assume that no operand and no result is infinite or NaN.

#include <cmath>
#include <limits>

#include "compute/kernels/numbers/table.hpp"

namespace vkvet {
namespace {

struct Format {
  int fraction_bits;
  int most_exponent;

  double least_normal() const { return std::ldexp(1, 1 - most_exponent); }
  double largest() const { return std::ldexp(2 - std::ldexp(1, -fraction_bits), most_exponent); }
  double ulp(double x) const { return std::ldexp(1, std::max(std::ilogb(x), 1 - most_exponent) - fraction_bits); }
};

constexpr Format kF32{23, 127};
constexpr Format kF16{10, 15};
constexpr Format kBf16{7, 127};
constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr std::uint32_t kHalfOne = 0x3c00;

std::uint32_t bits(float value) { return std::bit_cast<std::uint32_t>(value); }
double f32(std::uint32_t word) { return std::bit_cast<float>(word); }
double f16(std::uint32_t word) { return widen(static_cast<Half>(word & 0xffff)); }
double high_f16(std::uint32_t word) { return f16(word >> 16); }
double bf16(std::uint32_t word) { return f32(word << 16); }

std::optional<Allowed> between(double least, double most, Format format) {
  if (std::max(-least, most) > format.largest()) {
    return std::nullopt;
  }
  return Allowed{least, most, least < format.least_normal() && most > -format.least_normal()};
}

double downward(double exact, Format format) { return std::floor(exact / format.ulp(exact)) * format.ulp(exact); }
double upward(double exact, Format format) { return -downward(-exact, format); }

std::optional<Allowed> rounded(double exact, Format format) {
  return between(downward(exact, format), upward(exact, format), format);
}

std::optional<Allowed> within(double exact, double error, Format format) {
  return between(exact - error, exact + error, format);
}

std::optional<Allowed> within_ulps(double exact, double ulps, Format format) {
  return within(exact, ulps * format.ulp(exact), format);
}

// Fused, or with the product rounded either way.
std::optional<Allowed> multiply_add(double product, double addend, Format format) {
  return between(downward(downward(product, format) + addend, format), upward(upward(product, format) + addend, format),
                 format);
}

double exp_ulps(double x) { return 3 + 2 * std::abs(x); }

// tanh inherits from sinh / cosh, and those from exp: each is off by exp's error and two roundings, relative to cosh.
// Any equivalent formula is legal too, and for those this adds the absolute error that WGSL allows.
double tanh_error(double x) { return (2 * (exp_ulps(x) + 2) + 2.5) * 0x1p-23 + 1e-5; }

std::optional<Allowed> gelu(Operands operands) {
  const double x = f32(operands.a);
  const double inner = 0.7978845608028654 * (x + 0.044715 * x * x * x);
  // The roundings before tanh, which its slope damps, and after it come to less than 16 ULP of 1.
  return within(x / 2 * (1 + std::tanh(inner)), std::abs(x) / 2 * (tanh_error(inner) + 16 * 0x1p-23), kF32);
}

std::uint32_t draw(Dice& dice, std::uint32_t least, std::uint32_t most) {
  return static_cast<std::uint32_t>(dice.between(least, most));
}

// The bits of a magnitude in the range, a quarter of the time at one of its ends.
std::uint32_t draw_magnitude(Dice& dice, std::uint32_t least, std::uint32_t most) {
  return draw(dice, 0, 3) == 0 ? dice.one_of({least, least + 1, most - 1, most}) : draw(dice, least, most);
}

std::uint32_t draw_f32(Dice& dice, float least, float most) {
  const std::uint32_t sign = draw(dice, 0, 1) << 31;
  return sign | draw_magnitude(dice, bits(least), bits(most));
}

std::uint32_t draw_16_bits(Dice& dice, std::uint32_t least, std::uint32_t most) {
  const std::uint32_t sign = draw(dice, 0, 1) << 15;
  return sign | draw_magnitude(dice, least, most);
}

// Close enough in size for doubles to hold their sums and products exactly.
Operands moderate_f32s(Dice& dice) {
  return {draw_f32(dice, 0.25, 4), draw_f32(dice, 0.25, 4), draw_f32(dice, 0.25, 4)};
}

Operands normal_f32s(Dice& dice) { return {draw_f32(dice, 0x1p-126, 0x1p126), draw_f32(dice, 0x1p-126, 0x1p126)}; }

// The shader works on pairs, so each f16 has a harmless 1 beside it.
Operands f16_pairs(Dice& dice, std::uint32_t least, std::uint32_t most) {
  const auto pair = [&] { return kHalfOne << 16 | draw_16_bits(dice, least, most); };
  return {pair(), pair(), pair()};
}

Operands normal_f16s(Dice& dice) { return f16_pairs(dice, 0x0400, 0x7bff); }
Operands moderate_f16s(Dice& dice) { return f16_pairs(dice, 0x3400, 0x4400); }

Operands finite_f16_pair(Dice& dice) {
  const std::uint32_t high = draw_16_bits(dice, 0, 0x7bff) << 16;
  return {high | draw_16_bits(dice, 0, 0x7bff)};
}

// The bits that narrowing drops: none, nearly all, or near the tie.
std::uint32_t draw_dropped(Dice& dice, std::uint32_t tie) {
  return dice.one_of({0U, 1U, tie - 1, tie, tie + 1, 2 * tie - 1, draw(dice, 0, 2 * tie - 1)});
}

Operands near_f16s(Dice& dice) {
  const auto near = [&] {
    const std::uint32_t exact = bits(static_cast<float>(f16(draw_16_bits(dice, 0, 0x7bff))));
    const std::uint32_t beyond = exact + draw_dropped(dice, 0x1000);
    return std::abs(f32(beyond)) > kF16.largest() ? exact : beyond;
  };
  return {near(), near()};
}

Operands near_bf16(Dice& dice) {
  const std::uint32_t exact = draw_16_bits(dice, 0, 0x7f7f) << 16;
  return {exact + draw_dropped(dice, 0x8000)};
}

Operands finite_bf16(Dice& dice) { return {draw_16_bits(dice, 0, 0x7f7f)}; }
Operands normal_bf16s(Dice& dice) { return {draw_16_bits(dice, 0x80, 0x7f7f), draw_16_bits(dice, 0x80, 0x7f7f)}; }

// Evenly spread, with every fourth tiny or at the end of the range.
template <int Most>
Operands up_to(Dice& dice) {
  const float even = static_cast<float>(draw(dice, 0, 1 << 24)) * 0x1p-23F - 1;
  return {draw(dice, 0, 3) == 0 ? draw_f32(dice, 0x1p-30, Most) : bits(even * Most)};
}

Observation denormal(std::string_view trait, std::string_view operation, Operands operands, double kept) {
  return {trait, operation, operands, {{0, "flushed"}, {kept, "kept"}}};
}

// For operands whose exact answer is three quarters of the way from 1 to the next value.
Observation rounding(std::string_view trait, std::string_view operation, Operands operands, Format format) {
  return {trait, operation, operands, {{1, "toward zero"}, {1 + format.ulp(1), "to nearest"}}};
}

// For operands whose answer is 0 if the product is rounded.
Observation fusing(std::string_view trait, std::string_view operation, Operands operands, double fused) {
  return {trait, operation, operands, {{0, "not fused"}, {fused, "fused"}}};
}

OperationTable fp32_table() {
  const auto fma = [](Operands x) { return multiply_add(f32(x.a) * f32(x.b), f32(x.c), kF32); };
  const Operands cancelling{bits(1 + 0x1p-13F), bits(1 + 0x1p-13F), bits(-1 - 0x1p-12F)};
  return {"fp32",
          "",
          {{"add", moderate_f32s, [](Operands x) { return rounded(f32(x.a) + f32(x.b), kF32); }, f32},
           {"multiply", normal_f32s, [](Operands x) { return rounded(f32(x.a) * f32(x.b), kF32); }, f32},
           {"divide", moderate_f32s, [](Operands x) { return within_ulps(f32(x.a) / f32(x.b), 2.5, kF32); }, f32},
           {"fma", moderate_f32s, fma, f32},
           {"a * b + c", moderate_f32s, fma, f32}},
          {denormal("f32 denormal operands", "multiply", {bits(0x1p-140F), bits(0x1p40F)}, 0x1p-100),
           denormal("f32 denormal results", "multiply", {bits(0x1p-100F), bits(0x1p-40F)}, 0x1p-140),
           rounding("f32 rounding", "add", {bits(1), bits(0x3p-25F)}, kF32),
           fusing("f32 fma()", "fma", cancelling, 0x1p-26),
           fusing("f32 a * b + c", "a * b + c", cancelling, 0x1p-26),
           {"f32 overflow", "multiply", {bits(0x1p100F), bits(0x1p100F)}},
           {"f32 inf - inf", "add", {bits(kInfinity), bits(-kInfinity)}}}};
}

OperationTable fp16_table() {
  return {"fp16",
          "fp16",
          {{"add", normal_f16s, [](Operands x) { return rounded(f16(x.a) + f16(x.b), kF16); }, f16},
           {"multiply", normal_f16s, [](Operands x) { return rounded(f16(x.a) * f16(x.b), kF16); }, f16},
           {"divide", moderate_f16s, [](Operands x) { return within_ulps(f16(x.a) / f16(x.b), 2.5, kF16); }, f16},
           {"fma", moderate_f16s, [](Operands x) { return multiply_add(f16(x.a) * f16(x.b), f16(x.c), kF16); }, f16},
           {"narrow", near_f16s, [](Operands x) { return rounded(f32(x.a), kF16); }, f16},
           {"widen", finite_f16_pair, [](Operands x) { return rounded(f16(x.a), kF16); }, f32}},
          {denormal("f16 denormal operands", "multiply", {0x0010, 0x6400}, 0x1p-10),
           denormal("f16 denormal results", "multiply", {0x1400, 0x1400}, 0x1p-20),
           rounding("f16 rounding", "add", {kHalfOne, 0x1200}, kF16),
           rounding("f16 narrowing", "narrow", {bits(1 + 0x3p-12F)}, kF16),
           fusing("f16 fma()", "fma", {0x3c10, 0x3c10, 0xbc20}, 0x1p-12),
           {"f16 overflow", "add", {0x7bff, 0x7bff}},
           {"f16(70000)", "narrow", {bits(70000)}}}};
}

OperationTable bf16_table() {
  return {"bf16",
          "bf16",
          {{"narrow", near_bf16, [](Operands x) { return rounded(f32(x.a), kBf16); }, bf16},
           {"widen", finite_bf16, [](Operands x) { return rounded(bf16(x.a), kBf16); }, f32},
           {"multiply", normal_bf16s, [](Operands x) { return rounded(bf16(x.a) * bf16(x.b), kBf16); }, bf16}},
          {rounding("bf16 narrowing", "narrow", {bits(1 + 0x3p-9F)}, kBf16),
           denormal("bf16 denormals", "narrow", {bits(0x1p-130F)}, 0x1p-130),
           {"bf16(the largest f32)", "narrow", {bits(std::numeric_limits<float>::max())}}},
          {"shaderInt16", "shaderFloat16"}};
}

OperationTable packing_table() {
  return {"pack_half",
          "",
          {{"pack x", near_f16s, [](Operands x) { return rounded(f32(x.a), kF16); }, f16},
           {"pack y", near_f16s, [](Operands x) { return rounded(f32(x.b), kF16); }, high_f16},
           {"unpack x", finite_f16_pair, [](Operands x) { return rounded(f16(x.a), kF16); }, f32},
           {"unpack y", finite_f16_pair, [](Operands x) { return rounded(high_f16(x.a), kF16); }, f32}},
          {rounding("packHalf2x16 rounding", "pack x", {bits(1 + 0x3p-12F)}, kF16),
           denormal("packHalf2x16 denormals", "pack x", {bits(0x1p-20F)}, 0x1p-20),
           denormal("unpackHalf2x16 denormals", "unpack x", {0x0010}, 0x1p-20),
           {"packHalf2x16(70000, 0).x", "pack x", {bits(70000)}},
           {"packHalf2x16(inf, 0).x", "pack x", {bits(kInfinity)}},
           {"packHalf2x16(inf, 0).y", "pack y", {bits(kInfinity)}},
           {"packHalf2x16(NaN, 0).x", "pack x", {bits(std::numeric_limits<float>::quiet_NaN())}}}};
}

// Beyond 88 exp overflows, and with it tanh, which may then return anything.
OperationTable activation_table() {
  return {
      "activation",
      "",
      {{"exp", up_to<88>, [](Operands x) { return within_ulps(std::exp(f32(x.a)), exp_ulps(f32(x.a)), kF32); }, f32},
       {"tanh", up_to<40>, [](Operands x) { return within(std::tanh(f32(x.a)), tanh_error(f32(x.a)), kF32); }, f32},
       {"gelu", up_to<8>, gelu, f32}},
      {{"exp(89)", "exp", {bits(89)}},
       {"exp(-inf)", "exp", {bits(-kInfinity)}},
       {"tanh(50)", "tanh", {bits(50)}},
       {"tanh(89)", "tanh", {bits(89)}},
       {"tanh(-89)", "tanh", {bits(-89)}},
       {"tanh(inf)", "tanh", {bits(kInfinity)}},
       {"gelu(20)", "gelu", {bits(20)}},
       {"gelu(-20)", "gelu", {bits(-20)}}}};
}

}  // namespace

std::vector<OperationTable> float_tables() {
  return {fp32_table(), fp16_table(), bf16_table(), packing_table(), activation_table()};
}

}  // namespace vkvet
