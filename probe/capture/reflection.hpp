#pragma once

#include <cstdint>
#include <map>
#include <span>

namespace vkvet::capture {

struct BindingPoint {
  std::uint32_t set = 0;
  std::uint32_t binding = 0;

  auto operator<=>(const BindingPoint&) const = default;
};

struct BindingUse {
  bool may_be_written = false;
  bool is_uniform = false;  // A uniform buffer, and not a storage buffer.
};

// The memory that a module's functions can reach.
struct ShaderInterface {
  std::map<BindingPoint, BindingUse> bindings;
  bool uses_addresses = false;
  std::map<std::uint32_t, std::uint32_t> constant_bytes;  // Of its specialisation constants, by their id.
};

ShaderInterface reflect(std::span<const std::uint32_t> spirv);

}  // namespace vkvet::capture
