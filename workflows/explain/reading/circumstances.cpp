#include "workflows/explain/reading/circumstances.hpp"

#include "base/core/flattened.hpp"
#include "base/core/strings.hpp"
#include "workflows/explain/reading/phrases.hpp"

namespace vkvet {
namespace {

using enum Circumstance;

enum class Source { kStory, kWholeText };

struct Sign {
  Circumstance circumstance = kRightElsewhere;
  Pattern pattern;
  Source source = Source::kStory;
};

// Unless it is denied, as in "not during loading".
Sign told(Circumstance circumstance, Phrases phrases) {
  return {circumstance, any_phrase(phrases, {R"(\bnot {during} {few words}\w{1,20})",
                                             "{fails to} (?:appear|seem|due|caused|related|depend).{0,160}",
                                             "(?:not|n't) (?:using|use|running (?:in|under)) .{0,40}"})};
}

Sign shown(Circumstance circumstance, std::string_view expression) {
  return {circumstance, Pattern(expression), Source::kWholeText};
}

// What the author has found out by comparing.
std::vector<Sign> comparisons() {
  return {
      told(kRightElsewhere,
           {
               "(?:{cpu run}|{other backend}).{0,80}{works}",
               "{works}.{0,40}(?:{cpu run}|{other backend})",
               "{fails to} (?:happen|occur|reproduc|crash).{0,30}(?:{cpu run}|{other backend})",
               "only {a word}(?:with|on) {the}vulkan|vulkan only",
               "cpu.{0,24}(?:正常|正确|没问题).{0,3}",
           }),
      told(kFailsWithoutVulkan,
           {
               "(?:also|even) {fails} (?:on|with|in|using) {the}(?:cpu|{other backend})(?! layers| offload)",
               "(?:{fails}|same {a word})\\s?(?:on|with|in|for) both {the}(?:cpu|{other backend}) and {the}vulkan",
               "(?:{fails}|same {a word})\\s?(?:on|with|in|for) both {the}vulkan and {the}(?:cpu|{other backend})",
               "regardless of {the}backend|backends?: both",
               "{cpu run}.{0,40}all (?:with|give|have|show) {the}same",
           }),
      told(kVulkanListsGpu,
           {
               "vulkaninfo(?:(?!not|n't|fail).){0,50} (?:works?|{uses}|reports)(?! no| only)",
               "(?:recogni[sz]ed|detected|visible|listed|shows up) (?:as a vulkan|(?:by|in) vulkaninfo)",
           }),
      told(kLargerWorkOnly,
           {
               "(?:small(?:er)?|tiny|low(?:er)?) {a word}(?:model|image|resolution|size|input)s?.{0,40}{works}",
               "only {some words}(?:large|big|high)(?:r|ger|er)? (?:model|image|pic|resolution)s?",
               R"(\d{5} ?[x×] ?\d{4,5})",
               R"(models? .{0,30}(?:larger|bigger|greater|more) than \d{1,3} ?gi?b?)",
           }),
      told(kSomeModelsOnly,
           {
               "other {a word}{models}(?:(?!also|too|same).){0,50}{works}",
               "{works} {a word}(?:with|on|for) (?:all )?other {models}",
               "only {few words}(?:this|that|these|certain|some) {models}",
               "specific to (?:this |the )?{models}",
               "slower than (?:an? |other ){few words}{models}",
           }),
      told(kSlowerThanCpu,
           {
               R"((?:slower|worse) {some words}(?:than|compared to|vs\.?) {some words}cpu)",
               "cpu {some words}faster|slower .{0,60}than (?:with |on ){the}cpu",
           }),
      told(kFailsInSmallSubmissions,
           {"(?<=^|\n)(?!.{0,400}(?:{works}|{mends}|avoid|help)).{0,400}MAX_NODES_PER_SUBMIT=1"}),
      told(kModelIsEvicted, {R"(evict\w{0,3}|kicked out|unloads? {the}model from {gpu memory}|(?:swapped|paged) out)"}),
      told(kCpuIsBusy,
           {
               "(?:100%|high|heavy) cpu|cpu {some words}(?:100%|maxed|pegged)",
               R"(fall\w{0,3} ?back (?:on)?to {the}cpu|cpu fallback|graph splits)",
           }),
  };
}

std::vector<Sign> moments() {
  return {
      told(kAtStart,
           {
               "{during} {a word}(?:start-?up|launch)",
               "(?:instance|device) (?:creation|enumeration)",
               "{fails to} (?:even )?(?:launch|open|start)(?! {the}model)",
               "even (?:with )?--(?:version|help)",
           }),
      shown(kAtStart, R"(--(?:version|help|list-devices)\n(?:load_backend.{0,300}\n){0,3}Segmentation)"),
      shown(kWhileCreatingDevice, "createDevice: Error|vkCreateDevice (?:failed|returned)"),
      told(kWhileLoading,
           {
               "{during} {few words}(?<!heavy |high |under |full )load(?:ing)?(?! of| test)",
               "(?:{fails to}|try(?:ing)? to|tried to) load",
           }),
      shown(kWhileLoading, R"((?i)error loading model|failed to load (?:the )?model)"),
      told(kOnFirstRun,
           {
               "(?:first|initial) (?:run|inference|request|call|launch).{0,40}(?:slow|takes|long)",
               "slow (?:start-?up|first)",
               "(?:shader compilation|pipeline creation) (?:is|takes)",
           }),
      told(kWithLongInput,
           {
               "(?:long|large|big|high|deep)(?:r|er|ger)? {a word}(?:prompt|context|conversation|input)s?",
               R"((?:after|above|over|beyond|past|more than|around|about|at) \W?\d{1,3}k)",
               R"({during} {the}(?:prompt processing|prefill|(?:prompt|context) eval\w{0,6}))",
           }),
      told(kAfterAWhile,
           {
               "over time|progressively|gradually",
               "after (?:a while|some time|(?:being )?idle)",
               R"(after (?:a few|few|several|\d{1,3}) {a word}(?:minute|hour|request|prompt|run)s?)",
               "(?:fixed by|until) {a word}restart",
           }),
      told(kAtExit, {"{during} {a word}(?:exit(?:ing)?|shutdown|quit(?:ting)?|teardown|closing)(?! code| status)"}),
      told(kWithSeveralThreads,
           {"multi-?threaded|thread.safe(?:ty)?|(?:from|in) (?:multiple|different|several|two) threads",
            "threads .{0,60}(?:concurrently|simultaneously|at once|in parallel)"}),
  };
}

std::vector<Sign> traces() {
  const std::string_view top_frame =
      R"((?:#0{0,2}[0-4] .{0,200}|(?:faulting module|crash|segfault|violation|exception).{0,100}\n?))";
  const std::string_view driver_library =
      "(?:libvulkan_(?:radeon|intel|nouveau|freedreno|broadcom|panfrost)|amdvlk(?:32|64)|nvoglv64|nvgpucomp64|igvk64|"
      R"(igc(?:-default)?64|libnvidia-(?:gl|egl|gpu)|libGLES_mali|libmali|vulkan\.adreno|libllvm-(?:glnext|qgl)))";
  return {
      shown(kHasBacktrace,
            R"((?i)#0{0,2}[0-3] {1,3}(?:0x|pc )|faulting module|^P4: |stack backtrace:|^runtime\.cgocall|\.dll! ?\w)"),
      shown(kCrashInDriver, concat("(?i)", top_frame, driver_library, "|^", driver_library, R"(\.dll!)")),
      shown(
          kFailedAssertion,
          R"(GGML_ASSERT|GGML_ABORT|pre-allocated tensor|Check failed: (?!\(__e)|\.(?:cpp|c|cc):\d{1,6}: fatal error|rust_begin_unwind|panicked at .{0,200}\n(?!.{0,80}wgpu))"),
      told(kFailedAssertion, {"(?:without|no) .{0,60}assert(?:s|ion)?(*SKIP)(*FAIL)|asserts?|assertion"}),
      shown(kPageFault, R"(amdgpu.{0,60}page fault|GPUVM fault|Xid \(.{1,40}: (?:13|31),)"),
      shown(kSoftwareDeviceOnly, "lavapipe is not a conformant"),
      {kPinnedMemoryWarning, Pattern(R"(\A.{0,100}pinned memory)")},
  };
}

std::vector<Sign> surroundings() {
  return {
      told(kSeveralGpus, {"dual.gpus?|two gpus|hybrid graphics|optimus"}),
      told(kInWsl, {"wsl2?"}),
      told(kInContainer, {"docker|podman|containers?|lxc|kubernetes|k8s|flatpak|ghcr"}),
      told(kInVirtualMachine, {"vm|virtual machine|vmware|virtualbox|proxmox|hyper-v|colab|aws|ec2|azure|cloud "
                               "(?:server|machine|instance|gpu)"}),
  };
}

}  // namespace

std::set<Circumstance> circumstances_in(const Story& story, std::string_view text) {
  static const std::vector<Sign> kSigns = flattened({comparisons(), moments(), traces(), surroundings()});
  std::set<Circumstance> found;
  for (const Sign& sign : kSigns) {
    if (sign.pattern.occurs_in(sign.source == Source::kStory ? story.sentences : text)) {
      found.insert(sign.circumstance);
    }
  }
  if (found.contains(kRightElsewhere)) {
    found.erase(kFailsWithoutVulkan);
  }
  return found;
}

}  // namespace vkvet
