/* Runs one compute dispatch, as its arguments describe it, and checks chosen values of the result.
 * It needs only the Vulkan loader and a device with Vulkan 1.2:   cc replay.c -lvulkan -lm -o replay
 * It exits with 0 if the values are right, 1 if one is wrong or the driver fails, and 2 if it cannot run. */

/* NOLINTBEGIN(modernize-*): this file is C. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

enum { kMostItems = 256, kMostSets = 32, kMostPushBytes = 4096, kMostFeatureWords = 64 };

typedef struct {
  const char* file;
  uint64_t old_address; /* Where the recorded program had it; 0 if shaders do not reach it by address. */
  size_t bytes;
  VkBuffer handle;
  unsigned char* contents;
} Buffer;

typedef struct {
  uint32_t set, binding, element;
  VkDescriptorType type;
  uint64_t buffer, offset, bytes; /* No bytes: it is only in the layout. */
} Binding;

typedef struct {
  uint64_t buffer, offset, bytes;
  int fraction_bits; /* Of a float; 0 for a value that must be exact. */
  uint64_t bits;
  double bound;
} Expectation;

static struct {
  uint32_t vendor_id, device_id;
  const char* shader;
  const char* entry_point;
  VkSpecializationMapEntry constants[kMostItems];
  uint64_t constant_bits[kMostItems];
  uint32_t constant_count;
  uint32_t subgroup_size, subgroup_size_may_vary, robustness;
  unsigned char push[kMostPushBytes];
  uint32_t push_bytes;
  Buffer buffers[kMostItems];
  uint32_t buffer_count;
  Binding bindings[kMostItems];
  uint32_t binding_count;
  Expectation expectations[kMostItems];
  uint32_t expectation_count;
  uint32_t grid[3];
} plan;

static VkPhysicalDevice physical;
static VkPhysicalDeviceProperties properties;
static VkDevice device;
static uint32_t queue_family;

static void require(int holds, const char* what) {
  if (!holds) {
    fprintf(stderr, "cannot run: %s\n", what);
    exit(2);
  }
}

static void check(VkResult result, const char* call) {
  if (result < VK_SUCCESS) {
    fprintf(stderr, "VkResult %d from %s\n", result, call);
    exit(result == VK_ERROR_DEVICE_LOST || result == VK_ERROR_UNKNOWN ? 1 : 2);
  }
}

#define CHECK(call) check(call, #call)

static char** arguments;

static const char* next_word(void) {
  require(*arguments != NULL, "an argument is missing");
  return *arguments++;
}

static uint64_t next_number(void) { return strtoull(next_word(), NULL, 0); }

static uint32_t next_index(uint32_t* count) {
  require(*count < kMostItems, "there are too many items of one kind");
  return (*count)++;
}

static void read_constant(void) {
  const uint32_t index = next_index(&plan.constant_count);
  plan.constants[index].constantID = next_number();
  plan.constants[index].offset = index * sizeof(uint64_t);
  plan.constants[index].size = next_number();
  plan.constant_bits[index] = next_number();
}

static void read_binding(VkDescriptorType type) {
  Binding* binding = &plan.bindings[next_index(&plan.binding_count)];
  binding->type = type;
  binding->set = next_number();
  binding->binding = next_number();
  binding->element = next_number();
  binding->buffer = next_number();
  binding->offset = next_number();
  binding->bytes = next_number();
  require(binding->set < kMostSets, "a set's number is too large");
}

static void read_expectation(void) {
  Expectation* expectation = &plan.expectations[next_index(&plan.expectation_count)];
  expectation->buffer = next_number();
  expectation->offset = next_number();
  expectation->bytes = next_number();
  expectation->fraction_bits = (int)next_number();
  expectation->bits = next_number();
  expectation->bound = strtod(next_word(), NULL);
}

