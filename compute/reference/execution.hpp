#pragma once

// Executes chosen workgroups of a dispatch on the CPU. See docs/reference.md.

#include <optional>

#include "compute/reference/hazard.hpp"
#include "compute/reference/shader.hpp"

namespace vkvet::reference {

// Consecutive bytes that a workgroup left in a buffer.
struct WrittenBytes {
  std::size_t buffer = 0;
  std::uint64_t offset = 0;
  std::vector<std::byte> bytes;
  std::vector<std::uint16_t> doubts;  // For each byte, how far a device may differ: see values/doubt.hpp.
};

struct ByteRange {
  std::size_t buffer = 0;
  std::uint64_t first = 0;
  std::uint64_t end = 0;

  auto operator<=>(const ByteRange&) const = default;
};

struct WorkgroupResult {
  WorkgroupId id{};
  std::vector<WrittenBytes> writes;  // In order of buffer and offset.
  // In the same order, with what atomics update. Only those of bytes that the dispatch may change, unless the budget
  // keeps all.
  std::vector<ByteRange> reads;
  // Set if a device may legally take another branch or store elsewhere, and names the first such instruction.
  std::optional<std::string> open_path;

  bool has_read(std::size_t buffer, std::uint64_t offset) const;
};

struct Execution {
  std::vector<WorkgroupResult> workgroups;  // In the order asked for.
  std::vector<Hazard> hazards;              // The harmful ones first.
  // Why the reference gave up: an instruction that it lacks, or the end of its budget. There are then no workgroups.
  std::optional<std::string> undecided;
  // The workgroups communicate by atomics. They then run in turn on one memory, and the last has the writes of all.
  bool workgroups_interact = false;
  bool depends_on_subgroup_size = false;
  bool indexes_matrix_elements = false;

  // The first harmful hazard, or null.
  const Hazard* fault() const { return !hazards.empty() && hazards.front().harmful ? hazards.data() : nullptr; }
};

struct Budget {
  double seconds = 60;
  std::uint64_t bytes = std::uint64_t{1} << 30;  // For the registers of one thread, and for all that is written.
  bool keeps_all_reads = false;                  // Which is slower.
};

// Each workgroup sees the buffers as they were before the dispatch, and its own writes. Workgroups run on all cores.
// Throws InputError for a binding outside its buffer or a workgroup outside the grid.
Execution execute(const Shader& shader, const Dispatch& dispatch, const Target& target,
                  std::span<const WorkgroupId> workgroups, const Budget& budget = {});

// The whole grid if it has at most `most` workgroups. Otherwise that many: its corners, some along the far edges, where
// tiles are ragged, and a seeded sample of the rest.
std::vector<WorkgroupId> choose_workgroups(const Extent& grid, std::size_t most, std::uint32_t seed);

// The first axis counts fastest.
WorkgroupId workgroup_at(const Extent& grid, std::uint64_t index);

// Saturates.
std::uint64_t workgroup_count(const Extent& grid);

}  // namespace vkvet::reference
