#pragma once

#include "compute/reference/lowering/translator.hpp"

namespace vkvet::reference {

// Gives the built-in input variables their values. Call it after the declarations, before the entry point's body.
void set_builtin_variables(Translator& translator);

}  // namespace vkvet::reference
