// The operations that have one right answer.

#include "compute/kernels/numbers/table.hpp"

namespace vkvet {
namespace {

std::optional<Allowed> exactly(std::int64_t answer) {
  const double word = static_cast<std::uint32_t>(answer);
  return Allowed{word, word};
}

double as_word(std::uint32_t answer) { return answer; }

// Half of the bytes are at an edge of the signed or the unsigned range.
std::uint32_t draw_bytes(Dice& dice) {
  std::uint64_t word = 0;
  for (int i = 0; i < 4; ++i) {
    word = word << 8 | (dice.between(0, 1) == 0 ? dice.one_of({0U, 1U, 0x7fU, 0x80U, 0xffU}) : dice.between(0, 0xff));
  }
  return static_cast<std::uint32_t>(word);
}

// The third is near where a sum saturates.
Operands draw_words(Dice& dice) {
  Operands operands{draw_bytes(dice), draw_bytes(dice), dice.one_of({0U, 0x8000'0000U})};
  operands.c += static_cast<std::uint32_t>(dice.between(0, 0x8000)) - 0x4000;
  return operands;
}

// An f16 in the normal range: as f32, as itself in the low half, and in the high half.
Operands draw_half(Dice& dice) {
  const auto half = static_cast<std::uint32_t>(dice.between(0x0400, 0x7bff));
  const std::uint32_t other = draw_bytes(dice) >> 16;
  return {std::bit_cast<std::uint32_t>(widen(static_cast<Half>(half))), other << 16 | half, half << 16 | other};
}

int byte_of(std::uint32_t word, int index, bool is_signed) {
  const auto byte = static_cast<int>(word >> (8 * index) & 0xff);
  return is_signed && byte >= 0x80 ? byte - 0x100 : byte;
}

std::optional<Allowed> each_byte(Operands x, bool is_signed, int (*operation)(int, int)) {
  std::int64_t word = 0;
  for (int i = 3; i >= 0; --i) {
    word = word << 8 | (operation(byte_of(x.a, i, is_signed), byte_of(x.b, i, is_signed)) & 0xff);
  }
  return exactly(word);
}

std::int64_t dot(Operands x, bool a_is_signed, bool b_is_signed) {
  std::int64_t sum = 0;
  for (int i = 0; i < 4; ++i) {
    sum += byte_of(x.a, i, a_is_signed) * byte_of(x.b, i, b_is_signed);
  }
  return sum;
}

Operation on_words(std::string_view name, std::optional<Allowed> (*allowed)(Operands)) {
  return {name, draw_words, allowed, as_word};
}

std::vector<Operation> byte_operations() {
  return {
      on_words("add", [](Operands x) { return each_byte(x, true, [](int a, int b) { return a + b; }); }),
      on_words("multiply", [](Operands x) { return each_byte(x, true, [](int a, int b) { return a * b; }); }),
      on_words("min", [](Operands x) { return each_byte(x, true, [](int a, int b) { return std::min(a, b); }); }),
      on_words("shift", [](Operands x) { return each_byte(x, true, [](int a, int b) { return a >> (b & 7); }); }),
      on_words("divide", [](Operands x) { return each_byte(x, false, [](int a, int b) { return a / (b | 1); }); }),
      on_words("widened dot", [](Operands x) { return exactly(dot(x, true, false)); }),
  };
}

std::optional<Allowed> saturating_signed_dot(Operands x) {
  return exactly(std::clamp<std::int64_t>(dot(x, true, true) + static_cast<std::int32_t>(x.c), INT32_MIN, INT32_MAX));
}

std::optional<Allowed> saturating_unsigned_dot(Operands x) {
  return exactly(std::min<std::int64_t>(dot(x, false, false) + x.c, UINT32_MAX));
}

std::vector<Operation> dot_operations() {
  return {
      on_words("signed dot", [](Operands x) { return exactly(dot(x, true, true)); }),
      on_words("unsigned dot", [](Operands x) { return exactly(dot(x, false, false)); }),
      on_words("mixed dot", [](Operands x) { return exactly(dot(x, true, false)); }),
      on_words("saturating signed dot", saturating_signed_dot),
      on_words("saturating unsigned dot", saturating_unsigned_dot),
  };
}

std::vector<Operation> storage_operations() {
  return {
      on_words("swapped halves", [](Operands x) { return exactly(std::rotl(x.a, 16)); }),
      {"f16 load", draw_half, [](Operands x) { return exactly(x.a); }, as_word},
      {"f16 store", draw_half, [](Operands x) { return exactly(x.b); }, as_word},
  };
}

std::optional<Allowed> mixed_operands(Operands x) { return exactly(x.a + x.b * x.c); }

}  // namespace

std::vector<OperationTable> integer_tables() {
  return {
      {"int8", "int8", byte_operations()},
      {"int_dot", "int_dot", dot_operations()},
      {"storage16", "storage16", storage_operations()},
      {"buffer_address",
       "buffer_address",
       {on_words("indexed load", mixed_operands), on_words("load from a computed address", mixed_operands)}},
  };
}

}  // namespace vkvet
