#include "probe/capture/layer/host_buffer.hpp"

#include <atomic>
#include <cstring>
#include <fstream>

#include "base/os/this_process.hpp"
#include "probe/capture/layer/calls.hpp"

namespace vkvet::capture {
namespace {

constexpr VkExternalMemoryHandleTypeFlagBits kHostPointer = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;

// The most that Vulkan lets a driver ask of an imported size.
constexpr std::uint64_t kImportGranularity = 1 << 16;

// Reading memory that the host does not cache is many times slower.
std::optional<std::uint32_t> readable_type(const VkPhysicalDeviceMemoryProperties& types, std::uint32_t allowed) {
  constexpr VkMemoryPropertyFlags kCoherent =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  for (const VkMemoryPropertyFlags wanted : {kCoherent | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, kCoherent}) {
    for (std::uint32_t type = 0; type < types.memoryTypeCount; ++type) {
      const bool is_allowed = (allowed & (1U << type)) != 0;
      if (is_allowed && (types.memoryTypes[type].propertyFlags & wanted) == wanted) {
        return type;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::unique_ptr<HostBuffer> HostBuffer::create(const HostMemory& host, const std::filesystem::path& file,
                                               std::uint64_t bytes) {
  std::unique_ptr<HostBuffer> buffer(new HostBuffer(host.device, file, bytes));
  try {
    return buffer->allocate(host) ? std::move(buffer) : nullptr;
  } catch (const std::system_error&) {
    return nullptr;
  }
}

bool HostBuffer::allocate(const HostMemory& host) {
  const VkExternalMemoryBufferCreateInfo external{.sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                  .handleTypes = kHostPointer};
  const VkBufferCreateInfo buffer_info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                       .pNext = host.imports_files ? &external : nullptr,
                                       .size = bytes_,
                                       .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  if (VKVET_NEXT(device_, vkCreateBuffer)(device_, &buffer_info, nullptr, &buffer_) != VK_SUCCESS) {
    buffer_ = VK_NULL_HANDLE;
    return false;
  }
  VkMemoryRequirements needs{};
  VKVET_NEXT(device_, vkGetBufferMemoryRequirements)(device_, buffer_, &needs);
  const std::optional<std::uint32_t> type = readable_type(host.types, needs.memoryTypeBits);
  if (!type) {
    return false;
  }
  VkMemoryAllocateInfo memory_info{
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size, .memoryTypeIndex = *type};
  VkImportMemoryHostPointerInfoEXT import{.sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
                                          .handleType = kHostPointer};
  if (host.imports_files) {
    memory_info.allocationSize = (needs.size + kImportGranularity - 1) / kImportGranularity * kImportGranularity;
    imported_.emplace(MappedFile::create(file_, memory_info.allocationSize));
    contents_ = imported_->bytes().data();
    import.pHostPointer = contents_;
    memory_info.pNext = &import;
  }
  if (VKVET_NEXT(device_, vkAllocateMemory)(device_, &memory_info, nullptr, &memory_) != VK_SUCCESS) {
    memory_ = VK_NULL_HANDLE;
    return false;
  }
  if (!imported_) {
    if (VKVET_NEXT(device_, vkMapMemory)(device_, memory_, 0, VK_WHOLE_SIZE, 0, &contents_) != VK_SUCCESS) {
      return false;
    }
    std::memset(contents_, 0, bytes_);
  }
  return VKVET_NEXT(device_, vkBindBufferMemory)(device_, buffer_, memory_, 0) == VK_SUCCESS;
}

HostBuffer::~HostBuffer() {
  VKVET_NEXT(device_, vkDestroyBuffer)(device_, buffer_, nullptr);
  VKVET_NEXT(device_, vkFreeMemory)(device_, memory_, nullptr);
}

std::uint32_t HostBuffer::first_word() const {
  return std::atomic_ref(*static_cast<std::uint32_t*>(contents_)).load(std::memory_order_acquire);
}

void HostBuffer::save() const {
  if (!imported_) {
    write_record(file_, {static_cast<const char*>(contents_), bytes_});
  }
}

void write_record(const std::filesystem::path& file, std::string_view bytes) {
  static std::atomic<unsigned> drafts;
  const std::filesystem::path draft =
      file.parent_path() / ("draft-" + std::to_string(process_id()) + "-" + std::to_string(drafts++));
  std::ofstream stream(draft, std::ios::binary);
  stream << bytes;
  stream.close();
  if (std::error_code ignored; stream) {
    std::filesystem::rename(draft, file, ignored);
  }
}

}  // namespace vkvet::capture
