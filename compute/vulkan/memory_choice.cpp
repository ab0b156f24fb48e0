#include "compute/vulkan/memory_choice.hpp"

#include <vulkan/vulkan_core.h>

#include <array>

#include "base/text/text.hpp"
#include "compute/vulkan/gpu.hpp"

namespace vkvet {
namespace {

constexpr std::uint32_t kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr std::uint32_t kMappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr std::uint32_t kCached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;

std::string describe_flags(std::uint32_t flags) {
  std::vector<std::string> names;
  for (const char* name : {"device-local", "host-visible", "host-coherent", "host-cached"}) {
    if ((flags & 1) != 0) {
      names.emplace_back(name);
    }
    flags >>= 1;
  }
  if (flags != 0) {
    names.emplace_back("special-purpose");
  }
  return names.empty() ? "no flags" : join(names);
}

}  // namespace

bool is_ordinary(const MemoryType& type) { return (type.flags & ~(kLocal | kMappable | kCached)) == 0; }

std::uint32_t choose_memory_type(std::span<const MemoryType> types, std::uint32_t allowed, MemoryUse use,
                                 std::uint64_t bytes) {
  const std::array wishes{use == MemoryUse::kTensor ? kLocal : kMappable | kCached, kMappable};
  for (const std::uint32_t wanted : wishes) {
    for (std::uint32_t i = 0; i < types.size(); ++i) {
      if ((allowed >> i & 1) != 0 && is_ordinary(types[i]) && (types[i].flags & wanted) == wanted &&
          types[i].heap_bytes >= bytes) {
        return i;
      }
    }
  }
  std::vector<std::string> existing;
  existing.reserve(types.size());
  for (std::uint32_t i = 0; i < types.size(); ++i) {
    existing.push_back(describe_memory_type(types, i) + ((allowed >> i & 1) != 0 ? "" : ", not for this buffer"));
  }
  throw JobEnded(
      Outcome::kUnsupported,
      formatted("no suitable memory type for {}: wanted ({}) or ({}); the device has {}", format_bytes(bytes),
                describe_flags(wishes[0]), describe_flags(wishes[1]), join(existing, "; ")));
}

std::string describe_memory_type(std::span<const MemoryType> types, std::uint32_t index) {
  return formatted("type {} ({}; heap of {})", index, describe_flags(types[index].flags),
                   format_bytes(types[index].heap_bytes));
}

}  // namespace vkvet
