/* Runs one compute dispatch, as replay.txt describes it, and checks the result. It needs only the Vulkan loader, and a
 * device with Vulkan 1.2.
 *
 *   cc replay.c -lvulkan -o replay
 *   ./replay [--save] [FOLDER]
 *
 * The folder, which is the current one by default, holds replay.txt and the files that it names. --save writes what
 * the driver left in each buffer to buffer-N.actual.bin. The exit codes are below. */
#pragma once

/* NOLINTBEGIN(modernize-*): this is C. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

enum { kExitRight = 0, kExitWrong = 1, kExitCannotRun = 2, kExitNotCompiled = 3, kExitDeviceLost = 4 };

enum { kMostItems = 256, kMostSets = 32, kMostPushWords = 1024, kLongestName = 256 };

typedef struct {
  uint32_t set, binding, element;
  VkDescriptorType type;
  uint64_t buffer, offset, bytes;
} Binding;

/* What replay.txt says. read_line() explains each keyword. */
typedef struct {
  uint32_t vendor_id, device_id, driver_version;
  char extensions[kMostItems][kLongestName];
  uint32_t extension_count;
  uint32_t robustness;
  char entry_point[kLongestName];
  uint32_t subgroup_size, stage_flags;
  VkSpecializationMapEntry constants[kMostItems];
  uint64_t constant_bits[kMostItems];
  uint32_t constant_count;
  uint32_t push_words[kMostPushWords];
  uint32_t push_count;
  uint64_t old_addresses[kMostItems]; /* For each buffer. */
  uint32_t buffer_count;
  Binding bindings[kMostItems];
  uint32_t binding_count;
  uint32_t grid[3];
} Description;

typedef struct {
  VkPhysicalDevice physical;
  VkPhysicalDeviceProperties properties;
  uint32_t queue_family;
  VkDevice device;
  int has_statistics;
} Gpu;

typedef struct {
  size_t bytes;
  VkBuffer on_device;      /* What the shader sees. */
  VkBuffer staging;        /* Is copied there before the dispatch, and back after it. */
  unsigned char* contents; /* Of the staging buffer. */
} Buffer;

typedef struct {
  VkDescriptorSetLayout set_layouts[kMostSets];
  uint32_t set_count;
  VkPipelineLayout layout;
  VkPipeline handle;
} Pipeline;

/* These two end the program if something is wrong. */
void require(int holds, const char* what);
void require_success(VkResult result, const char* call);
#define CHECK(call) require_success(call, #call)

/* Files are named within the folder. */
void use_folder(const char* name);
FILE* open_file(const char* name, const char* mode);
void* read_file(const char* name, size_t* bytes);
/* "buffer-2.expected.bin". The next call overwrites it. */
const char* buffer_file(uint32_t index, const char* kind);

const Description* read_description(void);
Gpu open_gpu(const Description* description);
Pipeline create_pipeline(const Gpu* gpu, const Description* description);
Buffer load_buffer(const Gpu* gpu, const char* file, int has_address);
void run_dispatch(const Gpu* gpu, const Description* description, const Pipeline* pipeline, const Buffer* buffers);
int are_values_right(const Buffer* buffers, uint32_t buffer_count);
/* NOLINTEND(modernize-*) */
