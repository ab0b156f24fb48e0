#pragma once

// The `buffers` of a manifest.

#include <functional>

#include "compute/cases/manifest/case_files.hpp"

namespace vkvet {

// Memory, and what keeps it.
struct SharedBytes {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;
};

// A buffer at one size. Its contents are made only when they are needed.
struct CaseBuffer {
  std::uint64_t bytes = 0;
  std::uint64_t address = 0;  // Where push constants expect it.
  bool is_scratch = false;    // Variants may leave different values in it.
  std::function<SharedBytes()> contents;
  std::shared_ptr<const MappedFile> file;             // Null unless the contents are a file.
  std::shared_ptr<const MappedFile> recorded_output;  // May be null.
};

std::vector<CaseBuffer> read_buffers(const ManifestField& buffers, const SizeParameters& parameters, CaseFiles& files);

// An address for a buffer that is unlike any small numbers, and unlike those of other buffers and other `series`.
std::uint64_t made_up_address(std::size_t buffer, std::uint64_t series = 0);

}  // namespace vkvet
