#pragma once

#include "engines/switch.hpp"
#include "workflows/doctor/engine_tests/case_runner.hpp"
#include "workflows/doctor/engine_tests/examination.hpp"

namespace vkvet {

// Gives each failure of the examination a cure from among the switches, or the reason why it has none. Then it runs the
// operations that have a cure again, with all the cures on.
void cure_failures(Examination& examination, std::span<const Switch> switches, CaseRunner& runner);

}  // namespace vkvet
