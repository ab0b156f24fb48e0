#pragma once

#include "compute/reference/lowering/type.hpp"

namespace vkvet::reference {

struct Scalar {
  ScalarType type = ScalarType::kInt32;
  Reg low = 0;
  Reg high = 0;  // Only of a 64-bit type.

  static Scalar from(ScalarType type, const Regs& regs) { return {type, regs.front(), regs.back()}; }

  void append_to(Regs& regs) const {
    regs.push_back(low);
    if (is_64_bit(type)) {
      regs.push_back(high);
    }
  }
};

using Scalars = std::vector<Scalar>;

Regs registers_of(std::span<const Scalar> scalars);
inline Regs registers_of(std::initializer_list<Scalar> scalars) {
  return registers_of({scalars.begin(), scalars.end()});
}

constexpr std::size_t registers_in(ScalarType type) { return is_64_bit(type) ? 2 : 1; }

// What a logical pointer starts from. Calls are inlined, so that is always known.
struct Variable {
  std::string name;
  std::optional<Slots> slots;        // Of an invocation's own variable.
  std::vector<std::size_t> regions;  // Of any other: indices into the program's, by descriptor array element.
  bool is_descriptor_array = false;
};

// The offset of a logical pointer once an index has been outside its array.
inline constexpr std::uint32_t kOffsetOutsideArray = ~0U;

// What an id stands for. A logical pointer's registers are its offset, in slots or in bytes, and then its element of a
// descriptor array, once that is chosen.
struct Value {
  const Type* type = nullptr;
  Regs regs;
  const Variable* variable = nullptr;  // Null unless it is a logical pointer.
  const Type* pointee = nullptr;       // Of a pointer that knows the layout of its matrices better than its type.
};

}  // namespace vkvet::reference
