#pragma once

#include "compute/worker/job_context.hpp"

namespace vkvet {

// A shader case as a problem with one variant. Its inputs are the buffers as they start, and its output is a copy of
// those that the shader writes. Its check refuses nothing: it saves the output for the supervisor.
std::unique_ptr<Problem> staged_problem(const Job& job);

// Runs the job's shader case within the watchdogs' limits, saves its output, and times it. Throws JobEnded.
void run_staged_case(const JobContext& context, const Problem& problem, bool is_software_device);

}  // namespace vkvet
