/* Asks vkvet which matmul kernel to use on each Vulkan device.
 *
 *   cc example.c $(pkg-config --cflags --libs vkvet vulkan) -o example
 *   ./example [POLICY_FILE]
 */
#include <stdio.h>
#include <vkvet_vulkan.h>

enum { kMostDevices = 16 };

static void report(VkInstance instance, VkPhysicalDevice physical, const char* path) {
  vkvet_device device;
  vkvet_policy* policy = NULL;
  vkvet_describe_device(vkGetInstanceProcAddr, instance, physical, &device);
  const vkvet_status status = vkvet_open(path, &device, &policy);
  printf("%s\n", device.name);
  if (status != VKVET_OK) {
    /* Carry on: without a policy every answer is "unknown". */
    printf("  %s\n", vkvet_status_text(status));
  }

  const vkvet_health_report health = vkvet_health(policy);
  if (health.state == VKVET_HEALTH_BROKEN) {
    printf("  do not use this device: %s\n", health.reason);
  }

  const vkvet_decision coopmat = vkvet_feature(policy, "coopmat");
  printf("  coopmat: %s (%s)\n", vkvet_verdict_name(coopmat.verdict), coopmat.reason);

  /* A 16 x 256 matrix of f16 times 8 columns of f32. Either operand has 8 KiB. */
  const vkvet_shape shape = {.bytes = 8192, .columns = 8, .m = 16, .n = 8, .k = 256, .batch = 1};
  const vkvet_choice choice = vkvet_pick_shape(policy, "matmul/a=f16/b=f32", &shape, 0);
  printf("  matmul: %s, %s (%s)\n", choice.variant != NULL ? choice.variant : "run it on the CPU",
         vkvet_verdict_name(choice.decision.verdict), choice.decision.reason);
  vkvet_close(policy);
}

int main(int argc, char** argv) {
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice devices[kMostDevices];
  uint32_t count = kMostDevices;
  if (vkCreateInstance(&info, NULL, &instance) != VK_SUCCESS ||
      vkEnumeratePhysicalDevices(instance, &count, devices) < VK_SUCCESS) {
    puts("There is no Vulkan device.");
    return 1;
  }
  for (uint32_t i = 0; i < count; ++i) {
    report(instance, devices[i], argc > 1 ? argv[1] : NULL);
  }
  vkDestroyInstance(instance, NULL);
  return 0;
}
