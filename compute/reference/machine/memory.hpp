#pragma once

#include <array>
#include <cstring>
#include <memory>
#include <unordered_map>

#include "compute/reference/execution.hpp"
#include "compute/reference/machine/lanes.hpp"
#include "compute/reference/machine/program.hpp"

namespace vkvet::reference {

// Up to four bytes, with their doubt in bit form.
struct Word {
  std::uint32_t bits = 0;
  Doubt doubt = kExact;
};

// The memory that a workgroup sees: its shared variables, and the dispatch's buffers under the pages that it wrote.
// Accesses have 1, 2 or 4 bytes, are aligned to that, and lie inside their region.
class Memory {
 public:
  Memory(const Program& program, std::uint64_t most_bytes);

  void reset_shared();

  Word read(const Region& region, std::uint64_t offset, std::uint32_t bytes) const;
  // Throws Undecided if the written pages outgrow the budget.
  void write(const Region& region, std::uint64_t offset, std::uint32_t bytes, Word word);

  // Reads for each lane at `offsets[lane] + displacement`. Returns whether any of the doubts is not exact.
  bool gather(const Region& region, LaneList lanes, const std::uint64_t* offsets, std::uint64_t displacement,
              std::uint32_t bytes, std::uint32_t* bits, Doubt* doubts) const;

  // Writes for each lane, as gather() reads.
  void scatter(const Region& region, LaneList lanes, const std::uint64_t* offsets, std::uint64_t displacement,
               std::uint32_t bytes, const std::uint32_t* bits, const Doubt* doubts);

  // Whether a byte of a buffer has ever been written while it held an earlier write.
  bool has_rewritten() const { return has_rewritten_; }

  // Makes the writes so far the state that undo() returns to.
  void keep_writes();
  void undo();
  // Returns all that was written to buffers, and forgets it.
  std::vector<WrittenBytes> take_writes();

 private:
  static constexpr std::uint64_t kPageBytes = 256;
  static constexpr std::uint64_t kFlagsInWord = 64;

  struct Page {
    std::array<std::byte, kPageBytes> bytes{};
    std::array<std::uint16_t, kPageBytes / 2> codes{};
    std::array<std::uint64_t, kPageBytes / kFlagsInWord> written{};  // A bit for each byte.
    bool is_in_undo_log = false;
  };

  // The buffer's index and the page's number in one, so that keys sort like addresses.
  using PageKey = std::uint64_t;
  static constexpr int kPageNumberBits = 40;
  static PageKey key_of(std::size_t buffer, std::uint64_t at) { return buffer << kPageNumberBits | at / kPageBytes; }

  static void append_writes(PageKey key, const Page& page, std::vector<WrittenBytes>& runs);
  Page* find_page(PageKey key) const;
  Page& page_to_write(std::size_t buffer, std::uint64_t at);
  // The bytes that the region had before the dispatch.
  const std::byte* original(const Region& region) const;

  const Program* program_;
  std::uint64_t most_pages_;
  std::vector<std::byte> shared_bytes_;
  std::vector<std::uint16_t> shared_codes_;
  std::unordered_map<PageKey, std::unique_ptr<Page>> pages_;
  // Each page that has changed since keep_writes(), as it was then. Null if it did not exist.
  std::vector<std::pair<PageKey, std::unique_ptr<Page>>> undo_log_;
  bool has_rewritten_ = false;
  // Neighbouring lanes mostly look for the same page.
  mutable PageKey last_key_ = ~PageKey{0};
  mutable Page* last_page_ = nullptr;
};

}  // namespace vkvet::reference
