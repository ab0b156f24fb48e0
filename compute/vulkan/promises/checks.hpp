#pragma once

// The checks of what Vulkan promises outside shaders: see Promise. Each throws JobEnded, as wrong, for a broken
// promise.

#include "compute/kernels/promises/promise.hpp"
#include "compute/vulkan/state.hpp"

namespace vkvet::promises {

void check_mapping(const Gpu::State& gpu);
void check_imported_host_memory(const Gpu& gpu, const Gpu::State& state);
void check_memory_budget(const Gpu::State& gpu, Result& result);

void check_push_descriptors(const Gpu::State& gpu);
void check_timeline_semaphores(const Gpu::State& gpu);
void check_transfer_queue(const Gpu& gpu, const Gpu::State& state, Result& result);

// What they share.

inline constexpr std::uint32_t kLanes = 128;
// A multiple of every alignment that Vulkan lets a device ask of a binding or of a flushed range.
inline constexpr std::uint64_t kGroupBytes = kLanes * sizeof(std::uint32_t);
inline constexpr std::uint64_t kGroups = 16;
inline constexpr std::uint64_t kBytes = kGroups * kGroupBytes;

void write_pattern(std::span<std::byte> bytes);
void write_poison(std::span<std::byte> bytes);
// The bytes must hold the pattern from word `first` on, with `added` added to each word.
void expect_pattern(std::span<std::byte> bytes, std::uint32_t first, std::uint32_t added, std::string_view after);

}  // namespace vkvet::promises
