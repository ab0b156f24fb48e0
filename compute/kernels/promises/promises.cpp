// Small checks of what Vulkan promises outside shaders, and engines lean on.

#include "compute/kernels/common/instruments.hpp"
#include "compute/kernels/common/known_answers.hpp"
#include "compute/kernels/promises/promise.hpp"

namespace vkvet {
namespace {

// Enough for several bindings at the largest alignment that a device may ask for, which is 256 bytes.
constexpr std::uint64_t kWords = 512;
constexpr std::uint64_t kWordBytes = 4;

struct NamedPromise {
  std::string_view name;
  Promise promise;
  std::string_view needs;  // An extension or a Vulkan feature; empty for none.
};

constexpr std::array<NamedPromise, 6> kPromises{{
    {"mapping", Promise::kMapping, ""},
    {"imported_host_memory", Promise::kImportedHostMemory, "VK_EXT_external_memory_host"},
    {"push_descriptors", Promise::kPushDescriptors, "VK_KHR_push_descriptor"},
    {"timeline_semaphores", Promise::kTimelineSemaphores, "timelineSemaphore"},
    {"transfer_queue", Promise::kTransferQueue, ""},
    {"memory_budget", Promise::kMemoryBudget, "VK_EXT_memory_budget"},
}};

constexpr std::string_view kBindingOffsets = "binding_offsets";

// The output is the input plus one.
class Incremented : public KnownAnswers {
 public:
  explicit Incremented(std::string_view name) : KnownAnswers(concat("promise/of=", name), kWords, {kWords}) {}

  std::unique_ptr<Check> check(Data data, const Variant& /*variant*/) const override {
    return expect_words([data](std::uint64_t index) { return noise_word(data.seed, index) + 1; });
  }
};

// Each dispatch sees one piece of the input and of the output, as small as offsets may be fine. Engines bind tensors
// within one large buffer so.
class BindingOffsets : public Incremented {
 public:
  BindingOffsets() : Incremented(kBindingOffsets) {}

  std::vector<Variant> variants(const Capabilities& capabilities) const override {
    constexpr std::uint64_t kLargestAlignment = 256;
    constexpr std::uint64_t kFinePieces = 8;
    const std::uint64_t advertised = capabilities.limit("minStorageBufferOffsetAlignment").value_or(kLargestAlignment);
    const std::uint64_t piece_bytes = std::clamp(advertised, kWordBytes, kLargestAlignment);
    const Program program = increment_program(static_cast<std::uint32_t>(piece_bytes / kWordBytes));
    Plan plan = empty_plan();
    const auto add_dispatch = [&](Interval bytes) {
      plan.dispatches.push_back({.program = program,
                                 .slices = {0, 1},
                                 .groups = bytes.count / piece_bytes,
                                 .windows = {{0, bytes}, {1, bytes}}});
    };
    // The last binding takes all the rest, from an odd multiple of the alignment.
    for (std::uint64_t piece = 0; piece + 1 < kFinePieces; ++piece) {
      add_dispatch({piece * piece_bytes, piece_bytes});
    }
    const std::uint64_t done_bytes = (kFinePieces - 1) * piece_bytes;
    add_dispatch({done_bytes, output.bytes() - done_bytes});
    return {{.name = std::string(kPortable), .plan = [plan](const Tuning&) { return plan; }}};
  }
};

// Its plan shows that the shader works in the ordinary way. The worker's own check follows.
class CheckedByWorker : public Incremented {
 public:
  explicit CheckedByWorker(const NamedPromise& promise) : Incremented(promise.name), promise_(promise) {}

  std::vector<Variant> variants(const Capabilities& capabilities) const override {
    const Dispatch dispatch{.program = increment_program(kSmallLanes), .groups = kWords / kSmallLanes};
    Variant variant = dispatching(std::string(kPortable), {}, dispatch);
    if (!promise_.needs.empty() && !capabilities.has(promise_.needs)) {
      variant.unsupported = concat("the driver does not advertise ", promise_.needs);
    }
    variant.survey = [promise = promise_.promise](Instruments& instruments, Result& result) {
      instruments.check_promise(promise, result);
    };
    return {variant};
  }

 private:
  NamedPromise promise_;
};

std::vector<std::string_view> promise_names() {
  std::vector<std::string_view> names{kBindingOffsets};
  std::ranges::transform(kPromises, std::back_inserter(names), &NamedPromise::name);
  return names;
}

std::unique_ptr<Problem> parse_promise(Parameters& parameters) {
  const std::string name = parameters.word("of", promise_names());
  if (name == kBindingOffsets) {
    return std::make_unique<BindingOffsets>();
  }
  return std::make_unique<CheckedByWorker>(*std::ranges::find(kPromises, name, &NamedPromise::name));
}

}  // namespace

std::vector<Kernel> promises_kernels() {
  Kernel kernel{.name = "promise", .parse = parse_promise};
  for (const std::string_view name : promise_names()) {
    kernel.quick.push_back(concat("of=", name));
  }
  return {kernel};
}

}  // namespace vkvet
