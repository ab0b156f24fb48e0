#include "workflows/explain/reading/circumstances.hpp"

#include "base/text/pattern.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace {

using enum Circumstance;

enum class Source { kStory, kWholeText };

struct Sign {
  Circumstance circumstance = kRightOnCpu;
  Pattern pattern;
  Source source = Source::kStory;
};

Sign told(Circumstance circumstance, const std::vector<std::string>& expressions) {
  return {circumstance, Pattern(concat(R"((?i)\b(?:)", join(expressions, "|"), ")"))};
}

Sign shown(Circumstance circumstance, std::string_view expression) {
  return {circumstance, Pattern(expression), Source::kWholeText};
}

constexpr std::string_view kWorks =
    R"((?<!not |n't |no )\b(?:works?|worked|working|fine|correct(?:ly)?|ok(?:ay)?|normal(?:ly)?|well|succeeds?|starts|)"
    R"(no (?:problems?|issues?)|without (?:any )?(?:problems?|issues?))\b)";

// What the author has found out by comparing.
std::vector<Sign> comparisons() {
  const std::string cpu = R"((?:cpu(?![:\s]{1,3}(?:amd|intel))|ngl[ =]0|dev(?:ice)? none|without vulkan)\b)";
  const std::string other_backend = "(?:cpu|cuda|rocm|hip|sycl|metal|opencl|d3d12|dx12)";
  const std::string model = "(?:models?|quants?|quanti[sz]ations?|ggufs?)";
  return {
      told(kRightOnCpu, {concat(cpu, ".{0,80}", kWorks), concat(kWorks, ".{0,40}", cpu),
                         concat("(?:not|n't|never) (?:happen|occur|reproduc|crash).{0,30}", cpu)}),
      {kRightOnCpu, Pattern("(?i)cpu.{0,24}(?:正常|正确|没问题)")},
      told(kFailsWithoutVulkan,
           {concat("(?:also|even) (?:happens|occurs|fails|crashes|reproduces) (?:on|with|in|using) (?:the )?",
                   other_backend, R"(\b(?! layers| offload))"),
            concat(
                "(?:happens|occurs|fails|crashes|reproduc\\w{2,4}|same \\w{3,9}) (?:on|with|in|for) both (?:the )?(?:",
                other_backend, " and (?:the )?vulkan|vulkan and (?:the )?", other_backend, ")"),
            "regardless of (?:the )?backend|backends?: both"}),
      told(
          kVulkanListsGpu,
          {R"(vulkaninfo(?:(?!not|n't|fail).){0,50}\b(?:works?|shows|lists|detects|sees|finds|reports)\b(?! no| only))",
           "(?:recogni[sz]ed|detected|visible|listed|shows up) (?:as a vulkan|(?:by|in) vulkaninfo)"}),
      told(kLargerWorkOnly,
           {concat(
                "(?:small(?:er)?|tiny|low(?:er)?) (?:\\w{1,9} )?(?:models?|images?|resolutions?|sizes?|inputs?).{0,40}",
                kWorks),
            "(?:only )?(?:with|on|for|loading|at) (?:very )?(?:large|larger|big|bigger|high|higher) "
            "(?:models?|images?|resolutions?)",
            R"(models? .{0,30}(?:larger|bigger|greater|more) than \d{1,3} ?g)"}),
      told(kSomeModelsOnly,
           {concat("other (?:\\w{1,9} )?", model, "(?:(?!also|too|same).){0,50}", kWorks),
            concat(kWorks, " (?:\\w{1,9} )?(?:with|on|for) (?:all )?other ", model),
            concat("only (?:happens |occurs |affects )?(?:with |on |for )?(?:this|that|these|certain|some) ", model),
            concat("specific to (?:this |the )?(?:", model, "|gemma|qwen)"),
            concat("slower than (?:an? |other )(?:[\\w-]{1,14} ){0,2}", model)}),
      told(kSlowerThanCpu, {R"((?:slower|worse) (?:\w{1,9} ){0,4}(?:than|compared to|vs\.?) (?:\w{1,6} ){0,3}cpu)",
                            R"(cpu (?:\w{1,9} ){0,3}faster|as (?:slow as )?(?:the )?cpu)"}),
      told(
          kCpuIsBusy,
          {R"((?:100%|high|heavy) cpu|cpu (?:\w{1,11} ){0,3}(?:100%|maxed|pegged)|fall\w{0,3} ?back (?:on)?to (?:the )?cpu)",
           "cpu fallback|graph splits"}),
  };
}

