#pragma once

// What a variant asks of the device, as plain data. The worker carries it out.

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "compute/kernels/common/foreign_shader.hpp"
#include "quirks/model/capabilities.hpp"
#include "quirks/model/shape.hpp"

namespace vkvet {

// Every buffer has this many poisoned bytes before and after its elements.
inline constexpr std::uint64_t kGuardBytes = 1024;

// Fills guards, and outputs before a run. It is a NaN as f32, and each half is one as f16 and as bf16.
inline constexpr std::uint32_t kPoison = 0x7ff57ff5;

struct Interval {
  std::uint64_t first;
  std::uint64_t count;
};

// A run of a tensor's elements in a buffer of its own. Slices of an input may overlap; those of the output tile it.
struct Slice {
  // The last three have exactly their size, with no guards, and are never filled: a buffer with its memory, a buffer
  // without any, and memory without a buffer.
  enum class Of { kInput, kOutput, kScratch, kBare, kUnbacked, kMemory };

  Of of = Of::kInput;
  std::size_t tensor = 0;  // Which input, or which of the plan's scratch buffers.
  std::uint64_t first = 0;
  std::uint64_t count = 0;
  std::uint32_t element_bytes = 1;

  std::uint64_t bytes() const { return count * element_bytes; }
  bool is_guarded() const { return of < Of::kBare; }
  std::uint64_t buffer_bytes() const;
  std::uint64_t memory_bytes() const { return of == Of::kUnbacked ? 0 : buffer_bytes(); }

  auto operator<=>(const Slice&) const = default;
};

// A value for a specialisation constant, by its name in the shader's source.
struct NamedConstant {
  template <class Value>
  NamedConstant(std::string_view name, Value value) : name(name), value(static_cast<std::uint32_t>(value)) {}

  std::string_view name;
  std::uint32_t value;
};

// A shader, specialised.
struct Program {
  std::string shader;                    // "matmul/portable/tiles.f16.f32": see shaders.cmake.
  std::uint32_t lanes = 1;               // The workgroup's size, which is specialisation constant 0.
  std::vector<std::uint32_t> constants;  // By id, from 1 on. Set them with specialise().
  std::uint32_t shared_bytes = 0;
  bool full_subgroups = false;
  std::uint32_t subgroup_size = 0;  // Required of the driver unless 0.
  bool by_address = false;          // Its buffers are not bound: their addresses follow the push constants.
  // Set for a user's shader. Then `shader` is only its name, and `lanes` and `constants` are not used.
  std::shared_ptr<const ForeignShader> foreign;

  // Constants that are never set keep the shader's defaults. Throws std::logic_error for a name that it lacks.
  void specialise(std::initializer_list<NamedConstant> values);

  auto operator<=>(const Program&) const = default;
};

// The worker cuts a dispatch wherever limits and watchdogs demand, and passes each piece's first workgroup as the
// first push constant.
struct Dispatch {
  Program program;
  std::vector<std::size_t> slices;       // By binding, as indices into the plan's.
  std::vector<std::uint32_t> arguments;  // The push constants that follow.
  std::uint64_t groups = 0;
  int stage = 0;                                     // It sees what earlier stages wrote.
  std::map<std::size_t, Interval> windows;           // By binding: the bytes that it sees, where not all of its slice.
  std::optional<std::array<std::uint32_t, 3>> grid;  // Makes it one command of these counts. `groups` is then 1.
};

// A copy command, or without a source a fill command. Neither is cut.
struct Transfer {
  struct Place {
    std::size_t slice = 0;
    std::uint64_t offset = 0;  // In bytes.
  };

  Place target;
  std::optional<Place> source;
  std::uint64_t bytes = 0;
  std::uint32_t word = kPoison;
  int stage = 0;
};

// Thrown while planning, for a case that a device's limits would cut into absurdly many pieces.
class PlanTooLarge : public std::runtime_error {
 public:
  static constexpr std::size_t kMostPieces = 4096;

  PlanTooLarge() : std::runtime_error("needs more than " + std::to_string(kMostPieces) + " buffers or dispatches") {}
};

struct Plan {
  std::vector<Slice> slices;
  std::vector<Dispatch> dispatches;  // In order of stage.
  std::vector<Transfer> transfers;
  Tiling tiling;                  // For the cost model of picks.
  std::uint64_t most_splits = 1;  // Beyond this many, a larger kSplits in its tuning would gain nothing.

  // Returns the slice's index, and adds it if it is new.
  std::size_t add(const Slice& slice);
  std::size_t add_scratch(std::uint64_t bytes);
  void add(Dispatch dispatch);
};

// Which advertised limit forbids the plan, if one does. `beyond_limits` lets buffers and bindings have any size.
std::optional<std::string> exceeded_limit(const Plan& plan, const Capabilities& capabilities, bool beyond_limits);

// The most that a variant which splits its tensors puts in one slice.
std::uint64_t chunk_bytes(const Capabilities& capabilities);

std::span<const std::uint32_t> spirv_of(const Program& program);

// Changes when any of the plan's shaders does.
std::string shader_hash(const Plan& plan);

constexpr std::uint64_t ceil_div(std::uint64_t count, std::uint64_t unit) { return (count + unit - 1) / unit; }
constexpr std::uint64_t round_up(std::uint64_t count, std::uint64_t unit) { return ceil_div(count, unit) * unit; }

// Cuts `total` things into runs of at most `most`.
std::vector<Interval> runs_of(std::uint64_t total, std::uint64_t most);

// The values as 32-bit words, for arguments. Offsets may wrap.
template <class... Values>
std::vector<std::uint32_t> words(Values... values) {
  return {static_cast<std::uint32_t>(values)...};
}

}  // namespace vkvet
