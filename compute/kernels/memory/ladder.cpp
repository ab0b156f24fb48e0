// The memory ladder. A rung passes the input through small windows of one large buffer, so its cost does not grow with
// the buffer. All windows are written before any is read: where addresses wrap, one overwrites another.

#include "compute/kernels/memory/ladder.hpp"

#include "compute/kernels/common/known_answers.hpp"

namespace vkvet {
namespace {

constexpr std::uint64_t kWindows = 16;
constexpr std::uint64_t kWindowBytes = 2048;
constexpr std::uint64_t kWords = kWindows * kWindowBytes / 4;
constexpr std::uint64_t kStep = 1 << 16;  // All the windows fit below this.
constexpr std::uint64_t kLeastBytes = 2 * kStep;
constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 62;
constexpr std::uint64_t kOffsetAlignment = 256;  // No device demands more.
constexpr std::size_t kInput = 0;
constexpr std::size_t kOutput = 1;

const std::vector<std::string_view> kLimits{"maxStorageBufferRange", "maxMemoryAllocationSize", "maxBufferSize"};

// The end of the buffer, both sides of the highest powers of two, and the start, where those would wrap to. A power
// that is too near the end has the last window reach past it.
std::vector<std::uint64_t> window_offsets(std::uint64_t bytes) {
  const std::uint64_t last = bytes / 4 * 4 - kWindowBytes;
  std::vector<std::uint64_t> offsets{last};
  for (std::uint64_t power = std::bit_floor(last - kWindowBytes / 2); power >= kStep && offsets.size() < kWindows - 1;
       power /= 2) {
    offsets.push_back(power - kWindowBytes / 2);
  }
  for (std::uint64_t offset = 0; offsets.size() < kWindows; offset += kWindowBytes) {
    offsets.push_back(offset);
  }
  std::ranges::sort(offsets);
  return offsets;
}

// How the windows are reached.
enum class By { kCopy, kSmallBindings, kWholeBinding, kAddress };

class Rung {
 public:
  Rung(Plan plan, std::uint64_t bytes, std::vector<std::uint64_t> offsets)
      : plan_(std::move(plan)),
        large_(plan_.add(Slice{.of = Slice::Of::kBare, .count = bytes})),
        offsets_(std::move(offsets)) {}

  // The windows are poisoned first, since recycled memory may hold the right words already.
  Rung& write(By by, std::size_t source = kInput) {
    for (const std::uint64_t offset : offsets_) {
      plan_.transfers.push_back({.target = {large_, offset}, .bytes = kWindowBytes, .stage = stage_});
    }
    ++stage_;
    return move(by, source, true);
  }

  Rung& read(By by, std::size_t target = kOutput) { return move(by, target, false); }

  // A shader reads what a copy wrote, and a copy what the shader wrote, so no error in addressing can undo itself.
  Rung& cross(By by) {
    const std::size_t between = plan_.add_scratch(4 * kWords);
    return write(By::kCopy).read(by, between).write(by, between).read(By::kCopy);
  }

  const Plan& plan() const { return plan_; }

 private:
  Rung& move(By by, std::size_t small, bool inward) {
    for (std::uint64_t i = 0; i < kWindows; ++i) {
      const Transfer::Place near{small, i * kWindowBytes};
      const Transfer::Place far{large_, offsets_[i]};
      add(by, inward ? near : far, inward ? far : near);
    }
    ++stage_;
    return *this;
  }

  void add(By by, Transfer::Place source, Transfer::Place target) {
    if (by == By::kCopy) {
      plan_.transfers.push_back({.target = target, .source = source, .bytes = kWindowBytes, .stage = stage_});
      return;
    }
    Dispatch dispatch{.program = {.shader = by == By::kAddress ? "memory/window.address" : "memory/window.binding",
                                  .lanes = kSmallLanes,
                                  .by_address = by == By::kAddress},
                      .groups = 1,
                      .stage = stage_};
    for (auto [slice, offset] : {source, target}) {
      if (slice == large_ && by != By::kWholeBinding) {
        const std::uint64_t lead = offset % kOffsetAlignment;
        dispatch.windows[dispatch.slices.size()] = {offset - lead, lead + kWindowBytes};
        offset = lead;
      }
      dispatch.slices.push_back(slice);
      dispatch.arguments.push_back(static_cast<std::uint32_t>(offset / 4));
    }
    dispatch.arguments.push_back(kWindowBytes / 4);
    plan_.add(dispatch);
  }