std::vector<Sign> moments() {
  const std::string during = "(?:when|while|during|on|at|upon|in) (?:\\w{1,6} ){0,3}";
  return {
      told(kAtStart,
           {R"((?:on|at|during|upon) (?:\w{1,7} )?(?:start-?up|launch)\b|(?:instance|device) (?:creation|enumeration))",
            R"((?:won'?t|does ?n[o']t|fails to) (?:launch|open)\b|even (?:with )?--(?:version|help))"}),
      shown(kAtStart, R"(--(?:version|help|list-devices)\n(?:load_backend.{0,300}\n){0,3}Segmentation|)"
                      R"(\bin (?:vkCreateInstance|ggml_vk_instance_init|vkEnumeratePhysicalDevices))"),
      told(
          kWhileLoading,
          {concat(during, R"((?<!heavy |high |under |full )load(?:ing)?\b(?! of| test))"),
           "(?:hangs?|stuck|freezes?) (?:\\w{1,12} )?(?:on|at|during) (?:start|warm-?up|init|compil)",
           R"((?:(?:fail\w{0,3}|unable|try\w{0,3}) to|n'?t|not|infinity|infinite) load(?:ing)?\b|model load(?:ing)? (?:fail|crash|hang))"}),
      shown(kWhileLoading,
            R"((?i)error loading model|failed to load (?:the )?model|Loading model\.\.\. .?Segmentation)"),
      told(kOnFirstRun, {"(?:first|initial) (?:run|inference|request|call|launch|time)\\b.{0,40}(?:slow|takes|long)",
                         "slow (?:start-?up|first)|(?:shader|pipeline) (?:compil|creat)\\w{3,5} (?:is |takes )"}),
      told(kWithLongInput,
           {R"((?:long|longer|large|larger|big|high|deep) (?:prompts?|contexts?|conversations?|audio|inputs?))",
            R"((?:after|above|over|beyond|past|more than|around|about|at) \W?\d{1,3}k\b)",
            R"((?:during|in) (?:the )?(?:prompt (?:processing|eval)|prefill|context eval))"}),
      told(
          kAfterAWhile,
          {R"(over time|after (?:a while|some time|(?:a few|several|\d{1,3}) (?:minutes|hours|requests|prompts|runs)))",
           "(?:fixed by|until) (?:\\w{1,7} )?restart|after (?:being )?idle|progressively|gradually"}),
      told(
          kAtExit,
          {R"((?:on|at|during|upon|when) (?:\w{1,7} )?(?:exit(?:ing)?|shutdown|quit(?:ting)?|teardown|clos(?:e|ing))\b)"}),
      told(kWithSeveralThreads, {"multi-?thread(?:ed|ing)|(?:multiple|two|several|different) threads|thread.safe"}),
      {kWithSeveralThreads, Pattern("多线程")},
  };
}

std::vector<Sign> traces() {
  const std::string driver_library =
      R"((?:libvulkan_(?:radeon|intel|nouveau|freedreno|broadcom|panfrost)|amdvlk(?:32|64)|nvoglv64|nvgpucomp64|igvk64|)"
      R"(igc(?:-default)?64|libnvidia-(?:gl|egl|gpu)\w{0,8}|libGLES_mali|libmali|vulkan\.adreno|libllvm-(?:glnext|qgl)))";
  return {
      shown(kHasBacktrace, R"((?i)^#0{0,2}[0-3] |#0[0-3] pc |faulting module|stack ?trace:?$|stack backtrace:)"),
      shown(
          kCrashInDriver,
          concat(
              R"((?i)(?:#0{0,2}[0-4] .{0,200}|faulting module.{0,40}|(?:crash|segfault|violation|exception).{0,100}))",
              driver_library)),
      shown(kFailedAssertion, R"(GGML_ASSERT|\.(?:cpp|c|cc):\d{1,6}: fatal error)"),
  };
}

std::vector<Sign> surroundings() {
  return {
      told(kSeveralGpus, {"dual.gpus?|two gpus|hybrid graphics|optimus"}),
      {kSeveralGpus, Pattern("独显|双显卡")},
      told(kInWsl, {R"(wsl2?\b)"}),
      told(kInContainer, {R"(docker|podman|containers?\b|lxc\b|kubernetes|k8s|flatpak)"}),
      told(kInVirtualMachine,
           {R"(vm\b|virtual machine|vmware|virtualbox|proxmox|hyper-v|colab|aws\b|ec2|azure|cloud\b|emulator)"}),
  };
}

std::vector<Sign> make_signs() {
  std::vector<Sign> signs;
  for (const std::vector<Sign>& group : {comparisons(), moments(), traces(), surroundings()}) {
    signs.insert(signs.end(), group.begin(), group.end());
  }
  return signs;
}

}  // namespace

std::set<Circumstance> circumstances_in(const Story& story, std::string_view text) {
  static const std::vector<Sign> kSigns = make_signs();
  std::set<Circumstance> found;
  for (const Sign& sign : kSigns) {
    if (sign.pattern.occurs_in(sign.source == Source::kStory ? story.sentences : text)) {
      found.insert(sign.circumstance);
    }
  }
  if (found.contains(kRightOnCpu)) {
    found.erase(kFailsWithoutVulkan);
  }
  return found;
}

}  // namespace vkvet
