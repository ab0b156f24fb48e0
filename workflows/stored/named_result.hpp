#pragma once

#include "quirks/model/run.hpp"

namespace vkvet {

struct ResultInRun {
  Run run;
  Result result;
};

// The result that a user means. `word` is CASE@VARIANT or a case, for its newest failure, or a run, for its first. A
// `run_name` that is not empty says where to look, as for runs_named(). Throws InputError if there is none.
ResultInRun result_named(const std::string& word, const std::string& run_name);

}  // namespace vkvet
