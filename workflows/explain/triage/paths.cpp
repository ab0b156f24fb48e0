#include "workflows/explain/triage/paths.hpp"

#include <algorithm>
#include <map>

#include "base/text/text.hpp"
#include "workflows/explain/reading/phrases.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostMentions = 100;
constexpr std::size_t kNearBytes = 24;

// Whether the text has the path turned off somewhere, as in "-fa 0" or "without flash attention".
bool is_turned_off_in(std::string_view text, const Trial& trial) {
  static const Pattern kOffBefore(
      R"((?i)(?:without|disabl\w{1,3}|turn\w{0,3} off|\bno|禁用|关闭)[ _-]?(?:the |use_)?\z)");
  static const Pattern kOffAfter(
      R"((?i)\A(?:_product)?\W{1,4}(?:is |was )?(?:off|0|false|disabled|on (?:or|and) off)\b)");
  return std::ranges::any_of(trial.words.find_all(text, kMostMentions), [&](const PatternMatch& match) {
    const std::size_t before = std::min(match.start, kNearBytes);
    return kOffBefore.occurs_in(text.substr(match.start - before, before)) ||
           kOffAfter.occurs_in(text.substr(match.end(), kNearBytes));
  });
}

const Pattern& makes_no_difference() {
  static const Pattern kPhrases = any_phrase({
      "still|neither|regardless|persists?|same(?! argv| command| model| prompt| config| settings| "
      "build)|even|also|despite",
      "with (?:or|and) without|on (?:or|and) off",
      "no (?:difference|effect|change)|{fails to} (?:help|fix|change|matter)",
  });
  return kPhrases;
}

// Whether the author says that the fault stays with the path turned off.
bool is_cleared(const Trial& trial, const Story& story) {
  return std::ranges::any_of(split(story.sentences, '\n'), [&](std::string_view sentence) {
    return is_turned_off_in(sentence, trial) && makes_no_difference().occurs_in(sentence);
  });
}

// Whether the sentence says that something brings the fault on, or avoids it.
bool is_decisive(std::string_view sentence) {
  static const Pattern kDecides = any_phrase({
      "only (?:{fails} )?(?:when|with|if)",
      "when (?:adding|enabling|turning on)",
      "goes away|work(?:s|ed)?.?around",
      "(?:fixes|fixed|resolves|solves|avoids) (?:it|this|the)",
      "works {a word}(?:without|if|when)",
      "(?:without|disabling|removing) .{1,60}{works}",
  });
  static const Pattern kDenial(R"((?i)\b(?:not|no|none)\b|n't)");
  return kDecides.occurs_in(sentence) && !makes_no_difference().occurs_in(sentence) && !kDenial.occurs_in(sentence);
}

// Where in the story the author ties the fault to the path.
std::optional<std::size_t> place_of_blame(const Trial& trial, const Story& story) {
  // What a title has in brackets is mostly its set-up, or one of several guesses.
  static const Pattern kOpenBracket(R"(\([^)]{0,100}\z)");
  if (const std::optional<PatternMatch> named = trial.words.find(story.title);
      named && !is_turned_off_in(story.title, trial) &&
      !kOpenBracket.occurs_in(std::string_view(story.title).substr(0, named->start))) {
    return named->start;
  }
  std::size_t place = 0;
  for (const std::string_view sentence : split(story.sentences, '\n')) {
    place += sentence.size();
    if (trial.words.occurs_in(sentence) && is_decisive(sentence)) {
      return place;
    }
  }
  return std::nullopt;
}

// An option that vkvet knows nothing of. Some only name the model or the address, or say that the GPU is used.
std::optional<BlamedPath> option_in_title(std::string_view title) {
  static const Pattern kOption(
      R"((?<![\w-])(?!(?:-ngl|-m|-p|-hf|--model|--port|--host|--usevulkan)\b|--?(?:n-)?gpu|--?dev))"
      R"(--?[a-z][\w-]{1,40})");
  static const Pattern kBefore(R"((?i)\b(?:with|using|enabling|passing|adding) \z)");
  static const Pattern kAfter(R"((?i)\A (?:\S{1,12} )?(?:causes|breaks|crashes|makes|produces|leads to|results in)\b)");
  for (const PatternMatch& option : kOption.find_all(title, kMostMentions)) {
    if (kBefore.occurs_in(title.substr(0, option.start)) || kAfter.occurs_in(title.substr(option.end()))) {
      return BlamedPath{std::string(option[0]), concat("without ", option[0])};
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<const Trial*> paths_of(const Situation& situation) {
  std::vector<const Trial*> paths;
  paths.reserve(situation.program->trials.size());
  for (const Trial& trial : situation.program->trials) {
    paths.push_back(&trial);
  }
  if (situation.engine != nullptr) {
    for (const Trial& trial : situation.engine->trials) {
      paths.push_back(&trial);
    }
  }
  return paths;
}

bool is_shown_in_use(const Trial& trial, const Situation& situation) {
  const Input& input = situation.clues->input();
  const bool is_beyond_story = trial.words.find_all(input.text, kMostMentions).size() >
                               trial.words.find_all(input.story.sentences, kMostMentions).size();
  return is_beyond_story && !is_turned_off_in(input.text, trial);
}

bool was_tried(const Trial& trial, const Situation& situation) {
  return is_turned_off_in(situation.clues->input().text, trial) || situation.clues->has_word(trial.change);
}

std::optional<BlamedPath> blamed_path(const Situation& situation) {
  const Story& story = situation.clues->input().story;
  const LoggedError& error = situation.failure->error;
  std::multimap<std::size_t, const Trial*> by_place;
  for (const Trial* trial : paths_of(situation)) {
    const bool names_its_shader = error.symptom == Symptom::kCompileError && trial->words.occurs_in(error.line);
    const std::optional<std::size_t> place = names_its_shader ? 0 : place_of_blame(*trial, story);
    const bool is_off = !trial->feature.empty() && situation.device->is_off(trial->feature);
    if (place && !is_cleared(*trial, story) && (!is_off || was_tried(*trial, situation))) {
      by_place.emplace(*place, trial);
    }
  }
  if (by_place.empty()) {
    return option_in_title(story.title);
  }
  const Trial& first = *by_place.begin()->second;
  return BlamedPath{std::string(first.path), first.change};
}

}  // namespace vkvet