  Plan plan_;
  std::size_t large_;
  std::vector<std::uint64_t> offsets_;
  int stage_ = 0;
};

// A way to use a buffer, and the findings that its pass raises to the buffer's size.
struct Use {
  std::string variant;
  Plan plan;
  std::vector<std::string> findings;
  std::vector<std::string> features;
};

class Ladder : public KnownAnswers {
 public:
  Ladder(std::string name, Parameters& parameters) : KnownAnswers(std::move(name), kWords, {kWords}) {
    bare_bytes = parameters.number("bytes", kLeastBytes, 4 * kMostElements, 0);
    limit_ = bare_bytes == 0 ? parameters.word("at", kLimits) : "";
  }

  std::unique_ptr<Check> check(Data data, const Variant& /*variant*/) const override {
    return expect_words([data](std::uint64_t index) { return noise_word(data.seed, index); });
  }

  std::vector<Variant> variants(const Capabilities& capabilities) const override {
    const std::uint64_t wanted = limit_.empty() ? bare_bytes : capabilities.limit(limit_).value_or(0);
    const std::uint64_t bytes = std::clamp(wanted, kLeastBytes, kMostBytes);
    std::vector<Variant> all;
    for (Use& use : uses(bytes)) {
      all.push_back({use.variant, use.features, [plan = std::move(use.plan)](const Tuning&) { return plan; }});
      all.back().unsupported = wanted == 0 ? "the driver does not advertise " + limit_ : "";
      all.back().survey = [findings = use.findings, bytes](Instruments&, Result& result) {
        for (const std::string& finding : findings) {
          result.findings[finding] = bytes;
        }
      };
    }
    return all;
  }

 protected:
  Rung rung(std::uint64_t bytes) const { return {empty_plan(), bytes, window_offsets(bytes)}; }

 private:
  virtual std::vector<Use> uses(std::uint64_t bytes) const = 0;

  std::string limit_;  // Sets the size, unless empty.
};

// Each variant does everything with the buffer, so one that fails alone points at its way of reaching it.
class WholeLadder : public Ladder {
 public:
  explicit WholeLadder(Parameters& parameters) : Ladder("memory", parameters) { decides = "buffer_address"; }

 private:
  std::vector<Use> uses(std::uint64_t bytes) const override {
    return {{"portable", rung(bytes).cross(By::kSmallBindings).plan(), {"buffer_bytes"}},
            {"whole", rung(bytes).cross(By::kWholeBinding).plan(), {"buffer_bytes", "binding_bytes"}},
            {"address", rung(bytes).cross(By::kAddress).plan(), {"addressed_bytes"}, {decides}}};
  }
};

// Each variant does one thing with the buffer, which tells where a failure comes from.
class LadderSteps : public Ladder {
 public:
  explicit LadderSteps(Parameters& parameters) : Ladder("memory_steps", parameters) {}

 private:
  std::vector<Use> uses(std::uint64_t bytes) const override {
    Rung near_the_start(empty_plan(), bytes, window_offsets(kLeastBytes));
    return {{"portable", rung(bytes).write(By::kCopy).read(By::kCopy).plan(), {"copied_bytes"}},
            {"bind", near_the_start.cross(By::kWholeBinding).plan(), {"bound_bytes"}},
            {"read", rung(bytes).write(By::kCopy).read(By::kWholeBinding).plan(), {"read_bytes"}},
            {"write", rung(bytes).write(By::kWholeBinding).read(By::kCopy).plan(), {"written_bytes"}},
            {"create", holding(Slice::Of::kUnbacked, bytes), {"created_bytes"}},
            {"allocate", holding(Slice::Of::kMemory, bytes), {"allocated_bytes"}}};
  }

  // Copies the input while the large thing exists.
  Plan holding(Slice::Of kind, std::uint64_t bytes) const {
    Plan plan = empty_plan();
    plan.add(Slice{.of = kind, .count = bytes});
    plan.transfers.push_back({.target = {kOutput}, .source = Transfer::Place{kInput}, .bytes = 4 * kWords});
    return plan;
  }
};

std::vector<std::string> standard_rungs(std::uint64_t from_below) {
  std::vector<std::string> rungs;
  for (const std::uint64_t gibibytes : {1, 2, 4}) {
    for (std::uint64_t bytes = (gibibytes << 30) - from_below; bytes <= (gibibytes << 30) + kStep; bytes += kStep) {
      rungs.push_back(formatted("bytes={}", bytes));
    }
  }
  for (const std::string_view limit : kLimits) {
    rungs.push_back(concat("at=", limit));
  }
  return rungs;
}

}  // namespace

std::vector<Kernel> ladder_kernels() {
  const std::vector<std::string> guaranteed{"bytes=134217728"};  // The binding that every device must allow.
  return {{"memory", [](Parameters& given) { return std::make_unique<WholeLadder>(given); }, guaranteed,
           standard_rungs(kStep)},
          {"memory_steps", [](Parameters& given) { return std::make_unique<LadderSteps>(given); }, guaranteed,
           standard_rungs(0)}};
}

}  // namespace vkvet
