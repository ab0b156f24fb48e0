#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace vkvet {

// The shader of a user's case, which keeps none of our conventions. A dispatch of it has a slice for each descriptor,
// then one for each address, and no arguments.
struct ForeignShader {
  struct Constant {
    std::uint32_t id = 0;
    std::uint32_t bytes = 0;
    std::uint64_t bits = 0;
  };

  struct Descriptor {
    std::uint32_t set = 0;
    std::uint32_t binding = 0;
    std::uint32_t element = 0;
    bool is_uniform = false;
  };

  std::vector<std::uint32_t> spirv;
  std::string entry_point;
  std::vector<Constant> constants;
  std::vector<Descriptor> descriptors;  // In order, with every element of an array.
  std::vector<std::uint32_t> push_constants;
  std::vector<std::uint32_t> address_words;  // Where in those each address starts.
  bool allows_varying_subgroup_size = false;
  // With this, its dispatch can be cut like ours: its `groups` count through the grid, the first axis fastest.
  std::optional<std::array<std::uint32_t, 3>> cut_grid;
};

}  // namespace vkvet