static void read_item(const char* keyword) {
  if (strcmp(keyword, "device") == 0) { /* VENDOR_ID DEVICE_ID: preferred to the first device. */
    plan.vendor_id = next_number();
    plan.device_id = next_number();
  } else if (strcmp(keyword, "shader") == 0) { /* FILE ENTRY_POINT */
    plan.shader = next_word();
    plan.entry_point = next_word();
  } else if (strcmp(keyword, "constant") == 0) { /* ID BYTES BITS */
    read_constant();
  } else if (strcmp(keyword, "subgroup") == 0) { /* REQUIRED_SIZE MAY_VARY */
    plan.subgroup_size = next_number();
    plan.subgroup_size_may_vary = next_number();
  } else if (strcmp(keyword, "robustness") == 0) { /* 0, 1 for robustBufferAccess, or 2 for robustBufferAccess2 */
    plan.robustness = next_number();
  } else if (strcmp(keyword, "push") == 0) { /* The next WORD of the push constants. */
    const uint32_t word = next_number();
    require(plan.push_bytes < kMostPushBytes, "there are too many push constants");
    memcpy(plan.push + plan.push_bytes, &word, sizeof word);
    plan.push_bytes += sizeof word;
  } else if (strcmp(keyword, "buffer") == 0) { /* FILE OLD_ADDRESS */
    Buffer* buffer = &plan.buffers[next_index(&plan.buffer_count)];
    buffer->file = next_word();
    buffer->old_address = next_number();
  } else if (strcmp(keyword, "storage") == 0) { /* SET BINDING ELEMENT BUFFER OFFSET BYTES */
    read_binding(VK_DESCRIPTOR_TYPE_STORAGE_BUFFER);
  } else if (strcmp(keyword, "uniform") == 0) { /* The same. */
    read_binding(VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER);
  } else if (strcmp(keyword, "grid") == 0) { /* X Y Z. Without a grid the shader is only compiled. */
    for (int axis = 0; axis < 3; ++axis) {
      plan.grid[axis] = next_number();
    }
  } else {
    require(strcmp(keyword, "expect") == 0, keyword); /* BUFFER OFFSET BYTES FRACTION_BITS BITS BOUND */
    read_expectation();
  }
}

static void* read_file(const char* name, size_t* bytes) {
  FILE* file = fopen(name, "rb");
  require(file != NULL && fseek(file, 0, SEEK_END) == 0, name);
  *bytes = (size_t)ftell(file);
  void* contents = malloc(*bytes + 1);
  require(contents != NULL && fseek(file, 0, SEEK_SET) == 0 && fread(contents, 1, *bytes, file) == *bytes, name);
  fclose(file);
  return contents;
}

