#include "workflows/explain/reading/regression.hpp"

#include "workflows/explain/reading/phrases.hpp"

namespace vkvet {
namespace {

// Sentences about other issues, and those that deny a regression, say nothing of this one.
Pattern told(Phrases phrases) {
  return any_phrase(phrases, {
                                 R"((?:related|similar|distinct|see also).{0,40}#\d.{0,400})",
                                 "(?:not|n't|no|whether|if it is|if this is) {the}regression",
                                 R"((?:not|n't) (?:done a \w{1,8} )?bisect\w{0,3})",
                                 "(?:\\bnever(?! happened| had)|n't know|not know|not sure (?:what|which)) .{0,100}",
                             });
}

Pattern driver_change() {
  return told({
      "{driver} regression",
      R"({driver} (?:versions? )?(?:after|since|newer than) \d[\d.]{2,20})",
      "{goes back}[^.\n]{0,30}{driver}.{0,60}(?:{works}|{mends})",
      "(?:older|old|previous) {a word}{driver}.{0,40}(?:{works}|{mends})",
      "(?:after|since) (?:updat|upgrad|install)ing [^.,\n]{0,24}{driver}(?!.{0,80}{persists})",
      "(?:after|since) {few words}{driver} (?:update|upgrade|bump)(?!.{0,80}{persists})",
      R"((?:since|starting with|broken? (?:on|with|by|in)|regression (?:in|with|on)) {a word}{driver} {a word}v?\d{2,3}\.\d{1,2})",
  });
}

Pattern program_change() {
  return told({
      R"(regress(?:ion|ed)|bisect\w{0,3}|commit that broke|(?:旧版|老版)\w{0,12})",
      "last (?:known )?(?:good|working)|first (?:bad|faulty|broken)",
      "{fails to} (?:{uses}|work|run|load|apply)(?!able)[^.\n]{0,40} any ?more",
      "(?<!that )used to (?:work|run|be)|it used to(?=[).])|previously work(?:ed|ing)",
      "(?:worked|working|ran) {a word}(?:before|previously|yesterday|until)",
      "stopped working|until {version}.{0,30}{works}",
      R"((?:never|not|n't) happen\w{0,3} (?:with|in|on) {a word}(?:previous|older|earlier))",
      "{earlier version}.{0,50}(?:{works}|{mends})",
      "(?:{works}|than|as it did) {some words}{earlier version}",
      "previous .{0,30}{release} {works}",
      "(?:{goes back}|reinstalling).{0,30}(?:{version}|{earlier version}).{0,80}(?:{works}|{mends})",
      R"({works}(?: {works})? (?:on|in|with|under|until|before|up to) (?:{version}|(?<=fine under |fine until )\d{4,5}))",
      "{version} (?:release )?and (?:before|earlier|older|under|below) (?:never|{works}|are fine)",
      "(?:since|after|past|as of) {version}",
      R"(\A.{0,100}(?:from version \d{1,3}\.\d{1,3}|{release}.{0,40} {speed} {loss}))",
      R"((?:start\w{2,3}|appeared|broken?|introduced) (?:recently )?(?:with|from|at|in|by) (?:{version}|(?<=from )\d{4,5}))",
      "(?:between|compared (?:to|with|against)|slower than|worse than) {the}{version}",
      "from {version}.{0,60} to {version}",
      "(?:after|since|came with) {the}(?:latest |last |recent |auto )?(?:updat|upgrad)(?:e|ing)(?!.{0,80}{persists})",
  });
}

// Build numbers are so close together that one which is said to be the first bad one is as good as a commit.
bool is_bisected(const Story& story) {
  static const Pattern kFound = told({
      R"(bisect\w{0,3}|first (?:bad|faulty|broken)|commit that broke|{commit} broke|regression in (?:build |b)\d{4,5})",
      R"((?:since|as of|start\w{2,3} (?:with|from)|(?:introduced|caused) (?:in|by|with)) {a word}(?:b\d{4,5}|#\d{3,6}|{commit}))",
  });
  return kFound.occurs_in(story.sentences);
}

// Whether the section of llama.cpp's form that asks for it names a build, a commit or a pull request.
bool form_has_first_bad_commit(std::string_view text) {
  static const Pattern kFilled = any_phrase(
      {R"(First Bad Commit\s{1,6}(?!#)(?:(?!\b(?:same|not|unknown|only|already|always|added|support|tested|tried)\b|n't).){0,100}?(?:\bb?\d{4,5}|{commit}))"});
  return kFilled.occurs_in(text);
}

std::string last_good_in(const Story& story) {
  static const Pattern kGood = any_phrase({
      "(?:{works} (?:on|in|with|until|up to) |last (?:known )?(?:good|working) {some words}|working: ){a "
      "word}\\K{release}",
      "(?:updat|upgrad)\\w{1,3} {few words}from \\K{release}",
      "(?<!before |after |since |than ){release}(?=[ (,:-]{1,4}(?:was |is |it |everything |and under "
      ")?(?:{works}|fast))",
  });
  const std::optional<PatternMatch> match = kGood.find(story.sentences);
  return match ? std::string((*match)[0]) : "";
}

}  // namespace

std::optional<Regression> regression_in(const Story& story, std::string_view text) {
  static const Pattern kOfDriver = driver_change();
  static const Pattern kOfProgram = program_change();
  if (kOfDriver.occurs_in(story.sentences)) {
    return Regression{.is_of_driver = true};
  }
  const bool form_has_commit = form_has_first_bad_commit(text);
  if (!form_has_commit && !kOfProgram.occurs_in(story.sentences)) {
    return std::nullopt;
  }
  return Regression{.is_bisected = form_has_commit || is_bisected(story), .last_good = last_good_in(story)};
}

}  // namespace vkvet
