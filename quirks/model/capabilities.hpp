#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace vkvet {

// One advertised cooperative-matrix multiplication: result = a (m x k) * b (k x n) + c.
struct CoopmatShape {
  std::uint32_t m = 0;
  std::uint32_t n = 0;
  std::uint32_t k = 0;
  std::string a;  // "f16", "bf16", "f32", "s8", "u8", "s32" and so on.
  std::string b;
  std::string c;
  std::string result;
  std::string scope = "subgroup";  // Or "workgroup".
  bool saturating = false;
  // Not zero for VK_NV_cooperative_matrix2's flexible shapes at workgroup scope, where m, n and k are granularities.
  std::uint32_t invocations = 0;

  auto operator<=>(const CoopmatShape&) const = default;
};

struct MemoryType {
  std::uint32_t flags = 0;  // VkMemoryPropertyFlags.
  std::uint64_t heap_bytes = 0;

  bool operator==(const MemoryType&) const = default;
};

// What a driver advertises. Names are those of the Vulkan structures' members, without the structure; an element of an
// array is "maxComputeWorkGroupCount[0]". Where structures share a name, the largest value stands.
struct Capabilities {
  // Empty if the report lists none, as a summary does: then nothing is known to be missing.
  std::set<std::string, std::less<>> extensions;
  std::map<std::string, bool, std::less<>> features;
  // Every property that is a non-negative integer, a boolean (0 or 1), an enumeration or a mask of flags.
  std::map<std::string, std::uint64_t, std::less<>> limits;
  std::vector<CoopmatShape> coopmat_shapes;
  std::vector<MemoryType> memory_types;

  // Whether the extension is listed, or the feature is true.
  bool has(std::string_view extension_or_feature) const;
  std::optional<std::uint64_t> limit(std::string_view name) const;

  bool operator==(const Capabilities&) const = default;
};

}  // namespace vkvet
