#include "quirks/layer/subject.hpp"

#include "quirks/lookup/identity.hpp"
#include "quirks/lookup/vkvet_vulkan.h"

namespace vkvet::layer {
namespace {

PFN_vkVoidFunction function_below(VkInstance instance, const char* name) { return next_function(instance, name); }

}  // namespace

Subject subject_of(VkPhysicalDevice physical) {
  vkvet_device device;
  vkvet_describe_device(function_below, instance_of(physical), physical, &device);
  return to_subject(device);
}

}  // namespace vkvet::layer