static void choose_device(void) {
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  static VkInstance instance;
  CHECK(vkCreateInstance(&info, NULL, &instance));
  VkPhysicalDevice all[kMostItems];
  uint32_t count = kMostItems;
  CHECK(vkEnumeratePhysicalDevices(instance, &count, all));
  require(count > 0, "there is no Vulkan device");
  physical = all[0];
  while (count-- > 0) {
    vkGetPhysicalDeviceProperties(all[count], &properties);
    if (properties.vendorID == plan.vendor_id && properties.deviceID == plan.device_id) {
      physical = all[count];
    }
  }
  vkGetPhysicalDeviceProperties(physical, &properties);
  require(properties.apiVersion >= VK_API_VERSION_1_2, "the device lacks Vulkan 1.2");
  VkQueueFamilyProperties families[kMostItems];
  count = kMostItems;
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
  while (queue_family < count && !(families[queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT)) {
    ++queue_family;
  }
  require(queue_family < count, "the device has no compute queue");
}

/* The extensions that compute shaders use, each with the number of its feature structure, so that old headers do. */
static const struct {
  const char* name;
  int structure;
} kExtensions[] = {{"VK_EXT_robustness2", 1000286000},
                   {"VK_EXT_shader_atomic_float", 1000260000},
                   {"VK_EXT_shader_float8", 1000567000},
                   {"VK_EXT_subgroup_size_control", 1000225002},
                   {"VK_KHR_cooperative_matrix", 1000506000},
                   {"VK_KHR_maintenance4", 1000413000},
                   {"VK_KHR_shader_bfloat16", 1000141000},
                   {"VK_KHR_shader_float_controls2", 1000528000},
                   {"VK_KHR_shader_integer_dot_product", 1000280000},
                   {"VK_KHR_shader_maximal_reconvergence", 1000434000},
                   {"VK_KHR_shader_subgroup_rotate", 1000416000},
                   {"VK_KHR_shader_subgroup_uniform_control_flow", 1000323000},
                   {"VK_KHR_workgroup_memory_explicit_layout", 1000336000},
                   {"VK_KHR_zero_initialize_workgroup_memory", 1000325000},
                   {"VK_NV_cooperative_matrix2", 1000593000}};
enum { kExtensionCount = sizeof kExtensions / sizeof kExtensions[0], kRobustness2 = 0 };

static int has_extension(const char* name) {
  static VkExtensionProperties all[4 * kMostItems];
  uint32_t count = 4 * kMostItems;
  CHECK(vkEnumerateDeviceExtensionProperties(physical, NULL, &count, all));
  while (count-- > 0) {
    if (strcmp(all[count].extensionName, name) == 0) {
      return 1;
    }
  }
  return 0;
}

/* With every feature of Vulkan 1.2 and of those extensions that it has, but with only the robustness asked for. */
static void open_device(void) {
  static struct {
    VkBaseOutStructure head;
    VkBool32 members[kMostFeatureWords];
  } extension_features[kExtensionCount];
  VkPhysicalDeviceVulkan11Features v11 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                          .pNext = &v11};
  VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &v12};
  const char* enabled[kExtensionCount];
  uint32_t enabled_count = 0;
  for (int index = 0; index < kExtensionCount; ++index) {
    if (has_extension(kExtensions[index].name) && (index != kRobustness2 || plan.robustness == 2)) {
      enabled[enabled_count++] = kExtensions[index].name;
      extension_features[index].head.sType = (VkStructureType)kExtensions[index].structure;
      extension_features[index].head.pNext = features.pNext;
      features.pNext = &extension_features[index];
    }
  }
  vkGetPhysicalDeviceFeatures2(physical, &features);
  features.features.robustBufferAccess = plan.robustness > 0;
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = queue_family,
                                         .queueCount = 1,
                                         .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .pNext = &features,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queue,
                                   .enabledExtensionCount = enabled_count,
                                   .ppEnabledExtensionNames = enabled};
  CHECK(vkCreateDevice(physical, &info, NULL, &device));
}

static uint32_t host_memory_type(uint32_t allowed) {
  const VkMemoryPropertyFlags wanted = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(physical, &memory);
  uint32_t type = 0;
  while (type < memory.memoryTypeCount &&
         !((allowed >> type & 1) && (memory.memoryTypes[type].propertyFlags & wanted) == wanted)) {
    ++type;
  }
  require(type < memory.memoryTypeCount, "the device has no memory that the host can write");
  return type;
}

static void create_buffer(Buffer* buffer) {
  void* contents = read_file(buffer->file, &buffer->bytes);
  const int has_address = buffer->old_address != 0;
  const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                   .size = buffer->bytes,
                                   .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                            (has_address ? VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT : 0)};
  CHECK(vkCreateBuffer(device, &info, NULL, &buffer->handle));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, buffer->handle, &needs);
  const VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                           .flags = has_address ? VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT : 0};
  const VkMemoryAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                           .pNext = &flags,
                                           .allocationSize = needs.size,
                                           .memoryTypeIndex = host_memory_type(needs.memoryTypeBits)};
  VkDeviceMemory memory;
  CHECK(vkAllocateMemory(device, &allocation, NULL, &memory));
  CHECK(vkBindBufferMemory(device, buffer->handle, memory, 0));
  CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void**)&buffer->contents));
  memcpy(buffer->contents, contents, buffer->bytes);
  free(contents);
}

/* Makes a push constant that pointed into a buffer of the recorded program point into ours. */
static void relocate(unsigned char* pushed) {
  uint64_t address;
  memcpy(&address, pushed, sizeof address);
  for (const Buffer* buffer = plan.buffers; buffer < plan.buffers + plan.buffer_count; ++buffer) {
    if (buffer->old_address != 0 && address - buffer->old_address < buffer->bytes) {
      const VkBufferDeviceAddressInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                              .buffer = buffer->handle};
      address = address - buffer->old_address + vkGetBufferDeviceAddress(device, &info);
      memcpy(pushed, &address, sizeof address);
      return;
    }
  }
}

