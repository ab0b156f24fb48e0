/* A runtime with two shaders of its own for one job. It has vkvet check and time them once for each driver build, and
 * from then on asks the library which to use for each matrix. In a copy of this folder, with vkvet on PATH:
 *
 *   for shader in row_sums/[a-z]*.comp; do glslc "$shader" -o "${shader%.comp}.spv"; done
 *   cc own_kernels.c $(pkg-config --cflags --libs vkvet vulkan) -o own_kernels
 *   ./own_kernels
 */
#include <stdio.h>
#include <stdlib.h>
#include <vkvet_vulkan.h>

typedef struct {
  unsigned rows;
  unsigned length;
} Matrix;

/* The first five are the sizes in row_sums/case.json. The last two lie between those and beyond them. */
static const Matrix kMatrices[] = {{4096, 4},   {65536, 4}, {1024, 256}, {2, 16384},
                                   {16, 16384}, {8, 10000}, {64, 65536}};

static vkvet_choice pick(const vkvet_policy* policy, Matrix matrix) {
  /* As the case describes its sizes. `bytes` is that of the largest buffer. */
  const vkvet_shape shape = {.bytes = sizeof(float) * matrix.rows * matrix.length,
                             .columns = matrix.length,
                             .m = matrix.rows,
                             .n = 1,
                             .k = matrix.length,
                             .batch = 1};
  return vkvet_pick_shape(policy, "shader/row_sums", &shape, 0);
}

/* After an error the policy is NULL, and every pick is `portable` and unknown. */
static vkvet_policy* open_probed_policy(const vkvet_device* device) {
  vkvet_policy* policy = NULL;
  vkvet_open(NULL, device, &policy);
  if (pick(policy, kMatrices[0]).decision.verdict != VKVET_UNKNOWN) {
    return policy;
  }
  vkvet_close(policy);
  /* NOLINTNEXTLINE(bugprone-command-processor): the command is a constant. */
  if (system("vkvet probe --case row_sums >&2") != 0) {
    fputs("The shaders could not be probed.\n", stderr);
  }
  vkvet_open(NULL, device, &policy);
  return policy;
}

int main(void) {
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  uint32_t count = 1;
  if (vkCreateInstance(&info, NULL, &instance) != VK_SUCCESS ||
      vkEnumeratePhysicalDevices(instance, &count, &physical) < VK_SUCCESS || count == 0) {
    puts("There is no Vulkan device.");
    return 1;
  }
  vkvet_device device;
  vkvet_describe_device(vkGetInstanceProcAddr, instance, physical, &device);
  vkvet_policy* policy = open_probed_policy(&device);

  puts(device.name);
  for (size_t i = 0; i < sizeof kMatrices / sizeof kMatrices[0]; ++i) {
    const vkvet_choice choice = pick(policy, kMatrices[i]);
    printf("%6u rows of %5u: %s (%s)\n", kMatrices[i].rows, kMatrices[i].length,
           choice.variant != NULL ? choice.variant : "on the CPU", vkvet_verdict_name(choice.decision.verdict));
  }
  vkvet_close(policy);
  vkDestroyInstance(instance, NULL);
  return 0;
}
