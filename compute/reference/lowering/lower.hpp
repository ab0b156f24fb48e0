#pragma once

#include "compute/reference/machine/program.hpp"

namespace vkvet::reference {

// The program refers to the module and the dispatch. Throws Undecided and InvalidUse.
Program lower(const Module& module, const Dispatch& dispatch, const Target& target);

}  // namespace vkvet::reference
