#include "workflows/explain/reading/symptom_phrases.hpp"

#include "base/core/flattened.hpp"
#include "workflows/explain/reading/phrases.hpp"

namespace vkvet {
namespace {

using enum Symptom;

// Unless it is said of another backend, denied, only guessed at, or part of an option.
ErrorSign told(Symptom symptom, Phrases phrases) {
  constexpr std::string_view kDenied =
      R"((?:\bno|\bnot|n't|\bnever|\bwithout|\bavoids?|\bprevents?) (?:(?:seem|cause|get|see|rec\w{2,4}|report)s? |\w{1,12} or )?{the})"
      R"((?:crash|hang|freez|segfault|slow|garb|gibb|oom|out of|leak|nan|device.lo|tdr|gpu hang|gpu reset)\w{0,8})";
  const Phrases asides{
      R"((?:^|, |\. )(?:the |with |on |using )?(?:cpu (?:backend|mode|only)|{other backend})\b(?:(?!vulkan).){0,100})",
      "(?:with|on) {the}cpu(?: only)?,? (?:but|though) (?:it is |it's |very )?slow",
      kDenied,
      R"(\b(?:probably|maybe) \w{1,20})",
      "(?:something|what) is wrong",
      R"(--\w\S{1,200})",
  };
  return {any_phrase(phrases, asides), symptom};
}

ErrorSign misused_memory() {
  return told(
      kMemoryMisused,
      {
          "(?:wrong|incorrect(?:ly)?|misreport(?:s|ed)?|inaccurate) {few words}{gpu memory}",
          "{gpu memory} {few words}(?:incorrect(?:ly)?|wrong(?:ly)?|misreported|accounting|detection|reporting)",
          "{gpu memory} {few words}not (?:being |fully )?{used}",
          "(?:shared|system|host) (?:gpu )?{memory} {few words}{instead of} {the}(?:dedicated|vram|gpu|video)",
          "{memory} instead of vram|system {memory} reserv(?:ed|ation)",
          "unloads? {the}model from {gpu memory}|low vram mode|despite (?:enough|sufficient|plenty of) {gpu memory}",
          R"(only (?:{uses}|reports?|allocates?) \W?[\d.]{1,5} ?gi?b)",
          "{fails to} (?:{uses}|read|fill) {few words}{gpu memory}",
      });
}

ErrorSign wrong_gpu() {
  return told(kWrongGpu,
              {
                  "only {uses} {the}(?:one|1|single|first|integrated|igpu|intel|nvidia|amd)",
                  "{uses} only {the}(?:one|1|single|first|integrated|igpu)",
                  "only {the}(?:one|1|single) {few words}{gpu}",
                  "(?:wrong|incorrect|duplicated?) (?:vulkan )?{gpu}(?! memory| vram)",
                  "(?:igpu|integrated) {some words}{instead of} {few words}{gpu}",
                  "{fails to} (?:select|choose|pick|switch|change) {few words}{gpu}",
                  "{fails to} {uses} {the}(?:second(?:ary)?|other|both|all) {gpu}",
                  "{fails to} {uses} {the}(?:(?:integrated|dedicated|discrete) gpu|[id]gpu) (?:when|if|with)",
                  "{gpu} selection",
                  "vulkan {some words}{a word}{fails to} be (?:disabled|turned off)",
                  "{gpu} (?:id|index) (?:is )?(?:ignored|not respected|has no effect)",
                  "{fails to} (?:being )?(?:enumerated|selected) correctly",
              });
}

ErrorSign unused_gpu() {
  return told(
      kNoDevice,
      {
          "(?:no|0|zero) (?:vulkan |usable |compatible |suitable )?{gpu} {a word}(?:found|detected|available)",
          R"({fails to} (?:\w{1,8}ly |load or )?{uses} {some words}(?:{gpu}|(?<!run on )vulkan|{gpu name}))",
          R"({fails to} (?:off)?load\w{0,3} {few words}(?:in|on)?to {few words}{gpu})",
          "(?:{gpu}|vulkan|backend|{gpu name}) {some words}{fails to} (?:being |getting |be )?{used}",
          "(?<!ops |op |operations |operation )(?:falls?|falling|fell|defaults?) (?:back )?(?:on)?to {few words}cpu",
          "(?:only|still|always|just) (?:uses?|using|runs? on|running on) {the}cpu",
          "(?:uses?|using|runs? on|running on) (?:only {the}cpu|{the}cpu(?: only|,? not|,? instead| incorrectly))",
          "computed by {the}cpu|only {the}cpu (?:is |gets |was )?(?:being )?used",
          "missing gpu|no layers (?:are |get |were )?offloaded",
          "{gpu} enumeration",
          "gpu (?:detection|discovery|(?:is )?ignored|(?:is )?not supported)",
          "no gpu (?:usage|offload(?:ing)?|acceleration|support)",
          "gpu (?:usage|utili[sz]ation|load) {few words}(?:0|zero)",
          "show(?:s|ing)? gpu error",
      });
}

ErrorSign wrong_output() {
  return told(
      kWrong,
      {
          R"(g[ie][rb]{1,3}\w{0,3}(?:ish|ich|itch)|gibb?er\w{1,4})",
          R"(garbage(?! collect)|garbl\w{1,3}|non-?sens(?:e|ical)|incoheren(?:t|ce)|scrambled|word salad)",
          R"(art[ie]facts?|artifacting|glitches|NaNs?|hallucinat\w{1,4}|correctness|miscompil\w{1,6})",
          R"((?-i:G{3,40})|[?!@]{4,40}|unused\d{1,3})",
          R"({wrong} (?:screen |model |inference |generated |\w{1,12} (?=detection))?{output})",
          "{output} {some words}{is} {few words}(?:{wrong}|not correct|not right|worse|zeros?)",
          "{output} (?:mismatch|corruption|degradation|differs?|diverges?|(?:do|does) ?n[o']t match)",
          R"((?:is|are|\w{1,20}_\w{1,20}|computes?|computed|calculates?) (?:wrong|incorrect)(?:ly)?(?! with my))",
          "(?:just|only|pure|colou?rful|random|produces?|outputs?|generates?) (?:noise|symbols|zeros)",
          "repeat(?:s|ing|ed)? (?:the same |a single |{a word})(?:tokens?|words?|characters?|itself)",
          "repetitions?(?! ?[=:]| pen)",
          "(?:accuracy|quality|precision) {loss}|{poor} (?:quality|accuracy)",
          "(?:high|bad|worse) (?:perplexity|ppl)",
          "{fails to} (?:decod|comput|calculat)\\w{1,3} (?:correctly|properly)",
          "corrupts|cpu results are correct|immediate EOS|0(?:\\.\\d)?% (?:draft )?acceptance",
          "behaves (?:weird|strange)(?:ly)?",
          "(?:completely|totally|entirely|fully|all) (?:black|blank)",
          "black (?:screen|squares?|box(?:es)?|tiles?|bars?)",
      });
}

ErrorSign slowness() {
  return told(
      kSlow,
      {
          "slow(?:er|s|ed|downs?|ly|ness)?|sluggish|underperform\\w{0,3}",
          "takes? (?:a lot of time|a (?:very )?long time|forever|too long|ages)",
          "{speed} {a word}{loss}",
          R"((?:reduc|lower|hurt|degrad|halv|kill)\w{0,3} {few words}{speed}|{speed} difference|[\d.]{1,4}x faster than)",
          "{loss} (?:in|of) {some words}{speed}",
          "{speed} {some words}{a word}(?:{poor}|as {the}cpu)",
          "{poor} {few words}{speed}",
          "{poor} (?:tokens? |generation ){1,2}rates?",
          R"(drop\w{0,4} (?:from|to) \W{0,2}[\d.]{1,7} ?(?:t/s|tok\w{0,3}|tps|it/s))",
          "no (?:speed-?up|speed gain|faster)|cpu is faster",
          "low gpu (?:usage|utili[sz]ation)|gpu (?:usage|utili[sz]ation) {some words}low",
          "(?:100%|high) cpu",
          "(?:ops?|operations?) {some words}{some words}{few words}fall(?:s|ing)? back to {the}cpu",
      });
}

std::vector<ErrorSign> memory_trouble() {
  return {
      told(kLeak,
           {
               R"({memory} {a word}leak\w{0,3}|leak(?:s|ing) {a word}{memory})",
               "{memory} {some words}(?:keeps (?:growing|increasing|rising)|grows|not (?:freed|released))",
           }),
      told(kOutOfMemory,
           {
               "out.of.{a word}{memory}|OOMs?",
               "(?:not enough|insufficient) {memory}",
               "{fails to} allocated?",
               "allocation (?:fails|failed|failure|error)",
               "max(?:imum)? buffer size",
               "(?:high|higher|excessive|huge|increased|double) {memory} (?:use|usage|consumption)",
               "(?:uses?|using|consumes?|fills?(?: up)?) {a word}(?:more|too much|twice|all) {few words}{memory}",
           }),
  };
}

std::vector<ErrorSign> stops() {
  return {
      told(kDeviceLost,
           {
               "(?:device|context).?(?:is |was |gets )?lost|device.loss(?:es)?",
               "(?:lost|loses|losing) {the}(?:vulkan |gpu )?(?:device|context)",
               "gpu (?:hangs?|hung|resets?|timeouts?|crash(?:es)?|lock-?ups?|locks up)|locks up the gpu",
               "driver (?:time.?outs?|resets?|restarts?)|ring timeouts?|TDR",
           }),
      told(kCompileError,
           {
               "{fails to} (?:compile|create|link) {some words}(?:shaders?|pipelines?)",
               "(?:shader compilation|pipeline creation) (?:fails|failed|failure|error)",
           }),
      told(kCrash,
           {
               "crash(?:es|ed|ing)?|crushes|aborts?|panics?|asserts?|assertion|unhandled exception",
               "seg(?:ment(?:ation)?)? ?faults?|core.?dump(?:s|ed)?|SIG(?:SEGV|ABRT|BUS|FPE)",
               "connection (?:is |was |gets )?lost",
               "BSOD|blue screen|reboots|500 (?:internal server )?error",
               "(?:exit|quit|close|terminate|stop|die|end)s? (?:silently|immediately|suddenly|unexpectedly)",
               "(?:exit|quit|close|terminate|stop|die)s? with(?:out| no) {the}(?:error|warning|message|output)",
               R"((?:silent(?:ly)?|just|suddenly) (?:exit|quit|close|stop|die)\w{0,3}|exits on start\w{0,2})",
           }),
      told(kHang,
           {
               "hangs?|hanging|hung|freez(?:es?|ing)|frozen?|deadlocks?|stall(?:s|ed|ing)?|wedge[sd]|locks? up",
               "(?<!am |'m )stuck(?:s|ed)?(?! in a (?:repetition )?loop| state)",
               "(?:it|is) block(?:s|ed)|unresponsive|stops responding",
               "never (?:finish|return|complete|end|respond)e?s(?! to | its )",
               "(?:infinite|infinity|endless)(?:ly)? (?:load|wait)(?:ing)?",
               "(?:loads?|loading|waits?) (?:forever|indefinitely)",
           }),
      told(kLoadFailure,
           {
               "{fails to} (?:be )?load(?:ed|ing)?(?! image| page| librar)",
               "{fails to} start {the}model|model failed to start",
               "(?:model )?load(?:ing)? (?:fails|failed|failure|error)",
               "error {a word}loading {the}models?",
           }),
  };
}

// Many of ncnn's reports are in Chinese.
std::vector<ErrorSign> in_chinese() {
  return {
      {Pattern("不正确|不对|不一致|不一样|全为0|乱码|黑图|全黑|花屏"), kWrong},
      {Pattern("(?:结果|输出|精度).{0,24}(?:错误|出错|不同|异常|差异|有误|有问题|混乱)"), kWrong},
      {Pattern("(?:内存|显存)泄(?:漏|露)"), kLeak},
      {Pattern("(?:内存|显存)不足|爆显存"), kOutOfMemory},
      {Pattern("崩溃|闪退|段错误"), kCrash},
      {Pattern("卡死|卡住"), kHang},
      {Pattern("很慢|太慢|更慢|变慢|还慢|(?i:cpu)慢|速度慢|耗时"), kSlow},
      {Pattern("(?i)跑在cpu"), kNoDevice},
      {Pattern("(?:无法|不能|没有)(?:使用|调用|识别|检测).{0,12}(?i:gpu|显卡|独显|vulkan)|(?i:gpu)(?:没有|未)被?(?:"
               "使用|调用)"),
       kNoDevice},
  };
}

}  // namespace

std::span<const ErrorSign> symptom_phrases() {
  static const std::vector<ErrorSign> kPhrases =
      flattened<ErrorSign>({{misused_memory(), wrong_gpu(), unused_gpu(), wrong_output(), slowness()},
                            memory_trouble(),
                            stops(),
                            in_chinese()});
  return kPhrases;
}

}  // namespace vkvet
