#pragma once

#include <vulkan/vulkan_core.h>

#include <memory>
#include <optional>

#include "base/os/mapped_file.hpp"

namespace vkvet::capture {

// Where a device can put what the layer wants to keep.
struct HostMemory {
  VkDevice device = VK_NULL_HANDLE;
  VkPhysicalDeviceMemoryProperties types{};
  // A software driver takes the process down with it, so it must write straight into the files.
  bool imports_files = false;
};

// A buffer of zeros for the device to copy into, and the file in which its contents end up.
class HostBuffer {
 public:
  // Null if there is no memory or disk space for it.
  static std::unique_ptr<HostBuffer> create(const HostMemory& host, const std::filesystem::path& file,
                                            std::uint64_t bytes);

  ~HostBuffer();
  HostBuffer(const HostBuffer&) = delete;
  HostBuffer& operator=(const HostBuffer&) = delete;

  VkBuffer handle() const { return buffer_; }
  std::uint64_t size() const { return bytes_; }

  // What the device has written at the start by now.
  std::uint32_t first_word() const;

  // Brings the file up to date. Calls no Vulkan function.
  void save() const;

 private:
  HostBuffer(VkDevice device, std::filesystem::path file, std::uint64_t bytes)
      : device_(device), file_(std::move(file)), bytes_(bytes) {}

  bool allocate(const HostMemory& host);

  VkDevice device_;
  std::filesystem::path file_;
  std::uint64_t bytes_;
  std::optional<MappedFile> imported_;
  VkBuffer buffer_ = VK_NULL_HANDLE;
  VkDeviceMemory memory_ = VK_NULL_HANDLE;
  void* contents_ = nullptr;
};

// Replaces a file's contents, without waiting for the disk. A reader never sees a part of them.
void write_record(const std::filesystem::path& file, std::string_view bytes);

}  // namespace vkvet::capture
