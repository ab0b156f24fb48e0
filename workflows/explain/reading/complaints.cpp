#include "workflows/explain/reading/complaints.hpp"

#include "base/text/text.hpp"
#include "engines/logs/log_format.hpp"

namespace vkvet {
namespace {

// Any of the phrases, unless it is denied, only guessed at, or said of the CPU.
Pattern phrases(const std::vector<std::string>& expressions) {
  return Pattern(concat(R"((?i)(?:^|\. )(?:the )?cpu (?:backend|mode|only|version)[^.\n]{0,100}(*SKIP)(*FAIL)|)",
                        R"((?<!no |not |n't |never |without |probably |maybe )\b(?:)", join(expressions, "|"),
                        R"()\b)"));
}

Pattern unused_gpu_phrases() {
  const std::string fails_to =
      R"((?:cannot|can'?t|does ?n[o']?t|won'?t|unable to|fail(?:s|ed)? to|not|no longer|stopped|never))";
  const std::string use =
      R"((?:load or )?(?:find|detect|see|show|us|utili[sz]|recogni[sz]|(?:off)?load\w{0,3} (?:\w{1,9} )?(?:in|on)?to))";
  return phrases({
      R"(no (?:vulkan |usable |compatible )?(?:i?gpus?|devices?|adapters?) (?:\w{2,4} )?(?:found|detected|available))",
      concat(fails_to, " ", use,
             R"((?:e|s|es|ing)? (?:[\w-]{1,10} ){0,4}(?:[id]?gpus?|vram|adapters?|graphics|cards?|vulkan devices?))"),
      R"((?:gpus?|graphics|devices?|vulkan|backend)(?: [\w()]{1,9}){0,2} no(?:t| longer)? (?:being )?(?:used|found|detected|recogni[sz]ed))",
      "(?:falls?|falling|fell|defaults?) (?:back )?to (?:using )?(?:the )?cpu",
      "only (?:uses?|using|runs on) (?:the )?cpu|using (?:the )?cpu,? (?:not|instead)|missing gpu",
      "computed by (?:the )?cpu|uses? (?:the )?cpu incorrectly|gpu (?:is )?not supported|show(?:s|ing)? gpu error",
  });
}

Pattern wrong_output_phrases() {
  const std::string wrong =
      "(?:wrong|incorrect|inaccurate|corrupt(?:ed)?|broken|distorted|invalid|unrelated|inconsistent|different|strange|"
      "weird|bad|empty|meaningless|black|blank|white|gr[ae]y|green|noisy|worse)";
  const std::string output =
      "(?:results?|outputs?|values?|images?|pictures?|frames?|video|logits|responses?|repl(?:y|ies)|answers?|text|"
      "tokens|"
      "data|transcriptions?|embeddings?|detections?)";
  return phrases({
      R"(gibb?er\w{1,4}|art[ie]facts|scrambled|garbage(?! collect)|garbled|non-?sens(?:e|ical)|incoheren(?:t|ce)|NaNs?)",
      concat(wrong, R"( (?:screen |[A-Z]\w{1,12} (?=detection))?)", output),
      concat(output, R"((?: with \w{1,9})? (?:is|are|was|were|becomes?) (?:\w{1,10} ){0,2}(?:)", wrong,
             "|not correct|all zeros?)"),
      concat(output, " (?:mismatch|corruption|differs?)"),
      "(?:just|only|pure|colou?rful|random) (?:noise|characters|symbols|tokens)",
      R"(repeat(?:s|ing|ed)? (?:the same |a single |\w{1,9} )?(?:tokens?|words?|characters?)|cpu results are correct)",
      "degraded output|repeats itself|behaves (?:weird|strange)(?:ly)?|(?:completely|totally|entirely) (?:black|blank)",
  });
}

std::vector<ErrorSign> make_complaints() {
  using enum Symptom;
  return {
      {unused_gpu_phrases(), kNoDevice},
      {phrases({"device (?:is |was )?lost|device.loss(?:es)?|gpu (?:hangs?|resets?)|driver (?:timeouts?|resets?)|TDR"}),
       kDeviceLost},
      {phrases({R"(fail(?:s|ed)? to compile (?:\w{1,9} ){0,4}(?:shaders?|pipelines?))"}), kCompileError},
      {wrong_output_phrases(), kWrong},
      {Pattern(R"(\?{7}|@{8}|!{7}|G{8})"), kWrong},
      {phrases({"out of (?:device |video )?memory|OOM", "(?:cannot|can'?t|unable to|fails? to) allocated? memory",
                "(?:high|higher|excessive|huge) (?:v?ram|memory) (?:use|usage|consumption)"}),
       kOutOfMemory},
      {phrases({"crash(?:es|ed|ing)?(?! diagnostic)|asserts|assertion failure|segfaults?|core dump(?:ed)?|BSOD",
                "(?:exit|quit|close|terminate|stop|die)s? (?:silently|immediately|suddenly)",
                "(?:exit|quit|close|terminate|stop|die)s? without (?:any |an? )?(?:error|warning|message|output)",
                R"((?:silently|just|suddenly) (?:exit|quit|close|stop)(?:s|ed|ped)?|exits on start\w{0,2})"}),
       kCrash},
      {phrases({"hangs|hang|hanging|freez(?:es?|ing)|froze|deadlocks?|stuck|stalls|(?:it|is) block(?:s|ed)"}), kHang},
      {phrases({"slow(?:er|down|ly|ness)?|takes (?:a lot of time|forever|too long)",
                "(?:perf|performance|speed|throughput) (?:regression|drops?|degradation|loss|issues?|decrease)",
                R"((?:performance|speed) (?:\w{1,9} ){0,5}(?:bad|poor|terrible|worse|as (?:the )?cpu))",
                R"((?:poor|low|lower|bad|worse|degraded|reduced) (?:\w{1,10} )?(?:performance|speed|throughput))"}),
       kSlow},
      // Many of ncnn's reports are in Chinese.
      {Pattern("(?:结果|输出).{0,24}(?:不正确|不对|错误|出错|不一致|不一样|不同|异常|全为0)|乱码|黑图|全黑"), kWrong},
      {Pattern("崩溃|闪退"), kCrash},
      {Pattern("卡死|卡住"), kHang},
      {Pattern("很慢|太慢|更慢|变慢"), kSlow},
  };
}

// A phrase anywhere, a word in the title, a line that calls itself an error, or a story in the first person.
std::optional<LoggedError> vague_complaint_in(std::string_view text) {
  static const Pattern kVague(
      R"((?i)\b(?:(?:does ?n[o']t|not|no longer|stopped) work(?:s|ing)?|fails|unusable)\b|)"
      R"(\b(?:can'?t|cannot|unable to) (?:run|load|start|get)\b|failed to load (?:the )?model|What is the (?:issue|bug)|)"
      R"(\A.{0,120}?\b(?:errors?|bugs?|issues?|problems?|wrong|broken|failure|regression)\b(?!: \[Loader)|)"
      R"(\ban error occurred|\berror(?: loading model)?: (?!\[Loader)|报错|问题|\bI (?:suspect|tried|try|notice)\b)");
  const std::optional<PatternMatch> match = kVague.find(text);
  return match ? std::optional(LoggedError{Symptom::kUnclear, line_around(text, *match)}) : std::nullopt;
}

}  // namespace

std::optional<LoggedError> complaint_in(std::string_view text) {
  static const std::vector<ErrorSign> kComplaints = make_complaints();
  // The title or the first sentence says what the report is about.
  std::optional<LoggedError> first;
  std::size_t first_place = text.size();
  for (const ErrorSign& complaint : kComplaints) {
    const std::optional<PatternMatch> match = complaint.pattern.find(text.substr(0, first_place));
    if (match) {
      first = LoggedError{complaint.symptom, line_around(text, *match)};
      first_place = match->start;
    }
  }
  return first ? first : vague_complaint_in(text);
}

Regression regression_in(std::string_view text) {
  const std::string driver = "(?:drivers?|adrenaline?|mesa)";
  const std::string works =
      R"((?<!not |n't )\b(?:work(?:s|ed|ing)?|fine|fast|fix(?:es|ed)|(?:re)?solve[sd]|no problems?)\b)";
  const std::string going_back = R"((?:downgrad|roll\w{0,3} ?back|revert|switch\w{0,3} back|go\w{0,3} back))";
  const std::string version =
      R"((?:(?:version|build|release|commit) v?[\da-f]{0,6}\d|v\d{1,3}\.\d|b\d{4}|\d{1,2}\.\d{1,3}\.\d|[\da-f]{40}))";
  const std::vector<std::string> of_driver{
      concat(going_back, "[^.\n]{0,30}", driver, ".{0,60}", works),
      concat("(?:older|old|previous) ", driver, ".{0,40}", works),
      concat("(?:after|since) (?:updat|upgrad|install)ing [^.,\n]{0,24}", driver, "(?!.{0,80}(?:still|persist|same))")};
  const std::vector<std::string> of_program{
      R"(\bregression\b|\bbisect|last (?:known )?(?:good|working)|旧版|老版)",
      R"(used to work|worked (?:\w{1,9} )?(?:before|previously)|previously worked)",
      R"(First Bad Commit\s{1,6}\W?(?:commit:? )?(?:b\d{4}|[\da-f]{7}|http))",
      concat("(?:previous|older|earlier) (?:version|release|build)s?(?:[^.\n]|\\.\\d){0,40}", works),
      concat(going_back, ".{0,30}(?:", version, "|older version).{0,40}(?:", works, "|again)"),
      concat(works, "(?: fine| well| correctly)? (?:on|in|with|until|before|up to) ", version),
      concat(R"(\b(?:since|after|past|(?:start\w{2,3}|appeared|broken?|introduced) (?:with|from|at|in|by)) )", version),
      concat(R"(\b(?:between|compared (?:to|with)|(?:slower|worse) than) (?:the )?)", version),
      concat(R"(\b(?:after|since) (?:updat|upgrad)\w{1,3} to )", version)};
  static const Pattern kOfDriver("(?i)" + join(of_driver, "|"));
  static const Pattern kOfProgram("(?i)" + join(of_program, "|"));
  if (kOfDriver.occurs_in(text)) {
    return Regression::kDriver;
  }
  return kOfProgram.occurs_in(text) ? Regression::kProgram : Regression::kNone;
}

bool is_about_another_api(std::string_view text) {
  static const Pattern kVulkan(R"((?i)vul[kc]an|\bvk[_:a-z]|_vk_|radv|spir-?v|ncnn)");
  static const Pattern kOther(
      R"(\b(?:CUDA|ROCm|HIP|SYCL|OpenCL|Metal|D[xX]1[12]|D3D12)\b|ggml[_-](?:cuda|sycl|metal|opencl))");
  return !kVulkan.occurs_in(text) && kOther.occurs_in(text);
}

}  // namespace vkvet
