#pragma once

#include <map>
#include <set>

#include "engines/logs/circumstance.hpp"
#include "quirks/matching/rule.hpp"
#include "workflows/explain/reading/input.hpp"
#include "workflows/explain/reading/regression.hpp"

namespace vkvet {

// What the whole input says that bears on a cause. Each thing is looked for once, however many failures there are.
class Clues {
 public:
  explicit Clues(const Input& input);

  const Input& input() const { return *input_; }

  // Whether one of the rule's `errors` fits a line that tells of this symptom.
  bool shows_error_of(const Rule& rule, Symptom symptom) const;

  // In any case.
  bool has_word(const std::string& word);

  // Whether the text has one of the rule's `mentions`.
  bool mentions(const Rule& rule);

  // Whether the rule is known only from some engines, and the input shows none of them.
  bool lacks_engine_of(const Rule& rule) const;

  const std::optional<Regression>& regression() const { return regression_; }

  // False for those that depend on which device is in question.
  bool holds(Circumstance circumstance) const { return circumstances_.contains(circumstance); }

 private:
  const Input* input_;
  std::string lower_text_;
  std::optional<Regression> regression_;
  std::set<Circumstance> circumstances_;
  std::map<std::string, bool> mentioned_;  // By the word.
};

}  // namespace vkvet
