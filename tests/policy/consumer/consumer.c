/* Prints what policy says of the simulated Arc A770 in tests/policy/scenario.hpp. Needs no Vulkan. */
#include <stdio.h>
#include <vkvet.h>

int main(int argc, char** argv) {
  const vkvet_device device = {.vendor_id = 0x8086,
                               .device_id = 0x56a0,
                               .device_type = 2,
                               .driver_id = 6,
                               .driver_version = 25U << 22U | 1U << 12U,
                               .driver_info = "Mesa 25.1.0"};
  vkvet_policy* policy = NULL;
  const vkvet_status status = vkvet_open(argc > 1 ? argv[1] : NULL, &device, &policy);
  const vkvet_choice choice = vkvet_pick(policy, "matmul", 1000, 1, 0);
  printf("%s; coopmat %s; %s %s, tile %u\n", vkvet_status_text(status),
         vkvet_verdict_name(vkvet_feature(policy, "coopmat").verdict), choice.variant,
         vkvet_verdict_name(choice.decision.verdict), (unsigned)vkvet_tuning(&choice, "tile", 0));
  vkvet_close(policy);
  return 0;
}
