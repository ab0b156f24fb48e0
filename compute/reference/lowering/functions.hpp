#pragma once

#include "compute/reference/lowering/translator.hpp"

namespace vkvet::reference {

// Translates the body of a function in place of a call, and returns the registers of its result.
Regs inline_function(Translator& translator, Id function, const std::vector<Value>& arguments);

// Translates a function into a routine of its own, once.
const Callback& callback_for(Translator& translator, Id function);

}  // namespace vkvet::reference
