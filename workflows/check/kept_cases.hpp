#pragma once

// A dispatch that `check` keeps is a shader case with a run.json, which says on what device it ran and how that went.

#include "compute/cases/shader_case.hpp"
#include "quirks/model/run.hpp"

namespace vkvet {

inline constexpr const char* kCaseRunFile = "run.json";

// Where faults are kept unless the user names a folder.
std::filesystem::path faults_folder();

// Returns the folder that it made in `parent`. The run has one result.
std::filesystem::path keep_case(const std::filesystem::path& parent, const ShaderCase& shader_case, const Run& run);

void write_case_run(const std::filesystem::path& folder, const Run& run);

bool is_kept_case(const std::filesystem::path& folder);

// Throws InputError.
Run read_case_run(const std::filesystem::path& folder);

// The newest kept fault of a pipeline, on that device if one is given.
std::optional<std::filesystem::path> find_kept_fault(std::string_view pipeline, const std::optional<Device>& device);

}  // namespace vkvet
