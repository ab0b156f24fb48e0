#pragma once

#include <cstdint>
#include <span>

namespace vkvet::layer {

// Calls `visit(opcode, operands)` for each instruction of a module, up to the first whose length is impossible.
void for_each_instruction(std::span<const std::uint32_t> spirv, const auto& visit) {
  constexpr std::size_t kHeaderWords = 5;
  // An instruction's first word holds its length above its opcode.
  constexpr std::uint32_t kLengthShift = 16;
  constexpr std::uint32_t kOpcodeMask = 0xffff;
  for (std::size_t word = kHeaderWords; word < spirv.size();) {
    const std::size_t length = spirv[word] >> kLengthShift;
    if (length == 0 || length > spirv.size() - word) {
      return;
    }
    visit(spirv[word] & kOpcodeMask, spirv.subspan(word + 1, length - 1));
    word += length;
  }
}

}  // namespace vkvet::layer
