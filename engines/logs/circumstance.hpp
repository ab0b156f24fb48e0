#pragma once

namespace vkvet {

// What a report shows beside its symptom, and a maintainer would ask about first.
enum class Circumstance {
  // What the author has found out.
  kRightElsewhere,  // On the CPU, or with another backend.
  kFailsWithoutVulkan,
  kVulkanListsGpu,
  kLargerWorkOnly,  // A smaller model or image works.
  kSomeModelsOnly,
  kSlowerThanCpu,
  kCpuIsBusy,
  kFailsInSmallSubmissions,
  kModelIsEvicted,  // From the GPU's memory.

  // When it happens.
  kAtStart,
  kWhileCreatingDevice,
  kWhileLoading,
  kOnFirstRun,
  kWithLongInput,
  kAfterAWhile,
  kAtExit,
  kWithSeveralThreads,

  // What the log shows.
  kHasBacktrace,
  kCrashInDriver,
  kFailedAssertion,
  kPageFault,            // Of the GPU.
  kPinnedMemoryWarning,  // It is the title's subject.

  // Where the program runs.
  kInWsl,
  kInContainer,
  kInVirtualMachine,
  kOnWindows,

  // Its GPUs.
  kSoftwareDeviceOnly,
  kSeveralGpus,       // The report names several.
  kSeveralGpusInUse,  // The log lists several, and does not show that the program keeps to one.
  kIntegratedGpu,
  kPhoneGpu,
  kOldGpu,  // Its maker's last driver for Windows may lack Vulkan 1.2, and nothing shows that it has it.
  kNvidiaDriver,
  kAmdvlkDriver,
  kMoltenVkDriver,
};

}  // namespace vkvet
