#include "engines/ggml/logs/devices.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/text/lines.hpp"
#include "base/text/pattern.hpp"
#include "engines/ggml/logs/banner.hpp"
#include "engines/ggml/logs/bench_output.hpp"
#include "engines/ggml/logs/test_output.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostMentions = 20'000;  // Of one kind.

// A kind of line that speaks of one of ggml's backends. The pattern's groups are the backend's number, and if the line
// has them, the device's description and a banner's fields.
struct MentionKind {
  Pattern pattern;
  Involvement involvement = Involvement::kListed;
  bool is_banner = false;
};

std::vector<MentionKind> make_mention_kinds() {
  // A paste may have lost its line ends or gained new ones, and in a JSON log a banner ends at a quote or a backslash.
  const std::string banner =
      R"(((?:(?!ggml_vulkan)[^|\n"\\]){1,200})((?:\s{0,2}\|\s{0,2}[a-z\d ]{3,14}: \w{1,20}){0,16}))";
  const std::string in_brackets = R"(\(((?:[^()\n]|\([^()\n]{0,60}\)){1,200})\))";
  const std::string with_fields = R"((?=[^|\n]{1,200}\| uma: ))";
  const auto kind = [](const std::string& expression, Involvement involvement = Involvement::kListed) {
    return MentionKind{Pattern(expression), involvement};
  };
  return {
      {.pattern = Pattern(R"(ggml_vulkan: (\d{1,3}) = )" + banner), .is_banner = true},
      {.pattern = Pattern(R"(Vulkan(\d{1,3}): )" + with_fields + banner), .is_banner = true},
      {.pattern =
           Pattern(R"(^(\d{1,3}) = (?=[^|\n]{1,200}(?:\| uma: |(?:driver|radv|NVIDIA|Corporation)\))))" + banner),
       .is_banner = true},
      {.pattern = Pattern(R"(ggml_vulkan: Using ()(?=[^|\n]{1,200}\| ))" + banner), .is_banner = true},
      {.pattern = Pattern(R"(Vulkan device: ())" + with_fields + banner), .is_banner = true},
      kind(R"(Vulkan(\d{1,3}) {0,8}: ([^|\n]{1,200}?) \(\d+ MiB, \d+ MiB free)"),
      kind(R"(registered device Vulkan(\d{1,3}) )" + in_brackets),
      kind(R"(name=Vulkan(\d{1,3}) description="([^"\n]{1,200})\")"),
      kind(R"(Backend \d+/\d+: Vulkan(\d{1,3})\nDevice description: (.{1,200}))"),
      kind(R"(using device Vulkan(\d{1,3}) )" + in_brackets, Involvement::kInUse),
      kind(R"(Vulkan(\d{1,3}) (?:model|compute|KV) buffer size)", Involvement::kInUse),
      kind(R"(using Vulkan(\d{1,3}) backend)", Involvement::kInUse),
      kind(R"((?:Vulkan: Using device |runtime backend \(Vulkan|"model weights" device=Vulkan)(\d{1,3})\b)",
           Involvement::kInUse),
      kind(R"( (?:-dev|--device)[ =]Vulkan(\d{1,3})\b(?!,))", Involvement::kInUse),
      kind(R"((?:device lost on|(?:failed|unable) to allocate) Vulkan(\d{1,3})\b)", Involvement::kFailing),
  };
}

struct Mention {
  const MentionKind* kind = nullptr;
  PatternMatch match;
};

std::vector<Mention> mentions_in_order(std::string_view text) {
  static const std::vector<MentionKind> kKinds = make_mention_kinds();
  std::vector<Mention> mentions;
  for (const MentionKind& kind : kKinds) {
    for (PatternMatch& match : kind.pattern.find_all(text, kMostMentions)) {
      mentions.push_back({&kind, std::move(match)});
    }
  }
  std::ranges::stable_sort(mentions, {}, [](const Mention& mention) { return mention.match.start; });
  return mentions;
}

void count_test(TestTally& tally, const GgmlTest& test) {
  ++tally.tests;
  tally.passed += test.outcome == Outcome::kPass ? 1 : 0;
  tally.failed += is_failure(test.outcome) ? 1 : 0;
  const bool went_wrong = is_failure(test.outcome) || test.outcome == Outcome::kOutOfMemory;
  if (went_wrong && tally.failures.size() < kMostListedFailures) {
    tally.failures.push_back({test.name(), test.outcome, test.detail, equivalent_case(test)});
  }
}

// One text may hold the logs of several runs, so a backend's number means the device that last had it.
class DeviceReader {
 public:
  std::vector<LoggedDevice> read(std::string_view text) && {
    std::size_t tests_from = 0;
    for (const Mention& mention : mentions_in_order(text)) {
      if (devices_.size() > kMaxReportDevices) {
        break;
      }
      if (mention.kind->is_banner && mention.match.start >= tests_from) {
        add_tests(text.substr(tests_from, mention.match.start - tests_from));
        tests_from = mention.match.end();
      }
      add_mention(mention);
    }
    add_tests(text.substr(tests_from));
    for (const std::string& name : benchmarked_devices(text)) {
      add_device(devices_, {.report = {"ggml", {.name = name}}});
    }
    return std::move(devices_);
  }

 private:
  void add_mention(const Mention& mention) {
    const std::string backend = concat("Vulkan", mention.match[1]);
    if (const std::string_view description = trimmed(mention.match[2]); !description.empty()) {
      backends_[backend] = add_device(devices_, read_ggml_banner(description, mention.match[3]));
    }
    // A command line picks a backend before the log says what it is.
    Involvement& pending = pending_[backend];
    pending = std::max(pending, mention.kind->involvement);
    if (const auto known = backends_.find(backend); known != backends_.end()) {
      Involvement& involvement = devices_[known->second].involvement;
      involvement = std::max(involvement, std::exchange(pending, Involvement::kListed));
    }
  }

  void add_tests(std::string_view text) {
    for (const GgmlTest& test : read_ggml_tests(text)) {
      check_test_count(++test_count_);
      if (test.backend.empty() || test.backend.starts_with("Vulkan")) {
        count_test(device_on(test.backend).tally, test);
      }
    }
  }

  // An excerpt without the backend's heading can be placed only if there is one device.
  LoggedDevice& device_on(const std::string& backend) {
    if (backend.empty() && backends_.size() == 1) {
      return devices_[backends_.begin()->second];
    }
    const auto known = backends_.find(backend);
    return devices_[known != backends_.end() ? known->second : add_device(devices_, {.report = {"ggml"}})];
  }

  std::vector<LoggedDevice> devices_;
  std::map<std::string, std::size_t> backends_;  // The index in `devices_` of each, by a name such as "Vulkan0".
  std::map<std::string, Involvement> pending_;   // Of each backend that has no device yet.
  std::size_t test_count_ = 0;
};

}  // namespace

std::vector<LoggedDevice> read_ggml_devices(std::string_view text) { return DeviceReader().read(text); }

}  // namespace vkvet
