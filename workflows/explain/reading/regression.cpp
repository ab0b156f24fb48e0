#include "workflows/explain/reading/regression.hpp"

#include "base/text/pattern.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace {

constexpr std::string_view kDriver = "(?:drivers?|adrenaline?|mesa)";
constexpr std::string_view kWorks =
    R"((?<!not |n't )\b(?:work(?:s|ed|ing)?|fine|ok(?:ay)?|good|fast(?:er)?|fix(?:es|ed)|will fix|(?:re)?solve[sd]|returned|)"
    R"(no (?:problems?|issues?))\b)";
constexpr std::string_view kGoingBack =
    R"((?:downgrad|roll\w{0,3} ?back|revert|(?:switch|swap|go)\w{0,4} (?:\S{1,9} ){0,2}back|reinstalling v))";
constexpr std::string_view kCommit = R"((?=[a-f]{0,6}\d)[\da-f]{7,40}\b)";
constexpr std::string_view kRelease =
    R"((?:\bb\d{4,5}|\bv\d{1,3}(?:\.\d{1,3}){1,3}|\b\d{1,2}\.\d{1,3}\.\d{1,3}|\b1\.\d{2,3})\b)";

// Sentences about other issues, and those that deny a regression, say nothing of this one.
Pattern any_of(const std::vector<std::string>& expressions) {
  return Pattern(concat(
      R"((?i)(?:(?:related|similar|distinct|see also).{0,40}#\d.{0,400}|)",
      R"((?:not|n't|no|whether|if (?:it|this) is) (?:an? )?regression|(?:not|n't) bisect\w{0,3})(*SKIP)(*FAIL)|)",
      join(expressions, "|")));
}

std::string version() {
  return concat(R"((?:(?:version|build|release|commit|tag)s? )?(?:)", kRelease, "|", kCommit,
                R"(|(?<=build |release |version )b?\d{3,8}\b))");
}

Pattern driver_change() {
  const std::string numbered = concat(kDriver, R"( (?:version )?v?\d{2,3}\.\d)");
  return any_of({
      concat(kGoingBack, "[^.\n]{0,30}", kDriver, ".{0,60}", kWorks),
      concat("(?:older|old|previous) (?:\\w{1,7} )?", kDriver, ".{0,40}", kWorks),
      concat("(?:after|since) (?:(?:updat|upgrad|install)ing [^.,\n]{0,24}", kDriver, "|(?:\\w{1,7} ){0,2}", kDriver,
             " up(?:date|grade))(?!.{0,80}(?:still|persist|same))"),
      concat(R"(\A.{0,200})", numbered, R"([\s\S]{0,2000}?)", kGoingBack, R"(.{0,20} \d{2,3}\.\d)"),
      concat("(?:since|starting with|broken? (?:on|with|by|in)|regression (?:in|with|on)) (?:\\w{1,7} )?", numbered),
  });
}

Pattern program_change() {
  const std::string earlier =
      R"((?:previous|older|earlier|prior|old) (?:[\w.]{1,10} ){0,2}(?:version|release|build|runtime)s?)";
  return any_of({
      R"(\bregress(?:ion|ed)\b|\bbisect|last (?:known )?(?:good|working)|first (?:bad|faulty|broken)|commit that broke|\bit used to\)|旧版|老版)",
      R"((?<!that )used to (?:work|run|be)|(?:worked|was working|ran) (?:\w{1,9} )?(?:before|previously|yesterday|until))",
      R"(previously work(?:ed|ing)|(?:never|not|n't) happen\w{0,3} (?:with|in|on) (?:\w{1,9} )?(?:previous|older|earlier))",
      concat(earlier, ".{0,50}", kWorks),
      concat("(?:", kWorks, R"(|\bthan|\bas it did)(?: \w{1,9}){0,3} (?:the )?)", earlier),
      concat(R"(\bprevious .{0,30})", kRelease, " ", kWorks),
      concat(kGoingBack, ".{0,30}(?:", version(), "|older version).{0,80}(?:", kWorks, "|again)"),
      concat(kWorks, "(?: fine| well| correctly)? (?:(?:on|in|with|until|before|up to) )", version()),
      concat(version(), R"( (?:release )?and (?:before|earlier|older) (?:never|work|are fine))"),
      concat(R"(\b(?:since|after|past|as of|(?:start\w{2,3}|appeared|broken?|introduced) (?:with|from|at|in|by)) )",
             version()),
      concat(R"(\b(?:between|compared (?:to|with|against)|(?:slower|worse) than) (?:the )?)", version()),
      concat(R"(\bfrom )", version(), ".{0,60} to ", version()),
      R"(\b(?:after|since) (?:the |a |an )?(?:latest |last |recent )?(?:updat|upgrad)(?:e|ing)\b(?!.{0,80}(?:still|persist)))",
  });
}

// Build numbers are so close together that one which is said to be the first bad one is as good as a commit.
bool is_bisected(const Story& story) {
  static const Pattern kFound(any_of({concat(
      R"(\bbisect|first (?:bad|faulty|broken)|commit that broke|(?:since|as of|start\w{2,3} (?:with|from)|)",
      R"(introduced (?:in|by|with)|caused by) (?:commit |build |release |PR )?(?:b\d{4,5}\b|#\d{3}|)", kCommit, ")")}));
  return kFound.occurs_in(story.sentences);
}

std::string last_good_in(const Story& story) {
  static const Pattern kGood(
      concat("(?i)(?|(?:", kWorks, R"((?: fine| well| correctly)? (?:on|in|with|until|up to)|)",
             R"(last (?:known )?(?:good|working)\W{1,3})(?: ?(?:version|build|release))?\W{1,3}()", kRelease, ")|(",
             kRelease, R"()[ (,:-]{1,4}(?:was |is |it |everything )?)", kWorks, ")"));
  const std::optional<PatternMatch> match = kGood.find(story.sentences);
  return match ? std::string((*match)[1]) : "";
}

}  // namespace

std::optional<Regression> regression_in(const Story& story, std::string_view text) {
  static const Pattern kOfDriver = driver_change();
  static const Pattern kOfProgram = program_change();
  static const Pattern kFormsCommit(
      concat(R"((?i)First Bad Commit\s{1,6}\W?(?:(?:commit|tag):? )?(?:b\d{4}|https://\S{1,80}/(?:commit|pull)|)",
             kCommit, ")"));
  if (kOfDriver.occurs_in(story.sentences)) {
    return Regression{.is_of_driver = true};
  }
  const bool form_has_commit = kFormsCommit.occurs_in(text);
  if (!form_has_commit && !kOfProgram.occurs_in(story.sentences)) {
    return std::nullopt;
  }
  return Regression{.is_bisected = form_has_commit || is_bisected(story), .last_good = last_good_in(story)};
}

}  // namespace vkvet