/* The bindings are in order, so the last element of an array gives its length. */
static VkDescriptorSetLayout create_set_layout(uint32_t set) {
  VkDescriptorSetLayoutBinding entries[kMostItems];
  uint32_t count = 0;
  for (const Binding* binding = plan.bindings; binding < plan.bindings + plan.binding_count; ++binding) {
    if (binding->set == set) {
      count += count == 0 || entries[count - 1].binding != binding->binding;
      entries[count - 1] = (VkDescriptorSetLayoutBinding){binding->binding, binding->type, binding->element + 1,
                                                          VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    }
  }
  const VkDescriptorSetLayoutCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = count, .pBindings = entries};
  VkDescriptorSetLayout layout;
  CHECK(vkCreateDescriptorSetLayout(device, &info, NULL, &layout));
  return layout;
}

static void create_sets(const VkDescriptorSetLayout* layouts, uint32_t count, VkDescriptorSet* sets) {
  const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, kMostItems},
                                        {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, kMostItems}};
  const VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                           .maxSets = count,
                                           .poolSizeCount = 2,
                                           .pPoolSizes = sizes};
  VkDescriptorSetAllocateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorSetCount = count, .pSetLayouts = layouts};
  CHECK(vkCreateDescriptorPool(device, &pool, NULL, &info.descriptorPool));
  CHECK(vkAllocateDescriptorSets(device, &info, sets));
  for (const Binding* binding = plan.bindings; binding < plan.bindings + plan.binding_count; ++binding) {
    require(binding->bytes > 0 && binding->buffer < plan.buffer_count, "a binding has no buffer");
    const VkDescriptorBufferInfo range = {plan.buffers[binding->buffer].handle, binding->offset, binding->bytes};
    const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                        .dstSet = sets[binding->set],
                                        .dstBinding = binding->binding,
                                        .dstArrayElement = binding->element,
                                        .descriptorCount = 1,
                                        .descriptorType = binding->type,
                                        .pBufferInfo = &range};
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
  }
}

static VkPipeline compile(VkPipelineLayout layout) {
  VkShaderModuleCreateInfo code = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
  uint32_t* spirv = read_file(plan.shader, &code.codeSize);
  code.pCode = spirv;
  const VkSpecializationInfo constants = {plan.constant_count, plan.constants, sizeof plan.constant_bits,
                                          plan.constant_bits};
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = plan.subgroup_size};
  VkComputePipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .pNext = plan.subgroup_size != 0 ? &size : NULL,
                .flags =
                    plan.subgroup_size_may_vary ? VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT : 0,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .pName = plan.entry_point,
                .pSpecializationInfo = &constants},
      .layout = layout};
  CHECK(vkCreateShaderModule(device, &code, NULL, &info.stage.module));
  free(spirv);
  VkPipeline pipeline;
  CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
  return pipeline;
}

static void dispatch(VkPipeline pipeline, VkPipelineLayout layout, const VkDescriptorSet* sets, uint32_t set_count) {
  const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                        .queueFamilyIndex = queue_family};
  VkCommandBufferAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandBufferCount = 1};
  CHECK(vkCreateCommandPool(device, &pool, NULL, &allocation.commandPool));
  VkCommandBuffer commands;
  CHECK(vkAllocateCommandBuffers(device, &allocation, &commands));
  const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  CHECK(vkBeginCommandBuffer(commands, &begin));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, set_count, sets, 0, NULL);
  if (plan.push_bytes > 0) {
    vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, plan.push_bytes, plan.push);
  }
  vkCmdDispatch(commands, plan.grid[0], plan.grid[1], plan.grid[2]);
  const VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_SHADER_WRITE_BIT,
                                   VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
                       NULL, 0, NULL);
  CHECK(vkEndCommandBuffer(commands));
  VkQueue queue;
  vkGetDeviceQueue(device, queue_family, 0, &queue);
  const VkSubmitInfo submit = {
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
  CHECK(vkQueueWaitIdle(queue));
}

