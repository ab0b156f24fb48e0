#pragma once

// A Vulkan layer for tests, which makes lavapipe misbehave or pose as another device. It follows the script under the
// key "vkvet_fault" in the manifest that VK_DRIVER_FILES names, so a simulated driver is just a manifest.
// tests/support/simulated_driver.hpp writes those.
//
// "faults": a list. Of those that fit a call, the first strikes.
//   at          a Vulkan function that faults.cpp hooks
//   capability  only for a shader that declares this SPIR-V capability (vkCreateComputePipelines, vkCmdDispatch)
//   constants   [VALUE...]: only for a pipeline with just these specialisation constants (the same two)
//   words       [[INDEX, LEAST, MOST]...]: only with these push constants (vkCmdDispatch)
//   log         a file that gets a line for each call that fits, and so counts them across processes
//   nth, from, every   only that call, only from that one on, or only its multiples; they need `log`
//   do          lose, lose_silently, out_of_memory, error, segfault, abort, exit, hang, spin, flood, leave_child,
//               signal: the process gets the one numbered `signal`
//               drop: the dispatch, or every dispatch of the pipeline, does nothing
//               stall: the dispatch starts and never ends; a fault at vkQueueWaitIdle says what the program sees
//               take: the dispatch takes `us`, plus `us_per_group`, and the timestamps say so
// "submissions_log": a file that gets each submission's simulated microseconds
// "timestamps": "zero", "backwards", "wrap" (36 bits, wrapping within each submission) or "absent"
// "wrap_bytes": an allocation larger than this succeeds, and its addresses wrap there
// "identity": {name, vendor, device, type, driver, version, info, uuid, packed_dot}, each optional
// "broken_promise": one of the kernel `promise`, by its name
// "minimum_limits", "no_cached_memory": true

#include <nlohmann/json.hpp>

#include "quirks/layer/chain.hpp"

namespace vkvet::layer {

// An empty object if the manifest has none.
const nlohmann::json& script();

// Appends a number to a log, and returns how many it has now.
std::uint64_t append_to_log(const std::string& file, std::uint64_t number);

std::vector<Hook> disguise_hooks();

// Puts in the hook that "broken_promise" asks for, in place of any other for that function.
void break_promise(Hooks& hooks);

}  // namespace vkvet::layer
