#pragma once

#include "compute/cases/shader_case.hpp"
#include "probe/capture/recording.hpp"

namespace vkvet {

// What the program calls the pipeline, or else its entry point or the start of its shader's hash.
std::string name_of(const capture::PipelineRecord& pipeline);

// The features and parts of features that its shader declares.
std::vector<std::string> features_of(const ShaderCase& shader_case);

// A case that only compiles the pipeline.
ShaderCase recorded_case(const capture::RecordedDevice& device, const capture::PipelineRecord& pipeline);

// Empty if the device never reached the dispatch, or it had no workgroup.
std::optional<ShaderCase> recorded_case(const capture::RecordedDevice& device, const capture::DispatchRecord& record);

}  // namespace vkvet
