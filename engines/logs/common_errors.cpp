#include "engines/logs/common_errors.hpp"

#include "quirks/model/vendor.hpp"

namespace vkvet {
namespace {

std::vector<ErrorSign> make_signs() {
  using enum Symptom;
  return {
      {Pattern("ErrorIncompatibleDriver|ERROR_INCOMPATIBLE_DRIVER|Found no drivers!|Failed to detect any valid GPUs"),
       kNoDevice, kNoDriver, kInstallDriver},
      {Pattern(R"(libvulkan\.so[.\d]{0,4}: cannot open|vulkan-1\.dll (?:was not found|is missing|not found))"),
       kNoDevice, "The Vulkan loader is not installed.",
       "Install the Vulkan loader (libvulkan1 or vulkan-loader; on Windows it comes with the GPU's driver)."},
      {Pattern(R"((?i:entry point|undefined symbol:|cannot locate symbol) "?vk[A-Z]\w{1,60})"), kUnsupportedDevice,
       "The Vulkan loader is older than the program needs.",
       "Update the GPU's driver, which brings the loader on Windows, or install a newer Vulkan runtime."},
      {Pattern("ErrorExtensionNotPresent|ErrorFeatureNotPresent|ERROR_(?:EXTENSION|FEATURE)_NOT_PRESENT"),
       kUnsupportedDevice, "The program asks for an extension or a feature that this driver does not have.",
       "Update the driver and the program. If it stays, the full output of `vulkaninfo` shows what is missing."},
      {Pattern(
           R"(error while loading shared libraries|GLIBC(?:XX)?_[\d.]{1,9}' not found|0x[cC]0000135|3221225781|-1073741515|)"
           R"(DLL\) initialization routine failed|(?i:Faulting module name: MSVCP140|(?:MSVCP|VCRUNTIME)140\w{0,3}\.dll was not found))"),
       kProgramError, "A library that the program needs is missing, too old or built for another system.",
       "Install that library (on Windows, the newest Visual C++ runtime), or take a build that is meant for this "
       "system and CPU."},
      {Pattern("createComputePipelines?: Error|CreateComputePipelines.{0,20}(?:fail|VK_ERROR|returns? -)|CS compile "
               "failed"),
       kCompileError},
      {Pattern("ErrorDeviceLost|ERROR_DEVICE_LOST"), kDeviceLost},
      {Pattern("DeviceLost"), kDeviceLost},
      // The kernel's and the drivers' own words for a reset.
      {.pattern = Pattern(R"(ring (?:comp|gfx|sdma)[\w.]{0,12} timeout)"),
       .symptom = kDeviceLost,
       .vendor = kAmdVendor},
      {.pattern =
           Pattern(R"(amdgpu.{0,60}(?:page fault|GPU reset begin)|GPUVM fault|CS has been (?:cancelled|rejected))"),
       .symptom = kDeviceLost,
       .vendor = kAmdVendor},
      {.pattern = Pattern(R"(GPU HANG: ecode|Fence expiration time out|for preemption time out|Timedout job: seqno|)"
                          R"(Engine reset: engine_class|GPU hung on one of our command buffers)"),
       .symptom = kDeviceLost,
       .vendor = kIntelVendor},
      {.pattern = Pattern(R"(NVRM: Xid \()"), .symptom = kDeviceLost, .vendor = kNvidiaVendor},
      {Pattern("stopped responding and has (?:successfully )?recovered|VIDEO_TDR_FAILURE|LiveKernelEvent 1(?:41|17)"),
       kDeviceLost},
      // A program that cannot have pinned memory only warns, and goes on.
      {Pattern(R"(pinned memory(?:\.\n)?.{0,200}(*SKIP)(*FAIL)|)"
               "ErrorOutOf(?:Device|Host)Memory|ERROR_OUT_OF_(?:DEVICE|HOST)_MEMORY|OutOf(?:Device|Host)MemoryError"),
       kOutOfMemory},
      {Pattern("std::bad_alloc"), kOutOfMemory},
      {Pattern(R"([Ii]llegal (?:hardware )?instruction|SIGILL\b|0x[cC]000001[dD]|3221225501|-1073741795)"), kCrash,
       "The program was built for instructions that this CPU lacks. The GPU has no part in it.",
       "Use a portable build of the program, or build it on this machine."},
      {Pattern("has overflowed its stack|runtime error: stack "
               "overflow|STATUS_STACK_OVERFLOW|0x[cC]00000[fF][dD]|3221225725|-1073741571"),
       kCrash, "A thread of the program ran out of stack, on the CPU.",
       "Take a release build, and give the thread a larger stack (in Rust, RUST_MIN_STACK=67108864). If it stays, a "
       "backtrace shows what recurses."},
      {Pattern(R"(vn_\w{1,30} abort on fatal|MESA-VIRTIO: .{0,60}(?:stuck|abort))"), kCrash,
       "Venus, which carries Vulkan out of the virtual machine, lost its connection to the host.",
       "Update the host's virglrenderer and the guest's Mesa, and read the host's log of the virtual machine for the "
       "first error."},
      {Pattern("LLVM ERROR|ACO ERROR"), kCrash},
      {Pattern(R"(double free or corruption|(?:malloc|free)\(\): (?:corrupted|invalid|unaligned)|corrupted size vs|)"
               "corrupted double-linked list|stack smashing detected"),
       kCrash},
      {Pattern("ErrorInitializationFailed|ERROR_INITIALIZATION_FAILED"), kCrash},
      {Pattern(R"((?i)Segmentation fault|SIGSEGV|segfault at |access.violation|0xc0000005|3221225477|-1073741819)"),
       kCrash},
      {Pattern(R"(Assertion [`'].{1,200}' failed)"), kCrash},
      {Pattern(R"(what\(\):  ?\S)"), kCrash},
      {Pattern(R"(terminate called|terminating due to uncaught|\(core dumped\)|SIGABRT|0x[cC]0000409|0xe06d7363)"),
       kCrash},
      // A shell's codes for an abort and a segmentation fault, and Windows' for a crash as numbers of 32 or 64 bits.
      {Pattern(
           R"((?i)(?:exit (?:code|status)|exited with (?:code|status)|with code|wait_status)[:(]? ?(?:13[49]|-107374\d{4}|322122\d{4}|1844674407\d{10})\b)"),
       kCrash},
  };
}

}  // namespace

std::span<const ErrorSign> common_errors() {
  static const std::vector<ErrorSign> kSigns = make_signs();
  return kSigns;
}

}  // namespace vkvet
