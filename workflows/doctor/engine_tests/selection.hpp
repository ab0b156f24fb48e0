#pragma once

// Which of an engine's tens of thousands of cases to run.

#include "workflows/doctor/engine_tests/examination.hpp"

namespace vkvet {

struct SelectedOperation {
  std::string name;
  std::size_t total = 0;           // Cases that the engine has.
  std::vector<std::string> cases;  // Those to run, in the engine's order, each once.
};

// The operations that fit one of the globs or, without any, the engine's common ones. Each gets `most` cases (all for
// zero), always the same ones, and also those that failed before. Throws std::runtime_error if there is no case, or a
// glob has none.
std::vector<SelectedOperation> select_cases(const EngineTests& tests, const std::vector<std::string>& globs,
                                            std::size_t most, const EarlierFailures& earlier);

}  // namespace vkvet
