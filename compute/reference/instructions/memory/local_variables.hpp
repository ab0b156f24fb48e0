#pragma once

// Loads and stores of an invocation's own variables, which lie in slots.

#include "compute/reference/lowering/translator.hpp"

namespace vkvet::reference {

Regs load_local(Translator& translator, const Instruction& site, const Value& pointer);
void store_local(Translator& translator, const Instruction& site, const Value& pointer, const Regs& values);

}  // namespace vkvet::reference
