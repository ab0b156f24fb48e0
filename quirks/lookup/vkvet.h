/* vkvet: which Vulkan features and kernels work on this device and driver build.
 *
 *   vkvet_device device;
 *   vkvet_describe_device(vkGetInstanceProcAddr, instance, physical_device, &device);  (in vkvet_vulkan.h)
 *   vkvet_policy* policy;
 *   vkvet_open(NULL, &device, &policy);
 *   if (vkvet_feature(policy, "coopmat").verdict == VKVET_ALLOW) { ... }
 *   vkvet_close(policy);
 *
 * Threads: a policy never changes, so any number of threads may query it. vkvet_open reads the environment, and must
 *   not run beside setenv.
 * Cost: only vkvet_open and vkvet_close do I/O, allocate or lock. The library writes no file and loads no driver.
 * Strings: UTF-8. Those returned belong to the policy and last until it is closed. Reasons are for people: their
 *   wording may change.
 * Errors: a NULL policy is valid everywhere and answers VKVET_UNKNOWN, so a failed open needs no second code path.
 */
#ifndef VKVET_H
#define VKVET_H

/* NOLINTBEGIN(modernize-*): this header is C. */
#include <stdint.h>

#if defined(_WIN32) && defined(VKVET_BUILDING_DLL)
#define VKVET_API __declspec(dllexport)
#elif defined(_WIN32) || defined(VKVET_STATIC)
#define VKVET_API
#else
#define VKVET_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum vkvet_status {
  VKVET_OK = 0,
  VKVET_ERROR_ARGUMENT = 1,   /* A NULL pointer, or too many capabilities. */
  VKVET_ERROR_MISSING = 2,    /* There is no such file. */
  VKVET_ERROR_UNREADABLE = 3, /* It is there, but cannot be opened. */
  VKVET_ERROR_FOREIGN = 4,    /* It is not a policy file. */
  VKVET_ERROR_NEWER = 5,      /* It needs a newer library. */
  VKVET_ERROR_DAMAGED = 6,
  VKVET_ERROR_MEMORY = 7
} vkvet_status;

typedef enum vkvet_verdict {
  VKVET_UNKNOWN = 0,    /* No evidence. This does not mean safe. */
  VKVET_ALLOW = 1,      /* Passed on this device and driver build, or the user's override says so. */
  VKVET_SLOW = 2,       /* Correct, but slower than going without at every size measured. */
  VKVET_DENY = 3,       /* Failed here or on an older build, or a rule or an override says so. */
  VKVET_UNSUPPORTED = 4 /* Not advertised. */
} vkvet_verdict;

typedef enum vkvet_source {
  VKVET_SOURCE_DEFAULT = 0, /* Nothing is known. */
  VKVET_SOURCE_RULE = 1,
  VKVET_SOURCE_INHERITED = 2, /* A failure on an older build or with fewer driver variables, not passed here. */
  VKVET_SOURCE_MEASURED = 3,
  VKVET_SOURCE_OVERRIDE = 4,
  VKVET_SOURCE_CAPABILITY = 5 /* What the driver advertises. */
} vkvet_source;

typedef struct vkvet_capability {
  const char* name;
  uint64_t value;
} vkvet_capability;

#define VKVET_MAX_CAPABILITIES 64

/* A GPU under one driver build, as Vulkan reports it. The library adds the OS and the driver's environment variables.
 */
typedef struct vkvet_device {
  uint32_t vendor_id; /* These seven are from VkPhysicalDeviceProperties. */
  uint32_t device_id;
  uint32_t device_type;
  uint32_t api_version;
  uint32_t driver_version;
  uint8_t pipeline_cache_uuid[16];
  char name[256];
  uint32_t driver_id; /* These two are from VkPhysicalDeviceDriverProperties; zero and empty if there are none. */
  char driver_info[256];
  uint8_t driver_uuid[16]; /* From VkPhysicalDeviceIDProperties. */
  /* Features and limits by the names of their members, such as "shaderFloat16" or "minSubgroupSize". They tell what is
   * unsupported, and the architecture that rules ask about. Those left out are taken from the probe, if there was one.
   */
  uint32_t capability_count;
  vkvet_capability capabilities[VKVET_MAX_CAPABILITIES];
} vkvet_device;

typedef struct vkvet_policy vkvet_policy;

typedef struct vkvet_decision {
  vkvet_verdict verdict;
  vkvet_source source;
  const char* reason; /* Never NULL. */
} vkvet_decision;

typedef enum vkvet_health_state {
  VKVET_HEALTH_UNKNOWN = 0, /* This driver build was not probed. */
  VKVET_HEALTH_WORKING = 1,
  VKVET_HEALTH_BROKEN = 2 /* The simplest kernel fails, or most portable ones do. Nothing is VKVET_ALLOW. */
} vkvet_health_state;

typedef struct vkvet_health_report {
  vkvet_health_state state;
  const char* reason; /* Never NULL. */
} vkvet_health_report;

typedef struct vkvet_bound {
  uint64_t value; /* Zero, with VKVET_SOURCE_DEFAULT, if nothing is known. */
  vkvet_source source;
  const char* reason; /* Never NULL. */
} vkvet_bound;

