#pragma once

#include <cstring>
#include <string>

#include "compute/reference/judgement.hpp"

namespace vkvet::reference {

using Bytes = std::vector<std::byte>;

// Compiles a compute shader, with source lines. Throws with the compiler's message.
std::vector<std::uint32_t> compile_glsl(const std::string& source, bool optimises = false);

// A small shader with its buffers. Its GLSL follows a prelude that enables the usual extensions and declares:
//
//   words[], reals[]            seeded inputs: any bits, and numbers of either sign from 1/4 to 4
//   out_words[], out_reals[]    outputs, which start as zeros
//   lane, at                    the local and the global invocation index
class Sample {
 public:
  static constexpr std::size_t kElements = 4096;  // Of each buffer.
  static constexpr std::size_t kOutWords = 2;
  static constexpr std::size_t kOutReals = 3;

  struct Shape {
    std::uint32_t lanes = 64;
    std::uint32_t workgroups = 1;
    std::uint32_t seed = 1;
    bool optimises = false;
  };

  Sample(const std::string& glsl, const Shape& shape);
  explicit Sample(const std::string& glsl) : Sample(glsl, Shape()) {}
  Sample(const Sample&) = delete;
  Sample& operator=(const Sample&) = delete;

  const std::vector<std::uint32_t>& spirv() const { return spirv_; }
  std::vector<WorkgroupId> all_workgroups() const { return choose_workgroups(dispatch.grid, ~std::size_t{0}, 0); }

  Execution execute(const Target& target) const;
  // The buffers with an execution's writes.
  std::vector<Bytes> after(const Execution& execution) const;
  Judgement judge(const Capabilities& capabilities, const std::vector<Bytes>& buffers_after) const;

  std::vector<Bytes> buffers;
  Dispatch dispatch;

 private:
  std::vector<std::uint32_t> spirv_;
  Shader shader_;
};

// A device of which only the subgroup size is known.
Target with_subgroups_of(std::uint32_t size);

template <class T>
T element(const Bytes& bytes, std::size_t index) {
  T value;
  std::memcpy(&value, &bytes.at(index * sizeof value), sizeof value);
  return value;
}

template <class T>
void set_element(Bytes& bytes, std::size_t index, T value) {
  std::memcpy(&bytes.at(index * sizeof value), &value, sizeof value);
}

}  // namespace vkvet::reference
