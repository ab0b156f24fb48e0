#pragma once

// The worker's view of a device. This folder is the only code that calls Vulkan.

#include <functional>
#include <memory>
#include <system_error>

#include "compute/kernels/common/instruments.hpp"
#include "compute/vulkan/found_device.hpp"
#include "quirks/model/result.hpp"

namespace vkvet {

// Ends a job with an outcome other than `pass`.
class JobEnded : public std::runtime_error {
 public:
  JobEnded(Outcome how, const std::string& detail) : std::runtime_error(detail), outcome(how) {}
  JobEnded(SkipReason why, const std::string& detail) : std::runtime_error(detail), skip(why) {}

  Outcome outcome = Outcome::kSkipped;
  std::optional<SkipReason> skip;
};

// Every device of the drivers that the loader finds.
std::vector<FoundDevice> list_devices();

// The features and extensions that shader cases need beyond those of our kernels, by their names in Vulkan.
using CaseFeatures = std::vector<std::string>;

// These must not outlive their Gpu.
struct Buffer;
struct Pipeline;
struct BoundDispatch;

const ShaderStatistics& statistics_of(const Pipeline& pipeline);

struct BufferView {
  const Buffer* buffer = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;

  BufferView part(Interval within) const { return {buffer, offset + within.first, within.count}; }
};

// Records into one submission.
class Commands {
 public:
  struct State;
  explicit Commands(State& state) : state_(&state) {}

  // Offset and size are multiples of 4.
  void fill(const BufferView& target, std::uint32_t word) const;
  void copy(const BufferView& source, const BufferView& target) const;
  // Runs some of a dispatch's workgroups, in as many calls as the workgroup-count limit demands.
  void dispatch(const BoundDispatch& dispatch, Interval groups) const;
  // Runs it as one command with these counts.
  void dispatch_grid(const BoundDispatch& dispatch, const std::array<std::uint32_t, 3>& grid) const;
  // Later dispatches see what earlier ones wrote, and so do fills and copies if they are included.
  void barrier(bool with_transfers = false) const;

 private:
  void bind(const BoundDispatch& dispatch) const;

  State* state_;
};

// An open device. Several threads may compile, submit, write and read at once. A failure of the driver surfaces as
// JobEnded, or as a std::system_error for diagnose().
class Gpu {
 public:
  // Only with `for_cases` can it run foreign shaders.
  explicit Gpu(std::uint32_t index, const std::optional<CaseFeatures>& for_cases = std::nullopt);
  ~Gpu();
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;

  const FoundDevice& found() const;
  // The queue family and the memory types that were chosen.
  std::map<std::string, std::string> notes() const;
  // What is free of the memory that buffers come from, or its size where the driver does not say.
  std::uint64_t free_bytes() const;

  std::shared_ptr<Buffer> allocate(std::uint64_t bytes, bool addressable) const;
  // The two halves of allocate(), each alone. No command may use what they return.
  std::shared_ptr<Buffer> create_unbacked(std::uint64_t bytes) const;
  std::shared_ptr<Buffer> allocate_memory(std::uint64_t bytes) const;
  std::shared_ptr<Pipeline> compile(const Program& program) const;
  // The pipeline and the buffers must outlive the result.
  std::shared_ptr<BoundDispatch> bind(const Pipeline& pipeline, std::span<const BufferView> buffers,
                                      std::vector<std::uint32_t> arguments) const;

  // Runs the commands and waits. Each submission sees what finished ones wrote, and proves that it ran by a receipt
  // that it writes last. Returns its seconds: by timestamps, or by the host's clock where they are absent or absurd.
  double submit(const std::function<void(const Commands&)>& record) const;
  // The same, with both clocks as they read.
  Clocks clock(const std::function<void(const Commands&)>& record) const;

  // See Instruments. Throws JobEnded, as wrong, if bytes change on their way through the type.
  std::optional<MemorySpeed> memory_speed(std::uint32_t type, std::uint64_t bytes) const;

  // See Instruments. No other thread may use the device meanwhile.
  void check_promise(Promise promise, Result& result) const;

  // These pass the bytes through a staging buffer, which stays as large as the largest transfer: keep them small.
  void write(const BufferView& target, const std::function<void(std::span<std::byte>)>& produce) const;
  void read(const BufferView& source, const std::function<void(std::span<const std::byte>)>& consume) const;

  // The outcome that a Vulkan error stands for. Nothing for an error that is not Vulkan's.
  std::optional<JobEnded> diagnose(const std::system_error& error) const;

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace vkvet