static double float_value(uint64_t bits, const Expectation* format) {
  const int exponent_bits = (int)format->bytes * 8 - 1 - format->fraction_bits;
  const int all_ones = (1 << exponent_bits) - 1;
  const int exponent = (int)(bits >> format->fraction_bits) & all_ones;
  const double fraction = ldexp((double)(bits & ((1ULL << format->fraction_bits) - 1)), -format->fraction_bits);
  const double sign = bits >> (format->bytes * 8 - 1) ? -1 : 1;
  if (exponent == all_ones) {
    return fraction == 0 ? sign * INFINITY : NAN;
  }
  const int bias = all_ones / 2;
  return sign * (exponent == 0 ? ldexp(fraction, 1 - bias) : ldexp(1 + fraction, exponent - bias));
}

static int is_met(const Expectation* expected) {
  const Buffer* buffer = &plan.buffers[expected->buffer % kMostItems];
  require(expected->bytes <= sizeof(uint64_t) && expected->offset + expected->bytes <= buffer->bytes,
          "an expected value lies outside its buffer");
  uint64_t bits = 0;
  memcpy(&bits, buffer->contents + expected->offset, expected->bytes);
  const int is_float = expected->fraction_bits != 0;
  const double actual = is_float ? float_value(bits, expected) : (double)bits;
  const double wanted = is_float ? float_value(expected->bits, expected) : (double)expected->bits;
  if (bits == expected->bits || (is_float && fabs(actual - wanted) <= expected->bound)) {
    return 1;
  }
  printf("byte %llu of %s has %.10g, and should have %.10g within %g\n", (unsigned long long)expected->offset,
         buffer->file, actual, wanted, expected->bound);
  return 0;
}

int main(int count, char** words) {
  require(count > 1, "its arguments must describe a dispatch");
  for (arguments = words + 1; *arguments != NULL;) {
    read_item(next_word());
  }
  require(plan.shader != NULL, "no shader is named");
  choose_device();
  open_device();

  const uint32_t set_count = plan.binding_count > 0 ? plan.bindings[plan.binding_count - 1].set + 1 : 1;
  VkDescriptorSetLayout set_layouts[kMostSets];
  for (uint32_t set = 0; set < set_count; ++set) {
    set_layouts[set] = create_set_layout(set);
  }
  require(plan.push_bytes <= properties.limits.maxPushConstantsSize, "the device takes fewer push constants");
  const VkPushConstantRange push_range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, properties.limits.maxPushConstantsSize};
  const VkPipelineLayoutCreateInfo layout_info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                                  .setLayoutCount = set_count,
                                                  .pSetLayouts = set_layouts,
                                                  .pushConstantRangeCount = 1,
                                                  .pPushConstantRanges = &push_range};
  VkPipelineLayout layout;
  CHECK(vkCreatePipelineLayout(device, &layout_info, NULL, &layout));
  VkPipeline pipeline = compile(layout);
  if (plan.grid[0] == 0) {
    printf("compiled on %s\n", properties.deviceName);
    return 0;
  }

  for (uint32_t index = 0; index < plan.buffer_count; ++index) {
    create_buffer(&plan.buffers[index]);
  }
  for (uint32_t at = 0; at + sizeof(uint64_t) <= plan.push_bytes; at += sizeof(uint64_t)) {
    relocate(plan.push + at);
  }
  VkDescriptorSet sets[kMostSets];
  create_sets(set_layouts, set_count, sets);
  dispatch(pipeline, layout, sets, set_count);

  uint32_t wrong = 0;
  for (uint32_t index = 0; index < plan.expectation_count; ++index) {
    wrong += !is_met(&plan.expectations[index]);
  }
  printf("ran on %s: %u of %u checked values are wrong\n", properties.deviceName, wrong, plan.expectation_count);
  return wrong > 0;
}
/* NOLINTEND(modernize-*) */
