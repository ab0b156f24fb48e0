#include "tests/reference/support/random_shader.hpp"

#include "base/text/text.hpp"
#include "compute/kernels/common/kernel.hpp"

namespace vkvet::reference {
namespace {

// In a pattern, $U stands for an integer expression, $F for a float, $B for a condition, $S for statements, $N for a
// number, $u and $f for a variable, and $i for a name that is new in each use of the pattern.
using Patterns = std::initializer_list<const char*>;

const Patterns kIntegerLeaves{"$u", "$u", "$Nu", "lane", "table[$u % 4]", "words[$u % 4096]"};
const Patterns kIntegers{"($U + $U)",
                         "($U - $U)",
                         "($U * $U)",
                         "($U ^ $U)",
                         "($U & $U)",
                         "($U >> $U % 32)",
                         "($U << $N % 32)",
                         "($U / ($U | 1))",
                         "($U % ($Nu + 1))",
                         "min($U, $U)",
                         "uint(max(int($U), int($U)))",
                         "($B ? $U : $U)",
                         "uint(bitCount($U))",
                         "uint(uint16_t($U) * uint16_t($U))",
                         "uint(uint64_t($U) * $U >> 24)"};
const Patterns kFloatLeaves{"$f", "$f", "reals[$u % 4096]", "float($u % 9)", "0.$N"};
// Each keeps its value moderate, so that nothing overflows.
const Patterns kFloats{"($F + $F)",
                       "($F - $F)",
                       "(clamp($F, -4, 4) * clamp($F, -4, 4))",
                       "fma(clamp($F, -2, 2), 0.5, $F)",
                       "($F / (1.5 + min(abs($F), 9)))",
                       "max($F, $F)",
                       "($B ? $F : $F)",
                       "exp(clamp($F, -3, 2))",
                       "sqrt(abs($F) + 1)",
                       "unpackHalf2x16(packHalf2x16(vec2(clamp($F, -99, 99), 1))).x"};
const Patterns kConditions{"($U % 3 == 0)", "($U < $U)", "(int($U) >= 0)", "($u % 2 == 0 && $U % 4 != 0)",
                           "(reals[$u % 4096] < 0.$N)"};
const Patterns kAssignments{"$u = $U;", "$u += $U;", "$f = $F;", "$f = $F * 0.5;", "table[$U % 4] = $U;"};
const Patterns kConstructs{"if ($B) { $S }",
                           "if (reals[$u % 4096] < 0.$N) { $u = $U; } else { $f = $F; }",
                           "if ($B) { $S } else { $S }",
                           "for (uint $i = $U % 4; $i < 4; ++$i) { $S if ($B) break; $u += $i; }",
                           "for (uint $i = 0; $i < 3; ++$i) { if ($B) continue; $S }",
                           "[[unroll]] for (uint $i = 0; $i < 3; ++$i) { table[$i] += $U; $S }",
                           "[[unroll]] for (uint $i = 0; $i < 3; ++$i) { $S if ($B) break; }",
                           "{ uint $i = 0; do { $S } while (++$i < 3 && $B); $u ^= $i; }",
                           "switch ($U % 4) { case 0: $S case 1: $S break; case 3: break; default: $S }"};
// These stand where all lanes run together, or one branch away, so that no driver need reconverge them further.
const Patterns kCollectives{
    "$u = subgroupAdd($U);",
    "$f = subgroupMax($F);",
    "$f = subgroupAdd($F) / 16;",
    "$u = subgroupShuffleXor($U, 1 + $N % 3);",
    "{ uint $i = $U; if ($i % 3 != 0) $u = subgroupXor($i); }",
    "tile[lane] = $U; barrier(); $u = tile[$u % 64]; barrier();",
    "tile[lane] = floatBitsToUint($F); barrier(); $f = uintBitsToFloat(tile[$u % 64]); barrier();",
    "$u = helper($U, $f);"};

// NOLINTBEGIN(misc-no-recursion): the grammar nests, to a given depth.
class Generator {
 public:
  explicit Generator(std::uint32_t seed) : dice_(seed) {}

  std::string one_of(Patterns patterns, int depth) { return expand(dice_.one_of(patterns), depth); }

  std::string expand(std::string_view pattern, int depth) {
    const std::string fresh_name = formatted("i{}", names_++);
    std::string text;
    for (std::size_t at = 0; at < pattern.size(); ++at) {
      if (pattern[at] != '$') {
        text += pattern[at];
      } else {
        const char symbol = pattern[++at];
        text += symbol == 'i' ? fresh_name : expand_symbol(symbol, depth);
      }
    }
    return text;
  }

 private:
  std::string expand_symbol(char symbol, int depth) {
    constexpr int kDeepestExpression = 2;
    const bool is_leaf = depth <= 0 || dice_.between(0, 3) == 0;
    const int operands_depth = std::min(depth, kDeepestExpression) - 1;
    switch (symbol) {
      case 'U':
        return one_of(is_leaf ? kIntegerLeaves : kIntegers, operands_depth);
      case 'F':
        return one_of(is_leaf ? kFloatLeaves : kFloats, operands_depth);
      case 'B':
        return one_of(kConditions, operands_depth);
      case 'S':
        return one_of(kAssignments, kDeepestExpression) + " " + (is_leaf ? "" : one_of(kConstructs, depth - 1));
      case 'N':
        return std::to_string(dice_.between(1, 99));
      default:
        return formatted("{}{}", symbol, dice_.between(0, 2));
    }
  }

  Dice dice_;
  int names_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::string random_shader(std::uint32_t seed) {
  constexpr int kDepth = 2;
  constexpr int kSections = 4;
  Generator generator(seed);
  std::string glsl = generator.expand(R"(
shared uint tile[64];
uint table[4];
uint helper(uint u0, inout float f0) {
  uint u1 = u0 * 3, u2 = lane;
  float f1 = 1, f2 = f0;
  for (uint turn = 0; turn < 2; ++turn) { $S if ($B) return $U; }
  return u1;
}
void main() {
  uint u0 = words[at], u1 = words[at + 256], u2 = words[0];
  float f0 = reals[at], f1 = reals[at + 256], f2 = reals[0];
  table = uint[](1, u0, u1, 4);
)",
                                      kDepth);
  for (int section = 0; section < kSections; ++section) {
    glsl += generator.one_of(kConstructs, kDepth) + "\nbarrier();\n";
    glsl += generator.one_of(kCollectives, kDepth) + "\n";
  }
  return glsl + R"(
  out_words[at] = u0; out_words[at + 256] = u1; out_words[at + 512] = u2;
  out_words[at + 768] = table[0] + 3 * table[1] + 5 * table[2] + 7 * table[3];
  out_reals[at] = f0; out_reals[at + 256] = f1; out_reals[at + 512] = f2;
})";
}

}  // namespace vkvet::reference
