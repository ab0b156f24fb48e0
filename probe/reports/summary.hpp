#pragma once

#include "quirks/model/run.hpp"
#include "quirks/policy/policy.hpp"

namespace vkvet {

struct SuggestedCommand {
  std::string command;
  std::string purpose;
};

// The section "Next".
std::string next_steps_text(std::span<const SuggestedCommand> steps);

// Words after a label, in indented lines that fit a terminal. Empty if there are no words.
std::string labelled_list(std::string_view label, const std::vector<std::string>& words);

// The features with this verdict. A part of a feature counts only if it is not allowed, and differs from its feature.
std::vector<std::string> features_with(const Policy& policy, Verdict verdict);

// "112 pass, 2 crash, 6 unsupported".
std::string count_outcomes(std::span<const Result> results);

// "Spills in 3 results, most in matmul/...@coopmat: 1286". Empty if none does.
std::string describe_spills(std::span<const Result> results);

// The sentence that every report on a broken device starts with.
std::string broken_device_warning(const Health& health);

// What the quick cases have shown, while the probe goes on.
std::string first_answers(const Policy& policy);

// What a person needs from a run, in a screenful: what failed, what was left out, what policy now says, what to do.
std::string terminal_summary(const Run& run, const Policy& policy);

}  // namespace vkvet
