#include "workflows/explain/reading/findings.hpp"

#include "base/text/lines.hpp"
#include "base/text/text.hpp"
#include "workflows/explain/reading/phrases.hpp"

namespace vkvet {
namespace {

// The first sentence that has what is `sought` and nothing that is `unwanted`, and is neither a question nor a caption.
std::optional<std::string> first_statement(const Story& story, const Pattern& sought, const Pattern& unwanted) {
  static const Pattern kQuotable(R"(\A.{0,160}(?= |\z))");
  for (const std::string_view sentence : split(story.sentences, '\n')) {
    if (sought.occurs_in(sentence) && !unwanted.occurs_in(sentence) && !sentence.ends_with('?') &&
        !sentence.ends_with(':')) {
      const std::optional<PatternMatch> quotable = kQuotable.find(sentence);
      if (quotable) {
        return concat((*quotable)[0], quotable->end() < sentence.size() ? " ..." : "");
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> cure_told(const Story& story) {
  static const Pattern kCure = any_phrase({
      "(?:fixes|resolves|solves|avoids) (?:it|this|the (?:issue|problem|crash|error|hang))",
      "(?:problem|issue|crash|error|it) goes away (?:if|when|with)",
      "(?:the|a|my) (?:fix|solution|workaround) (?:is|was) to",
      "(?:reducing|lowering|disabling|removing) .{1,80} (?:works|seems to work)",
      "confirm the (?:fix|workaround) .{0,40}works",
      "work(?:ed)?.?around (?:it |this )?by",
      R"((?:workarounds?|solution)(?=: \S.{20}))",
  });
  static const Pattern kNoCure = any_phrase({
      "{fails to}|{goes back}|{earlier version}|no|none|tried|would|could|might|should|restart(?:ing)?|reboot(?:ing)?",
      R"((?:switching to|using|use|run(?:ning)? on) {the}\S{0,20}(?:avx2?|{cpu run}|{other backend}))",
  });
  return first_statement(story, kCure, kNoCure);
}

std::optional<std::string> diagnosis_told(const Story& story) {
  static const Pattern kDiagnosis = any_phrase({
      R"(\A\W{0,4}{few words}(?:cause|mechanism|diagnosis|analysis)(?=: \S.{20}))",
      "the (?:root )?cause is|(?:traced|tracked) (?:it|this|the \\w{1,10}) (?:back |down )?to(?! {few words}commit)",
      R"({fails}.{0,60} because (?=\w{1,20}(?:_|::)\w))",
  });
  static const Pattern kDoubt = any_phrase({"maybe|perhaps|guess|unknown|unclear|not (?:sure|known)|no idea"});
  return first_statement(story, kDiagnosis, kDoubt);
}

}  // namespace vkvet
