#include "workflows/explain/reading/phrases.hpp"

#include <map>

#include "base/core/strings.hpp"

namespace vkvet {
namespace {

// A meaning may use other names.
const std::map<std::string_view, std::string_view> kMeanings{
    // Each of these words ends with its space.
    {"a word", R"((?:[\w'/().%-]{1,16} )?)"},
    {"few words", R"((?:[\w'/().%-]{1,16} ){0,2})"},
    {"some words", R"((?:[\w'/().%-]{1,16} ){0,4})"},
    {"the", "(?:the |my |an? |any )?"},

    {"fails to",
     "can ?not|can'?t|could ?n[o']?t|(?:does|did|do|is|are) ?n[o']?t|won'?t|unable to|not able to|"
     "fail(?:s|ed|ing|ure)? to|not|no longer|stopped|never"},
    {"fails", "fails|failed|happens|occurs|crashes|panics|reproduces|reproducible|broken"},
    {"works",
     R"((?<!not |n't |no |never )\b(?:works?|worked|working|fine|correct(?:ly)?|ok(?:ay)?|normal(?:ly)?|well|good|succeeds?|)"
     R"(no (?:problems?|issues?)|without (?:any )?(?:problems?|issues?))\b)"},
    {"mends", "fix(?:es|ed)|will fix|(?:re)?solve[sd]|returned|fast(?:er)?|again"},
    {"persists", "still|persist|same (?:issue|problem|error|result)"},
    {"is", "is|are|was|were|becomes?|gets?|looks?|comes? out|turns?"},
    {"instead of", "instead of|rather than|over|and not"},
    {"used", "used|found|detected|recogni[sz]ed|utili[sz]ed|listed|visible|available|shown"},
    {"during", "when|while|during|on|at|upon|in"},
    {"uses",
     "(?:find|detect|see|show|list|us|utili[sz]|recogni[sz]|access|enumerat|discover)(?:e|s|es|ed|ing)?|found|"
     "run(?:s|ning)? on"},

    {"gpu", "[ide]?gpus?|adapters?|graphics|cards?|devices?"},
    {"gpu name", R"(radeon|arc|(?:rx|[rg]tx|arc) ?\w{3,8})"},
    {"gpu memory", "vram|(?:gpu|video|dedicated|free|available|total) memory|memory size"},
    {"memory", "memory|v?ram|gtt"},
    {"cpu run", R"((?:cpu(?![:\s]{1,3}(?:amd|intel))|ngl[ =]0|dev(?:ice)? none|without vulkan)\b)"},
    {"other backend", "cuda|rocm|hip|hip ?blas|sycl|metal|opencl|d3d12|dx12"},
    {"driver", "drivers?|adrenaline?|mesa|radv|moltenvk|(?:linux )?kernel(?= \\d| bump| up| regr)"},
    {"models", "models?|quants?|quanti[sz]ations?|ggufs?"},

    {"output",
     "results?|outputs?|values?|images?|pictures?|frames?|videos?|logits|responses?|repl(?:y|ies)|answers?|text|"
     "tokens?|characters?|colou?rs?|data|transcri(?:pts?|ptions?)|embeddings?|detections?|predictions?|audio|stuff"},
    {"wrong",
     "wrong|incorrect|inaccurate|corrupt(?:ed)?|broken|distorted|invalid|unrelated|inconsistent|different(?= results| "
     "outputs)|strange|"
     "weird|odd|bad|empty|meaningless|malformed|mangled|random|repetitive|repeated|repeating|unreadable|glitch(?:y|ed)|"
     "black|blank|white|gr[ae]y|green|noisy|blurry|degraded|unexpected|abnormal|junk|non-?deterministic|all.zeros?"},
    {"speed", R"(perf(?:or?m\w{2,5})?|speeds?|throughput|t/s|tok/s|tokens?/s\w{0,5}|tps|pp\d{0,4}|tg\d{0,3}|prefill)"},
    {"loss",
     R"(regress\w{2,4}|drop\w{0,4}|degrad\w{1,5}|downgrade|loss|issues?|problems?|decreas\w{1,3}|declin\w{1,3}|)"
     R"(collaps\w{1,3}|hit|gap|halved|cliff)"},
    {"poor", "poor|low|lower|bad|worse|degraded|reduced|decreased|terrible|half(?: the)?"},

    {"goes back", R"(downgrad\w{1,3}|roll\w{0,3} ?back|revert\w{0,3}|(?:switch|swap|go|went)\w{0,4} {few words}back)"},
    {"earlier version", "(?:previous|older|earlier|prior|old) {few words}(?:version|release|build|runtime|image)s?"},
    {"commit", R"((?=[a-f]{0,6}\d)[\da-f]{7,40})"},
    {"release", R"(b\d{4,5}|v\d{1,3}(?:\.\d{1,3}){1,3}|\d{1,2}\.\d{1,3}\.\d{1,3}|1\.\d{2,3})"},
    {"version", R"((?:version|build|release|commit|tag)s? (?:{release}|{commit}|b?\d{3,8})|{release}|{commit})"},
};

std::string spelled_out(std::string_view phrase) {
  static const Pattern kName(R"(\{([a-z][a-z ]{1,20})\})");
  std::string expression(phrase);
  while (const std::optional<PatternMatch> name = kName.find(expression)) {
    expression.replace(name->start, (*name)[0].size(), concat("(?:", kMeanings.at((*name)[1]), ")"));
  }
  return expression;
}

}  // namespace

Pattern any_phrase(Phrases phrases, Phrases asides) {
  std::string skipped;
  for (const std::string_view aside : asides) {
    skipped += concat("(?:", aside, ")(*SKIP)(*FAIL)|");
  }
  return Pattern(spelled_out(concat("(?i)", skipped, R"((?<!\w)(?:)", join(phrases, "|"), R"()(?!\w))")));
}

}  // namespace vkvet