typedef struct vkvet_choice {
  /* VKVET_ALLOW: `variant` passed at this size or a larger one, and is the fastest such.
   * VKVET_UNKNOWN: nothing was verified at this size. `variant` is the fastest that passed at a smaller one or, if none
   *   did, the plainest that is not denied.
   * VKVET_DENY: there is no safe variant, and `variant` is NULL. */
  vkvet_decision decision;
  const char* variant;
  /* Sizes with which the variant passed on this device, as "tile_m=64,tile_n=32". Never NULL, but may be empty. */
  const char* tuning;
} vkvet_choice;

/* A case for vkvet_pick_shape. Only `window` may be zero. It has `batch` results of m x n elements, of k terms each:
 *
 *   kernel             m                 n                            k                  batch
 *   matmul             m                 n                            k                  batch
 *   matmul_id          m                 n * used / batch, rounded up k                  min(experts, n * used)
 *   attention          dv                n * heads / kv_heads         kv                 kv_heads * batch
 *   conv2d             output positions  filters                      taps * channels    images
 *   im2col, im2col3d   output positions  1                            taps * channels    images
 *   softmax, rms_norm  rows              1                            a row's length     1
 *   add, mul, div      elements          1                            1                  1
 */
typedef struct vkvet_shape {
  uint64_t bytes; /* These two are as for vkvet_pick. They decide whether the pick is verified. */
  uint64_t columns;
  uint64_t m;
  uint64_t n;
  uint64_t k;
  uint64_t batch;
  uint64_t window; /* The taps of conv2d, im2col and im2col3d, such as 9 for 3 x 3. Otherwise 0 or 1. */
} vkvet_shape;

/* For both picks: the caller accepts an f16 accumulator or narrowed operands. */
#define VKVET_PICK_REDUCED_PRECISION 1U

/* Reads one device's policy. On an error `*policy` is NULL. Nothing of `device` is kept.
 *
 * A NULL `path` means the file that $VKVET_POLICY names; without that, policy.db in vkvet's data folder; and if that is
 * not there, the installed one, which holds the rules alone. A file that is there but bad is an error, never skipped;
 * so is a missing one beside a history of measurements, from which `vkvet policy` writes it again.
 * A device that the file has no record of is no error: it gets the rules, and the failures of its older builds. */
VKVET_API vkvet_status vkvet_open(const char* path, const vkvet_device* device, vkvet_policy** policy);

VKVET_API void vkvet_close(vkvet_policy* policy);

/* Ask this first: no choice of features or kernels makes a broken device usable. */
VKVET_API vkvet_health_report vkvet_health(const vkvet_policy* policy);

/* `name` is coopmat, coopmat2, fp16, bf16, int8, int_dot, storage16, subgroup_arithmetic, subgroup_ballot,
 * subgroup_shuffle, subgroup_size_control or buffer_address. Any other is VKVET_UNKNOWN.
 *
 * It may also be a part of a feature: coopmat_f16acc, a matrix shape such as coopmat_16x8x16, or a required size such
 * as subgroup_size_32. A feature may be allowed while a part of it is denied, so ask about each part that you use. */
VKVET_API vkvet_decision vkvet_feature(const vkvet_policy* policy, const char* name);

/* Vulkan's maxBufferSize, maxMemoryAllocationSize, maxStorageBufferRange, maxComputeSharedMemorySize and
 * maxComputeWorkGroupInvocations: as advertised, or lower if the source is a rule or an override.
 * buffer_bytes and binding_bytes: the largest that were verified.
 * subgroup_size, upload_memory_type, readback_memory_type, and any other that `vkvet policy` lists. */
VKVET_API vkvet_bound vkvet_limit(const vkvet_policy* policy, const char* name);

/* Picks a variant, never a denied one. `family` is a kernel and its types in any letter case, such as
 * "matmul/a=f16/b=f32"; `bytes` is the size of the largest tensor; `columns` is n of a product, the queries of
 * attention, and otherwise 1. The tuning is that of a pass at this size or a larger one.
 * For your own kernels, `family` is "shader/NAME" once `vkvet probe --case` has run that shader case. */
VKVET_API vkvet_choice vkvet_pick(const vkvet_policy* policy, const char* family, uint64_t bytes, uint64_t columns,
                                  uint32_t flags);

/* The same from the whole shape, which finds a faster variant and tuning: the times that the probe took on the nearest
 * case are scaled to this one. The variant is verified for the size, but its tuning may have passed only on a smaller
 * case. A NULL shape, or one with a zero, gets VKVET_UNKNOWN. New in 0.2.0. */
VKVET_API vkvet_choice vkvet_pick_shape(const vkvet_policy* policy, const char* family, const vkvet_shape* shape,
                                        uint32_t flags);

/* One number of a choice's tuning, or `otherwise` if it has none of that name. */
VKVET_API uint32_t vkvet_tuning(const vkvet_choice* choice, const char* name, uint32_t otherwise);

/* A constant sentence for a status, and the word for a verdict. */
VKVET_API const char* vkvet_status_text(vkvet_status status);
VKVET_API const char* vkvet_verdict_name(vkvet_verdict verdict);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
