#pragma once

// What a shader's entry point expects of the program that dispatches it.

#include <optional>

#include "compute/cases/number_type.hpp"
#include "compute/reference/dispatch.hpp"
#include "compute/reference/shader.hpp"

namespace vkvet {

// No device takes more.
inline constexpr std::uint64_t kMostPushBytes = 4096;

struct MemoryAccess {
  bool reads = false;
  bool writes = false;
};

// A scalar among the push constants, or in a small uniform buffer.
struct BlockValue {
  std::string name;  // "scale", "size[1]" or "window.first". Empty if the module has no names.
  std::uint64_t offset = 0;
  const NumberType* type = nullptr;
  bool is_address = false;
};

// Where several variables share a binding, the access is that of all and the rest is of the first.
struct ReflectedBinding {
  std::uint32_t set = 0;
  std::uint32_t binding = 0;
  std::uint64_t descriptors = 1;  // 0 for an array of any length.
  bool is_uniform = false;
  MemoryAccess access;
  std::string name;                  // May be empty.
  const NumberType* type = nullptr;  // Of its last member's first scalar. May be null.
  std::uint64_t fixed_bytes = 0;
  std::uint64_t stride = 0;        // Of the runtime array that follows those, if one does.
  std::vector<BlockValue> values;  // Of a small uniform buffer.
};

struct ReflectedConstant {
  std::uint32_t id = 0;
  std::string name;  // May be empty.
  const NumberType* type = nullptr;
  std::uint64_t bits = 0;

  std::string key() const { return name.empty() ? std::to_string(id) : name; }
};

struct Reflection {
  std::vector<ReflectedBinding> bindings;  // The buffers that it uses, in order.
  bool uses_other_descriptors = false;     // Such as images, or buffers without a type.
  MemoryAccess by_address;
  std::vector<ReflectedConstant> constants;
  std::vector<BlockValue> pushed;
  std::uint64_t push_bytes = 0;
  std::optional<reference::Extent> workgroup_size;  // Empty if the shader computes it from constants.
};

std::vector<std::string> compute_entry_points(const reference::Shader& shader);

// It takes the entry point and the constants from the dispatch.
Reflection reflect_shader(const reference::Shader& shader, const reference::Dispatch& dispatch);

// What the dispatch binds there, in the order of the array's elements.
std::vector<reference::Binding> bound_to(const reference::Dispatch& dispatch, const ReflectedBinding& used);

}  // namespace vkvet
