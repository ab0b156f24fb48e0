#pragma once

// One dispatch of a shader case, as the supervisor hands it to the worker. The supervisor has made sure that it is
// valid for the device, and judges its output: the reference does not share a process with a driver.

#include <filesystem>

#include "compute/kernels/common/foreign_shader.hpp"

namespace vkvet {

struct StagedCase {
  struct Buffer {
    std::string file;  // In `folder`.
    std::uint64_t bytes = 0;
    bool is_written = false;
  };

  // What a descriptor or an address reaches.
  struct View {
    std::uint32_t buffer = 0;
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
  };

  std::string name;  // For its statistics.
  ForeignShader shader;
  std::uint32_t subgroup_size = 0;
  bool full_subgroups = false;
  std::vector<std::string> enable;  // The features and extensions that the worker must have been started with.

  // The rest is empty if it is only compiled.
  std::vector<std::uint32_t> grid;
  std::string folder;
  std::vector<Buffer> buffers;
  std::vector<View> views;
  bool reads_its_output = false;  // Then a second run would not start as the first did.
  // A form that computes the same in pieces. Empty if the dispatch is known to be brief.
  std::vector<std::uint32_t> cuttable_spirv;

  // The worker leaves the written buffers here, one after another.
  std::filesystem::path output_file() const { return std::filesystem::path(folder) / "output"; }
};

}  // namespace vkvet
