#pragma once

// Ranks a device's rules by how well they fit a failure.

#include <map>

#include "workflows/explain/explanation.hpp"
#include "workflows/explain/reading/complaints.hpp"
#include "workflows/explain/reading/input.hpp"

namespace vkvet {

// What the whole input says that bears on a rule. Each rule is looked for once, however many failures there are.
class Clues {
 public:
  explicit Clues(const Input& input);

  // Whether one of the rule's `errors` fits a line that tells of this symptom.
  bool shows_error_of(const Rule& rule, Symptom symptom) const;

  // In any case.
  bool has_word(const std::string& word);

  // Whether the text has one of the rule's `mentions`.
  bool mentions(const Rule& rule);

  // Whether the rule is known only from some engines, and the input shows none of them.
  bool lacks_engine_of(const Rule& rule) const;

  Regression regression() const { return regression_; }

 private:
  const Input* input_;
  std::string lower_text_;
  Regression regression_;
  std::map<std::string, bool> mentioned_;  // By the word.
};

// False for a rule that is only about features which are off on the device.
bool concerns(const Rule& rule, const ExplainedDevice& device);

// Whether the report shows that the rule is for this GPU and driver, even if it lacks their version or the kernel's.
bool is_for_this_gpu(const Rule& rule, const Subject& subject);

// Those of the policy's rules that may explain the failure, the likeliest first.
std::vector<Suspect> rank_suspects(const Policy& policy, const ShownFailure& failure, Clues& clues);

}  // namespace vkvet
