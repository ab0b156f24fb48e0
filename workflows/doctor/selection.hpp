#pragma once

// Which of an engine's tens of thousands of cases to run.

#include <map>
#include <span>
#include <string>
#include <vector>

#include "quirks/model/result.hpp"

namespace vkvet {

// What earlier examinations of this driver build left open, by case: the newest result, if it was no pass.
using Unsettled = std::map<std::string, Result, std::less<>>;

struct Operation {
  std::string name;
  std::size_t total = 0;           // Cases that the engine has.
  std::vector<std::string> cases;  // Those to run, in the engine's order, each once.
};

// The operations that fit one of the globs or, without any, those that language and diffusion models use. Each gets
// `most` cases (all for zero), always the same ones, and also its unsettled ones. Throws std::runtime_error if there
// is no case, or a glob has none.
std::vector<Operation> select_cases(std::span<const std::string> all, std::span<const std::string> globs,
                                    std::size_t most, const Unsettled& unsettled);

}  // namespace vkvet
