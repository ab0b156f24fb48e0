#include "workflows/explain/reading/complaints.hpp"

#include "base/text/text.hpp"
#include "engines/logs/log_format.hpp"

namespace vkvet {
namespace {

using enum Symptom;

// Any of the phrases, unless it is denied, only guessed at, or said of the CPU or of another backend.
Pattern phrases(const std::vector<std::string>& expressions) {
  const std::string skip = "(*SKIP)(*FAIL)|";
  const std::string of_another_backend =
      R"((?:^|, |\. )(?:the |with |on |using )?(?:cpu (?:backend|mode|only|version|inference)|rocm|cuda|sycl|hip ?blas|opencl))"
      R"(\b(?:(?!vulkan)[^.\n]){0,100})";
  const std::string denied =
      R"((?:\bno|\bnot|n't|\bnever|\bwithout|\bavoids?|\bprevents?)(?: (?:an?|any|seem|cause|get|the|\w{1,12} or)){0,2})"
      R"( (?:crash|hang|freez|segfault|slow|garb|gibb|oom|out of|leak|nan|device.lo|tdr|gpu (?:hang|reset))\w{0,8})";
  return Pattern(concat("(?i)", of_another_backend, skip, denied, skip, R"((?<!probably |maybe )\b(?:)",
                        join(expressions, "|"), R"()\b)"));
}

// Some words, each with the space after it.
std::string up_to_words(int most) { return formatted(R"((?:[\w'/().-]{{1,14}} ){{0,{}}})", most); }

constexpr std::string_view kFailsTo =
    R"((?:can ?not|can'?t|could ?n[o']?t|(?:does|did|do|is|are) ?n[o']?t|won'?t|unable to|not able to|)"
    R"(fail(?:s|ed|ing|ure)? to|not|no longer|stopped|never))";

Pattern wrong_gpu_phrases() {
  const std::string gpu = "(?:[ide]?gpus?|devices?|cards?|graphics|adapters?)";
  const std::string which = "(?:integrated|dedicated|discrete|second(?:ary)?|other|both|internal|external)";
  const std::string use = "(?:finds?|found|detect(?:s|ed)?|sees?|us(?:e|es|ing)|lists?|shows?|recogni[sz]es?|runs? on)";
  return phrases({
      concat("only ", use, " (?:the )?(?:one|1|a single|first|integrated|igpu|intel|nvidia|amd)"),
      concat(use, " only (?:the )?(?:one|1|a single|first|integrated|igpu)"),
      concat("only (?:one|1|(?:a )?single) (?:of (?:the |my )?\\w{1,5} )?(?:vulkan )?", gpu),
      concat("(?:wrong|incorrect|duplicated?) (?:vulkan )?", gpu, "(?! memory| vram)"),
      concat("(?:igpu|integrated \\w{1,9}) ", up_to_words(3), "(?:instead of|rather than|over) ", up_to_words(2), gpu),
      concat(kFailsTo, " (?:select|choose|pick|switch|change) ", up_to_words(3), gpu),
      concat(kFailsTo, " ", use, " (?:the |my )?(?:second(?:ary)?|other|both|all) ", gpu),
      concat(kFailsTo, " ", use, " (?:the |my )?(?:", which, " gpu|[id]gpu) (?:when|if|with) "),
      "(?:gpu|device) (?:selection|enumeration)|(?:gpu|device) (?:id|index) (?:is )?(?:ignored|not respected|has no "
      "effect)",
      "(?:not|n't) (?:being )?(?:enumerated|selected) correctly",
  });
}

Pattern unused_gpu_phrases() {
  const std::string use =
      R"((?:\w{1,8}ly )?(?:load or )?(?:find|detect|see|show|list|us|utili[sz]|recogni[sz]|access|enumerat|discover|)"
      R"(run(?:ning)? on|(?:off)?load\w{0,3} (?:\w{1,9} ){0,2}(?:in|on)?to))";
  const std::string gpu =
      R"((?:[ide]?gpus?|adapters?|graphics|cards?|vulkan(?: devices?)?|devices?|radeon|arc|[rg]tx|rx ?\d{3,4}\w{0,3}))";
  return phrases({
      R"((?:no|0|zero) (?:vulkan |usable |compatible |suitable )?(?:i?gpus?|devices?|adapters?) (?:\w{2,4} )?(?:found|detected|available))",
      concat(kFailsTo, " ", use, "(?:e|s|es|ing)? ", up_to_words(4), gpu),
      concat(R"((?:[id]?gpus?|graphics|devices?|vulkan|backend|cards?|(?:rx|[rg]tx|arc) ?\w{3,8}) )", up_to_words(3),
             R"((?:not|no longer|isn't|never) (?:being |getting )?(?:used|found|detected|recogni[sz]ed|utili[sz]ed|)"
             R"(listed|visible|available|show(?:n|ing)|picked up))"),
      R"((?<!ops |op |operations |operation )(?:falls?|falling|fell|defaults?) (?:back )?(?:on)?to (?:using )?(?:the )?cpu)",
      "only (?:uses?|using|runs on) (?:the )?cpu|(?:uses|using|runs on|running on) (?:the )?cpu(?: only|,? not|,? "
      "instead)",
      "missing gpu|gpu (?:detection|discovery)|no gpu (?:usage|offload(?:ing)?|acceleration|support)|gpu (?:is "
      ")?ignored",
      "gpu (?:usage|utili[sz]ation|load) (?:is |stays |remains )?(?:at |still )?(?:0|zero)",
      "computed by (?:the )?cpu|uses? (?:the )?cpu incorrectly|gpu (?:is )?not supported|show(?:s|ing)? gpu error",
  });
}

Pattern wrong_output_phrases() {
  const std::string wrong =
      "(?:wrong|incorrect|inaccurate|corrupt(?:ed)?|broken|distorted|invalid|unrelated|inconsistent|different|strange|"
      "weird|odd|bad|empty|meaningless|malformed|mangled|random|repetitive|repeated|repeating|unreadable|glitch(?:y|ed)"
      "|"
      "black|blank|white|gr[ae]y|green|noisy|blurry|degraded|unexpected|abnormal|junk|non-?deterministic|all.zeros?)";
  const std::string output =
      "(?:results?|outputs?|values?|images?|pictures?|frames?|videos?|logits|responses?|repl(?:y|ies)|answers?|text|"
      "tokens?|characters?|colou?rs?|data|transcri(?:pts?|ptions?)|embeddings?|detections?|predictions?|audio|stuff)";
  return phrases({
      R"(g[ie]b{1,2}e?ri[st]\w{0,3}|gibb?er\w{1,4}|art[ie]facts?|artifacting|scrambled|garbage(?! collect)|garbl\w{1,3})",
      R"(non-?sens(?:e|ical)|incoheren(?:t|ce)|NaNs?|word salad|hallucinat\w{1,4}|correctness|miscompil\w{1,6}|glitches)",
      concat(wrong, R"( (?:screen |model |inference |generated |[A-Z]\w{1,12} (?=detection))?)", output),
      concat(output, " ", up_to_words(4), "(?:is|are|was|were|becomes?|gets?|looks?|comes? out|turns?) ",
             up_to_words(2), "(?:", wrong, "|not (?:correct|right)|worse|zeros?|off)"),
      concat(output, " (?:mismatch|corruption|degradation|differs?|diverges?|(?:do|does) ?n[o']t match)"),
      R"((?:is|are) (?:wrong|incorrect)(?! with my)|\w{1,20}_\w{1,20} wrong|(?:computes?|calculated?s?|computed) (?:wrong|incorrect)(?:ly)?)",
      "(?:just|only|pure|colou?rful|random|produces?|outputs?|generates?) (?:noise|symbols|zeros)",
      R"(repeat(?:s|ing|ed)? (?:the same |a single |\w{1,9} )?(?:tokens?|words?|characters?|itself)|repetitions?(?! ?[_=:]| pen))",
      "(?:accuracy|quality|precision) (?:loss|drops?|degradation|issues?|regression)|(?:bad|poor|low|worse) "
      "(?:quality|accuracy)",
      "(?:high|bad|worse) (?:perplexity|ppl)|cpu results are correct|behaves (?:weird|strange)(?:ly)?",
      "(?:completely|totally|entirely|fully|all) (?:black|blank)|black (?:screen|squares?|box(?:es)?|tiles?|bars?)",
  });
}

Pattern slowness_phrases() {
  const std::string speed = R"((?:perf|performance|speeds?|throughput|t/s|tok/s|tokens?/s\w{0,5}|tps|pp|tg|prefill))";
  const std::string loss =
      R"((?:regress\w{2,4}|drop\w{0,4}|degrad\w{1,5}|downgrade|loss|issues?|problems?|decreas\w{1,3}|declin\w{1,3}|)"
      R"(collaps\w{1,3}|hit|gap|halved|cliff))";
  return phrases({
      R"(slow(?:er|s|ed|downs?|ly|ness)?|sluggish|takes? (?:a lot of time|a (?:very )?long time|forever|too long|ages))",
      concat(speed, " ", up_to_words(1), loss),
      concat(loss, " (?:in|of) ", up_to_words(3), speed),
      concat(speed, " ", up_to_words(5), "(?:bad|poor|terrible|worse|low(?:er)?|as (?:the )?cpu)"),
      concat("(?:poor|low|lower|bad|worse|degraded|reduced|decreased|terrible|half(?: the)?) ", up_to_words(2), speed),
      R"(drop\w{0,4} (?:from|to) \W{0,2}[\d.]{1,7} ?(?:t/s|tok|tps|it/s)|no (?:speed-?up|speed gain|faster)|underperform\w{0,3})",
      R"((?:low|very low) gpu (?:usage|utili[sz]ation)|gpu (?:usage|utili[sz]ation) (?:\w{2,6} ){0,3}low|cpu is faster)",
      R"((?:100%|high) cpu|(?:ops?|operations?) (?:\w{1,9} ){0,10}fall(?:s|ing)? back to (?:the )?cpu)",
  });
}

Pattern misused_memory_phrases() {
  const std::string memory = "(?:vram|(?:gpu|video|dedicated|free|available|total) memory|memory size)";
  return phrases({
      concat("(?:wrong|incorrect(?:ly)?|misreport(?:s|ed)?|inaccurate) ", up_to_words(3), memory),
      concat(memory, " ", up_to_words(3),
             "(?:incorrect(?:ly)?|wrong(?:ly)?|misreported|accounting|detection|reporting|",
             "not (?:being |fully )?(?:used|detected|utili[sz]ed|recogni[sz]ed))"),
      concat(R"((?:shared|system|host) (?:gpu )?(?:memory|ram) )", up_to_words(2),
             "(?:instead of|over|rather than|and not) (?:the )?(?:dedicated|vram|gpu|video)"),
      R"((?:ram|gtt) instead of vram|low vram mode|only (?:sees?|uses?|detects?|reports?|shows?|allocates?) \W?[\d.]{1,5} ?gi?b)",
      concat(kFailsTo, " (?:use|using|read|detect|see|utili[sz]e|fill) ", up_to_words(3), memory),
  });
}

// Of two phrases that begin at one place, the earlier here counts.
std::vector<ErrorSign> make_complaints() {
  return {
      {misused_memory_phrases(), kMemoryMisused},
      {wrong_gpu_phrases(), kWrongGpu},
      {unused_gpu_phrases(), kNoDevice},
      {phrases(
           {"device.?(?:is |was |gets )?lost|(?:lost|loses|losing) (?:the )?(?:vulkan |gpu )?(?:device|context)",
            "device.loss(?:es)?|context (?:is )?lost|gpu (?:hangs?|hung|resets?|timeouts?|crash(?:es)?)|ring timeouts?",
            "driver (?:time.?outs?|resets?|restarts?)|TDR"}),
       kDeviceLost},
      {phrases({R"(fail(?:s|ed)? to (?:compile|create|link) (?:\w{1,9} ){0,4}(?:shaders?|pipelines?))",
                "(?:shader compilation|pipeline creation) (?:fails|failed|failure|error)"}),
       kCompileError},
      {wrong_output_phrases(), kWrong},
      {phrases(
           {R"((?:memory|v?ram|gtt) leak\w{0,3}|leak(?:s|ing) (?:gpu )?(?:memory|v?ram))",
            R"((?:memory|v?ram) (?:\w{1,11} ){0,3}(?:keeps (?:growing|increasing|rising)|grows|not (?:freed|released)))"}),
       kLeak},
      {phrases(
           {"out.of.(?:device |video |gpu |host )?(?:memory|vram)|OOMs?|(?:not enough|insufficient) (?:memory|v?ram)",
            concat(kFailsTo, " allocated?"), "allocation (?:fails|failed|failure|error)|max(?:imum)? buffer size",
            "(?:high|higher|excessive|huge|increased|double) (?:v?ram|memory) (?:use|usage|consumption)",
            "(?:uses?|using|consumes?) (?:\\w{1,5} )?(?:more|too much|twice the|all) (?:\\w{1,6} )?(?:v?ram|memory)"}),
       kOutOfMemory},
      {phrases(
           {"crash(?:es|ed|ing)?(?! diagnostic)|crushes|asserts?|assertion|seg(?:ment(?:ation)?)? ?faults?",
            "core.?dump(?:s|ed)?|BSOD|blue screen|aborts?|panics?|SIG(?:SEGV|ABRT|BUS|FPE)|unhandled exception|reboots",
            "(?:exit|quit|close|terminate|stop|die|end)s? (?:silently|immediately|suddenly|unexpectedly|abruptly)",
            "(?:exit|quit|close|terminate|stop|die)s? with(?:out| no) (?:any |an? )?(?:error|warning|message|output)",
            R"((?:silent(?:ly)?|just|suddenly) (?:exit|quit|close|stop|die)(?:s|d|ed|ped)?|exits on start\w{0,2})"}),
       kCrash},
      {phrases({"hangs?|hanging|hung|freez(?:es?|ing)|frozen?|deadlocks?|(?<!am |'m "
                ")stucks?|stall(?:s|ed|ing)?|unresponsive",
                "wedge[sd]|(?:it|is) block(?:s|ed)|locks? up|never (?:finish|return|complete|end|respond)e?s|stops "
                "responding",
                "(?:infinite|infinity|endless)(?:ly)? (?:load|wait)(?:ing)?|(?:loads?|loading|waits?) "
                "(?:forever|indefinitely)"}),
       kHang},
      {slowness_phrases(), kSlow},
      {phrases({concat(kFailsTo, " (?:be )?load(?:ed|ing)?(?! (?:image|page|librar))"),
                concat(kFailsTo, " start (?:the |any )?model"),
                "(?:model )?load(?:ing)? (?:fails|failed|failure|error)",
                "error (?:while |when )?loading (?:the |any )?models?|model failed to start"}),
       kLoadFailure},
      // Many of ncnn's reports are in Chinese.
      {Pattern("(?:结果|输出|精度).{0,24}(?:不正确|不对|错误|出错|不一致|不一样|不同|异常|全为0|差异|有误)|乱码|黑图|"
               "全黑|花屏"),
       kWrong},
      {Pattern("(?:内存|显存)泄[漏露]"), kLeak},
      {Pattern("(?:内存|显存)不足|爆显存"), kOutOfMemory},
      {Pattern("崩溃|闪退|段错误"), kCrash},
      {Pattern("卡死|卡住"), kHang},
      {Pattern("很慢|太慢|更慢|变慢|还慢|[cC][pP][uU]慢|速度慢|耗时"), kSlow},
      {Pattern("(?:无法|不能|没有)(?:使用|调用|识别|检测到?).{0,12}(?i:gpu|显卡|独显|vulkan)"), kNoDevice},
  };
}

const std::vector<ErrorSign>& complaints() {
  static const std::vector<ErrorSign> kComplaints = make_complaints();
  return kComplaints;
}

// An author often tells first what they saw, and later what is behind it.
std::optional<LoggedError> reason_told_in(const Story& story, Symptom seen) {
  const bool has_stopped = seen == kCrash || seen == kLoadFailure;
  for (const ErrorSign& complaint : complaints()) {
    const Symptom reason = complaint.symptom;
    const bool explains_a_stop = reason == kDeviceLost || reason == kCompileError || reason == kOutOfMemory;
    if (!(has_stopped && explains_a_stop) && !(seen == kNoDevice && reason == kWrongGpu)) {
      continue;
    }
    // Further down, a lack of memory is more often a guess than a fact.
    const std::string& source = reason == kOutOfMemory ? story.title : story.sentences;
    if (const std::optional<PatternMatch> match = complaint.pattern.find(source)) {
      return LoggedError{reason, line_around(source, *match)};
    }
  }
  return std::nullopt;
}

// What a program prints when it has gone wrong, short of an error that says how.
std::optional<LoggedError> symptom_shown_in(std::string_view text) {
  static const ErrorSign kSigns[]{
      {Pattern(R"(\?{7}|@{8}|!{7}|G{8}|(?:<unused\d{1,3}>){3})"), kWrong},
      {Pattern("error loading model: "), kLoadFailure},
      {Pattern("(?i)(?:failed|unable) to load (?:the )?model|new_sd_ctx_t failed"), kLoadFailure}};
  std::vector<LoggedError> errors;
  find_errors(text, kSigns, errors);
  return errors.empty() ? std::nullopt : std::optional(errors.front());
}

std::optional<LoggedError> vague_complaint_in(const Story& story, std::string_view text) {
  static const Pattern kVague(
      concat(R"((?i)\b(?:)", kFailsTo,
             R"( \w{2,20}|fail\w{0,4}|unusable|errors?|bugs?|issues?|problems?|wrong|broken?|breaks|)",
             R"(regression|exception|unsupported|I (?:suspect|tried|try|notice))\b|报错|问题|错误|失败|异常)"));
  static const Pattern kErrorOrForm(
      R"((?i)\berror: (?!\[Loader)|\[ERROR ?\]|returned non-zero exit|)"
      R"(^\W{2,4}(?:What is the (?:issue|bug)|Describe the |What happened|Problem descr))");
  // A system report has short lines such as "AVX512: Unsupported".
  static const Pattern kField(R"(\A[^:]{1,40}:\s{1,40}(?:\S{1,30} ?){1,2}\z)");
  for (const std::string_view sentence : split(story.sentences, '\n')) {
    const std::optional<PatternMatch> match = kVague.find(sentence);
    if (match && (sentence == story.title || !kField.occurs_in(sentence))) {
      return LoggedError{kUnclear, line_around(sentence, *match)};
    }
  }
  const std::optional<PatternMatch> match = kErrorOrForm.find(text);
  if (!match) {
    return std::nullopt;
  }
  return LoggedError{kUnclear, story.title.empty() ? line_around(text, *match) : story.title};
}

}  // namespace

std::optional<LoggedError> symptom_told_in(std::string_view sentences) {
  std::optional<LoggedError> first;
  std::size_t first_place = sentences.size();
  for (const ErrorSign& complaint : complaints()) {
    const std::optional<PatternMatch> match = complaint.pattern.find(sentences);
    if (match && match->start < first_place) {
      first = LoggedError{complaint.symptom, line_around(sentences, *match)};
      first_place = match->start;
    }
  }
  return first;
}

std::optional<LoggedError> complaint_in(const Story& story, std::string_view text) {
  const std::optional<LoggedError> told = symptom_told_in(story.sentences);
  if (told) {
    return reason_told_in(story, told->symptom).value_or(*told);
  }
  const std::optional<LoggedError> shown = symptom_shown_in(text);
  return shown ? shown : vague_complaint_in(story, text);
}

bool is_about_another_api(std::string_view text) {
  static const Pattern kVulkan(R"((?i)vul[kc]an|\bvk[_:a-z]|_vk_|radv|spir-?v|ncnn)");
  static const Pattern kOther(
      R"(\b(?:CUDA|ROCm|HIP|SYCL|OpenCL|Metal|D[xX]1[12]|D3D12)\b(?! [Vv]ersion)|ggml[_-](?:cuda|sycl|metal|opencl))");
  return !kVulkan.occurs_in(text) && kOther.occurs_in(text);
}

}  // namespace vkvet
