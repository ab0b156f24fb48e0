#pragma once

// What the program in compute/replay needs beside a shader case.

#include "compute/cases/derived/expected_values.hpp"
#include "quirks/model/device.hpp"

namespace vkvet {

// Writes the case, and adds replay.txt, checks.bin and the expected buffers. The program will prefer that device.
void write_replay_files(const std::filesystem::path& folder, const ShaderCase& shader_case, const Device& device,
                        const ExpectedValues& expected = {});

// The program's source, as one C file.
std::string replay_source();

}  // namespace vkvet
