#include "quirks/formats/plain_names.hpp"

#include <bit>
#include <map>

#include "base/text/text.hpp"
#include "quirks/model/vendor.hpp"

namespace vkvet {
namespace {

constexpr std::uint32_t kMicrosoftVendor = 0x1414;
constexpr std::uint32_t kVivanteVendor = 0x10001;
constexpr std::uint32_t kVeriSiliconVendor = 0x10002;

// Drivers fall short of a power of two by a few bytes, or by a few pages.
constexpr std::uint64_t kShortfallShare = 1000;

bool counts_bytes(std::string_view limit) {
  return matches_any_glob(
      "*_bytes|max*BufferSize|max*BufferRange|*AllocationSize|*MemorySize|*AddressSpaceSize|maxPushConstantsSize|"
      "maxInlineUniform*Size|*Alignment|nonCoherentAtomSize",
      limit);
}

std::string exact_bytes(std::uint64_t bytes) {
  const std::uint64_t next_power = std::bit_floor(bytes) << 1;  // Zero past the largest.
  const bool falls_short = next_power > bytes && next_power - bytes <= next_power / kShortfallShare;
  return falls_short ? concat(format_bytes(next_power), " - ", format_bytes(next_power - bytes)) : format_bytes(bytes);
}

}  // namespace

std::string vendor_title(std::uint32_t vendor_id) {
  static const std::map<std::uint32_t, std::string_view> kTitles{
      {kAmdVendor, "AMD"},           {kAppleVendor, "Apple"},
      {kArmVendor, "Arm"},           {kBroadcomVendor, "Broadcom"},
      {kGoogleVendor, "Google"},     {kImaginationVendor, "Imagination"},
      {kIntelVendor, "Intel"},       {kMesaVendor, "Mesa"},
      {kNvidiaVendor, "NVIDIA"},     {kMicrosoftVendor, "Microsoft"},
      {kQualcommVendor, "Qualcomm"}, {kSamsungVendor, "Samsung"},
      {kVivanteVendor, "Vivante"},   {kVeriSiliconVendor, "VeriSilicon"}};
  const auto title = kTitles.find(vendor_id);
  return title != kTitles.end() ? std::string(title->second) : formatted("0x{:04x}", vendor_id);
}

std::string_view limit_title(std::string_view limit) {
  static const std::map<std::string_view, std::string_view> kTitles{
      {"buffer_bytes", "Largest buffer that passed"},
      {"binding_bytes", "Largest binding that passed"},
      {"subgroup_size", "Subgroup size"},
      {"subgroupSize", "Default subgroup size"},
      {"minSubgroupSize", "Smallest subgroup"},
      {"maxSubgroupSize", "Largest subgroup"},
      {"maxBufferSize", "Largest buffer"},
      {"maxMemoryAllocationSize", "Largest allocation"},
      {"maxStorageBufferRange", "Largest storage binding"},
      {"maxUniformBufferRange", "Largest uniform binding"},
      {"maxPushConstantsSize", "Push constants"},
      {"maxComputeSharedMemorySize", "Shared memory of a workgroup"},
      {"maxComputeWorkGroupInvocations", "Invocations in a workgroup"},
      {"maxComputeWorkGroupCount[0]", "Workgroups in x"},
      {"maxComputeWorkGroupCount[1]", "Workgroups in y"},
      {"maxComputeWorkGroupCount[2]", "Workgroups in z"},
      {"maxMemoryAllocationCount", "Allocations at once"},
      {"minStorageBufferOffsetAlignment", "Alignment of a storage binding"},
      {"minMemoryMapAlignment", "Alignment of mapped memory"}};
  const auto title = kTitles.find(limit);
  return title != kTitles.end() ? title->second : limit;
}

std::string format_limit(std::string_view limit, std::uint64_t value) {
  return counts_bytes(limit) ? exact_bytes(value) : grouped_digits(value);
}

std::string grouped_digits(std::uint64_t number) {
  constexpr int kGroup = 3;
  std::string digits = std::to_string(number);
  for (auto at = std::ssize(digits) - kGroup; at > 0; at -= kGroup) {
    digits.insert(static_cast<std::size_t>(at), ",");
  }
  return digits;
}

}  // namespace vkvet
