// Fill and copy commands: at odd offsets, and at full speed through each memory type.

#include <cmath>
#include <cstring>

#include "compute/kernels/common/instruments.hpp"
#include "compute/kernels/common/known_answers.hpp"
#include "compute/kernels/memory/ladder.hpp"

namespace vkvet {
namespace {

// Drivers switch between engines and between wide and narrow paths at sizes like these.
constexpr std::array<std::uint64_t, 9> kSizes{1, 3, 4, 16, 61, 256, 1024, 1028, 2051};
constexpr std::array<std::uint64_t, 5> kOffsets{0, 1, 2, 3, 17};
constexpr std::uint64_t kCellBytes = 8448;
constexpr std::uint64_t kCellWords = kSizes.size() * kOffsets.size() * kCellBytes / 4;

// The output starts as a copy of the input. Then each of its cells gets one command, which must change nothing else.
class OddTransfers : public KnownAnswers {
 public:
  explicit OddTransfers(const std::string& command)
      : KnownAnswers("transfer/command=" + command, kCellWords, {kCellWords}), plan_(empty_plan()) {
    plan_.transfers.push_back({.target = {1}, .source = Transfer::Place{0}, .bytes = output.bytes()});
    const bool fills = command == "fill";
    const std::uint64_t unit = fills ? 4 : 1;  // A fill must be of whole words.
    std::uint32_t cell = 0;
    for (const std::uint64_t size : kSizes) {
      for (const std::uint64_t offset : kOffsets) {
        const Transfer::Place source{0, mix(cell) % (output.bytes() - kCellBytes)};
        plan_.transfers.push_back({.target = {1, cell * kCellBytes + offset * unit},
                                   .source = fills ? std::nullopt : std::optional(source),
                                   .bytes = fills ? 4 * size : size + size / 1024 * 3072,
                                   .word = mix(cell + 1),
                                   .stage = 1});
        ++cell;
      }
    }
  }

  std::unique_ptr<Check> check(Data data, const Variant& /*variant*/) const override {
    std::vector<std::byte> input(output.bytes());
    generate(0, data, 0, input);
    std::vector<std::uint32_t> expected(output.elements);
    const auto bytes = std::as_writable_bytes(std::span(expected));
    for (const Transfer& transfer : plan_.transfers) {
      const auto target = bytes.subspan(transfer.target.offset, transfer.bytes);
      if (transfer.source) {
        std::memcpy(target.data(), &input[transfer.source->offset], target.size());
      } else {
        std::ranges::fill(elements_of<std::uint32_t>(target), transfer.word);
      }
    }
    return expect_words([all = std::move(expected)](std::uint64_t index) { return all[index]; });
  }

  std::vector<Variant> variants(const Capabilities& /*capabilities*/) const override {
    return {{.name = "portable", .plan = [this](const Tuning&) { return plan_; }}};
  }

 private:
  Plan plan_;
};

// Keeps the fastest type. Drivers list their types in the order they prefer, so a later one must win clearly.
class BestType {
 public:
  explicit BestType(const char* finding) : finding_(finding) {}

  void offer(std::uint32_t type, double speed, Result& result) {
    if (speed > 1.1 * speed_) {
      speed_ = speed;
      result.findings[finding_] = type;
    }
  }

 private:
  const char* finding_;
  double speed_ = 0;
};

double one_after_the_other(double speed, double next_speed) { return 1 / (1 / speed + 1 / next_speed); }

void survey_memory_types(std::size_t types, std::uint64_t bytes, Instruments& instruments, Result& result) {
  BestType for_upload("upload_memory_type");
  BestType for_readback("readback_memory_type");
  for (std::uint32_t type = 0; type < types; ++type) {
    const std::optional<MemorySpeed> speed = instruments.memory_speed(type, bytes);
    if (!speed) {
      continue;
    }
    const auto note = [&](std::string_view what, double bytes_a_second) {
      result.findings[formatted("memory_type_{}_{}_mb_s", type, what)] = std::llround(bytes_a_second / 1e6);
    };
    note("device", std::min(speed->device_read, speed->device_write));
    if (speed->host_write > 0) {
      const double upload = one_after_the_other(speed->host_write, speed->device_read);
      const double readback = one_after_the_other(speed->device_write, speed->host_read);
      note("upload", upload);
      note("readback", readback);
      for_upload.offer(type, upload, result);
      for_readback.offer(type, readback, result);
    }
  }
}

// Its own time is that of a copy between tensors.
class Bandwidth : public KnownAnswers {
 public:
  explicit Bandwidth(std::uint64_t mebibytes) : KnownAnswers("bandwidth", mebibytes << 18, {mebibytes << 18}) {}

  std::unique_ptr<Check> check(Data data, const Variant& /*variant*/) const override {
    return expect_words([data](std::uint64_t index) { return noise_word(data.seed, index); });
  }

  std::vector<Variant> variants(const Capabilities& capabilities) const override {
    Plan plan = empty_plan();
    plan.transfers.push_back({.target = {1}, .source = Transfer::Place{0}, .bytes = output.bytes()});
    return {{.name = "portable",
             .plan = [plan](const Tuning&) { return plan; },
             .survey = std::bind_front(survey_memory_types, capabilities.memory_types.size(), output.bytes())}};
  }
};

std::unique_ptr<Problem> parse_transfer(Parameters& parameters) {
  return std::make_unique<OddTransfers>(parameters.word("command", {"fill", "copy"}));
}

std::unique_ptr<Problem> parse_bandwidth(Parameters& parameters) {
  return std::make_unique<Bandwidth>(parameters.number("mib", 1, 64));
}

}  // namespace

std::vector<Kernel> memory_kernels() {
  std::vector<Kernel> kernels = ladder_kernels();
  kernels.push_back({.name = "transfer", .parse = parse_transfer, .quick = {"command=fill", "command=copy"}});
  kernels.push_back({.name = "bandwidth", .parse = parse_bandwidth, .quick = {"mib=2"}, .standard = {"mib=32"}});
  return kernels;
}

}  // namespace vkvet
