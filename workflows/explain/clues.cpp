#include "workflows/explain/clues.hpp"

#include <algorithm>

#include "base/text/lines.hpp"
#include "engines/logs/log_format.hpp"
#include "workflows/explain/reading/circumstances.hpp"
#include "workflows/explain/reading/identity.hpp"

namespace vkvet {

Clues::Clues(const Input& input)
    : input_(&input),
      lower_text_(lower_case(input.text)),
      regression_(regression_in(input.story, input.text)),
      circumstances_(circumstances_in(input.story, input.text)) {
  const auto is_gpu = [](const LoggedDevice& logged) { return !is_software(logged.report.device); };
  if (std::ranges::any_of(input.log.devices, is_gpu)) {
    circumstances_.erase(Circumstance::kSoftwareDeviceOnly);
  } else if (!input.log.devices.empty()) {
    circumstances_.insert(Circumstance::kSoftwareDeviceOnly);
  }
}

bool Clues::shows_error_of(const Rule& rule, Symptom symptom) const {
  return std::ranges::any_of(rule.errors, [&](const std::string& part) {
    const std::string glob = concat("*", part, "*");
    return std::ranges::any_of(input_->log.errors, [&](const LoggedError& error) {
      return error.symptom == symptom && matches_glob(glob, error.line);
    });
  });
}

bool Clues::has_word(const std::string& word) {
  const auto [entry, is_new] = mentioned_.try_emplace(word);
  if (is_new) {
    entry->second = contains(lower_text_, lower_case(word));
  }
  return entry->second;
}

bool Clues::mentions(const Rule& rule) {
  return std::ranges::any_of(rule.mentions, [&](const std::string& word) { return has_word(word); });
}

bool Clues::lacks_engine_of(const Rule& rule) const {
  const LogFormat* format = input_->log.format;
  return !rule.engines.empty() && (format == nullptr || std::ranges::count(rule.engines, format->engine) == 0);
}

}  // namespace vkvet
