#pragma once

// What the reference is asked to execute, and as which device. All of it is plain data.

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "quirks/model/capabilities.hpp"

namespace vkvet::reference {

using Extent = std::array<std::uint32_t, 3>;
using WorkgroupId = std::array<std::uint32_t, 3>;

// A range of device memory as it was before the dispatch. The caller owns the bytes, and the reference never changes
// them. Bindings that alias must name the same buffer.
struct Buffer {
  std::span<const std::byte> bytes;
  std::uint64_t device_address = 0;  // Of its first byte, or 0 if shaders cannot reach it by address.
};

// A storage or uniform buffer descriptor.
struct Binding {
  std::uint32_t set = 0;
  std::uint32_t binding = 0;
  std::uint32_t array_element = 0;
  std::size_t buffer = 0;  // An index into the dispatch's buffers.
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

// What the program enabled for accesses outside a binding.
enum class Robustness {
  kNone,
  kBufferAccess,   // robustBufferAccess: a load gives any value, and a store may land anywhere in the buffer.
  kBufferAccess2,  // robustBufferAccess2: a load gives zero, and a store is dropped.
};

struct Dispatch {
  std::string entry_point = "main";
  std::map<std::uint32_t, std::uint64_t> specialisation;  // The constants' bits, by constant id.
  std::uint32_t required_subgroup_size = 0;               // 0 if the pipeline requires none.
  bool allows_varying_subgroup_size = false;              // The pipeline's flag. SPIR-V 1.6 implies it.
  bool requires_full_subgroups = false;                   // Its flag too. The reference's subgroups are always full.
  Robustness robustness = Robustness::kNone;
  std::vector<std::byte> push_constants;
  std::vector<Buffer> buffers;
  // Whether `buffers` is all the memory that has an address. If not, an address outside them may be a good one that was
  // not recorded, and the dispatch is undecided rather than at fault.
  bool has_all_addressable_memory = false;
  std::vector<Binding> bindings;
  Extent grid{1, 1, 1};
};

// Which invocation holds which element of a cooperative matrix. Devices do not say, so the reference has two layouts
// that share nothing, and a result that differs between them depends on the device's. In the first all matrices
// lie row by row, and in the second each use has another order. The third is NVIDIA's, for shaders that look for it.
enum class MatrixLayout { kByRows, kScrambled, kInPairs };

// The device to execute as, with the choices that it would make by itself.
struct Target {
  Capabilities capabilities;        // A limit or a list of matrix shapes that is absent forbids nothing.
  std::uint32_t subgroup_size = 0;  // Unless the pipeline requires one. 0 stands for the device's `subgroupSize`.
  MatrixLayout matrix_layout = MatrixLayout::kByRows;
};

}  // namespace vkvet::reference
