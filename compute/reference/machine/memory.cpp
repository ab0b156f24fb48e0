#include "compute/reference/machine/memory.hpp"

#include <algorithm>

#include "base/text/text.hpp"
#include "compute/reference/machine/refusals.hpp"

namespace vkvet::reference {
namespace {

template <class T>
T load(const void* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

std::uint32_t load_bits(const std::byte* at, std::uint32_t bytes) {
  if (bytes == 4) {
    return load<std::uint32_t>(at);
  }
  return bytes == 2 ? load<std::uint16_t>(at) : load<std::uint8_t>(at);
}

Word load_word(const std::byte* data, const std::uint16_t* codes, std::uint64_t at, std::uint32_t bytes) {
  if (bytes == 4) {
    return {load<std::uint32_t>(data + at), load<Doubt>(codes + at / 2)};
  }
  return {load_bits(data + at, bytes), bytes == 2 ? codes[at / 2] : low_code(spread(codes[at / 2]))};
}

void store_word(std::byte* data, std::uint16_t* codes, std::uint64_t at, std::uint32_t bytes, Word word) {
  std::uint16_t& code = codes[at / 2];
  if (bytes == 4) {
    std::memcpy(data + at, &word.bits, 4);
    std::memcpy(&code, &word.doubt, 4);
  } else if (bytes == 2) {
    std::memcpy(data + at, &word.bits, 2);
    code = static_cast<std::uint16_t>(word.doubt);
  } else {
    // Two bytes share a code. It stays open for the neighbour's sake, but writing either byte initialises both.
    data[at] = static_cast<std::byte>(word.bits);
    const Doubt neighbour = is_undefined(spread(code)) ? kExact : spread(code);
    code = static_cast<std::uint16_t>(worse(neighbour, spread(low_code(word.doubt))));
  }
}

template <class T>
void gather_exact(const std::byte* start, LaneList lanes, const std::uint64_t* offsets, std::uint64_t displacement,
                  std::uint32_t* bits, Doubt* doubts) {
  for (const std::uint32_t lane : lanes) {
    bits[lane] = load<T>(start + (offsets[lane] + displacement));
    doubts[lane] = kExact;
  }
}

}  // namespace

Memory::Memory(const Program& program, std::uint64_t most_bytes)
    : program_(&program),
      most_pages_(most_bytes / sizeof(Page)),
      shared_bytes_(program.shared_bytes),
      shared_codes_((program.shared_bytes + 1) / 2) {}

void Memory::reset_shared() {
  std::ranges::fill(shared_bytes_, std::byte{0});
  for (const Region& region : program_->regions) {
    if (region.kind == Region::Kind::kShared) {
      std::ranges::fill(std::span(shared_codes_).subspan(region.start / 2, (region.bytes + 1) / 2),
                        static_cast<std::uint16_t>(region.initially));
    }
  }
}

const std::byte* Memory::original(const Region& region) const {
  const Dispatch& dispatch = *program_->dispatch;
  return region.is_in_buffer() ? dispatch.buffers[region.buffer].bytes.data() + region.start
                               : dispatch.push_constants.data();
}

Memory::Page* Memory::find_page(PageKey key) const {
  if (key != last_key_) {
    const auto found = pages_.find(key);
    last_key_ = key;
    last_page_ = found != pages_.end() ? found->second.get() : nullptr;
  }
  return last_page_;
}

Memory::Page& Memory::page_to_write(std::size_t buffer, std::uint64_t at) {
  const PageKey key = key_of(buffer, at);
  if (find_page(key) == nullptr) {
    if (pages_.size() >= most_pages_) {
      throw Undecided(formatted("a workgroup writes more than {}", format_bytes(most_pages_ * kPageBytes)));
    }
    last_page_ = pages_.emplace(key, std::make_unique<Page>()).first->second.get();
    const auto rest = program_->dispatch->buffers[buffer].bytes.subspan(at / kPageBytes * kPageBytes);
    std::ranges::copy(rest.first(std::min<std::size_t>(rest.size(), kPageBytes)), last_page_->bytes.begin());
    undo_log_.emplace_back(key, nullptr);
  } else if (!last_page_->is_in_undo_log) {
    undo_log_.emplace_back(key, std::make_unique<Page>(*last_page_));
  }
  last_page_->is_in_undo_log = true;
  return *last_page_;
}

Word Memory::read(const Region& region, std::uint64_t offset, std::uint32_t bytes) const {
  const std::uint64_t at = region.start + offset;
  if (region.kind == Region::Kind::kShared) {
    return load_word(shared_bytes_.data(), shared_codes_.data(), at, bytes);
  }
  if (const Page* page = region.may_change ? find_page(key_of(region.buffer, at)) : nullptr) {
    return load_word(page->bytes.data(), page->codes.data(), at % kPageBytes, bytes);
  }
  return {load_bits(original(region) + offset, bytes), kExact};
}

void Memory::write(const Region& region, std::uint64_t offset, std::uint32_t bytes, Word word) {
  const std::uint32_t only_lane = 0;
  scatter(region, {&only_lane, 1}, &offset, 0, bytes, &word.bits, &word.doubt);
}

void Memory::scatter(const Region& region, LaneList lanes, const std::uint64_t* offsets, std::uint64_t displacement,
                     std::uint32_t bytes, const std::uint32_t* bits, const Doubt* doubts) {
  const std::uint64_t start = region.start + displacement;
  if (region.kind == Region::Kind::kShared) {
    std::byte* data = shared_bytes_.data();
    std::uint16_t* codes = shared_codes_.data();
    for (const std::uint32_t lane : lanes) {
      store_word(data, codes, start + offsets[lane], bytes, {bits[lane], doubts[lane]});
    }
    return;
  }
  Page* page = nullptr;
  std::uint64_t page_number = 0;
  for (const std::uint32_t lane : lanes) {
    const std::uint64_t at = start + offsets[lane];
    if (page == nullptr || at / kPageBytes != page_number) {
      page = &page_to_write(region.buffer, at);
      page_number = at / kPageBytes;
    }
    store_word(page->bytes.data(), page->codes.data(), at % kPageBytes, bytes, {bits[lane], doubts[lane]});
    std::uint64_t& flags = page->written[at % kPageBytes / kFlagsInWord];
    const std::uint64_t now_written = ((std::uint64_t{1} << bytes) - 1) << at % kFlagsInWord;
    has_rewritten_ |= (flags & now_written) != 0;
    flags |= now_written;
  }
}

bool Memory::gather(const Region& region, LaneList lanes, const std::uint64_t* offsets, std::uint64_t displacement,
                    std::uint32_t bytes, std::uint32_t* bits, Doubt* doubts) const {
  if (!region.may_change && region.kind != Region::Kind::kShared) {
    const auto narrow = bytes == 2 ? gather_exact<std::uint16_t> : gather_exact<std::uint8_t>;
    const auto gather = bytes == 4 ? gather_exact<std::uint32_t> : narrow;
    gather(original(region), lanes, offsets, displacement, bits, doubts);
    return false;
  }
  Doubt any = kExact;
  const auto gather = [&](auto read_at) {
    for (const std::uint32_t lane : lanes) {
      const Word word = read_at(offsets[lane] + displacement);
      bits[lane] = word.bits;
      doubts[lane] = word.doubt;
      any |= word.doubt;
    }
  };
  if (region.kind == Region::Kind::kShared) {
    gather([=, data = shared_bytes_.data(), codes = shared_codes_.data(), start = region.start](std::uint64_t offset) {
      return load_word(data, codes, start + offset, bytes);
    });
  } else {
    gather([&](std::uint64_t offset) { return read(region, offset, bytes); });
  }
  return any != kExact;
}

void Memory::keep_writes() {
  for (const auto& entry : undo_log_) {
    pages_.at(entry.first)->is_in_undo_log = false;
  }
  undo_log_.clear();
}

void Memory::undo() {
  for (auto& [key, page] : undo_log_) {
    if (page) {
      pages_[key] = std::move(page);
    } else {
      pages_.erase(key);
    }
  }
  undo_log_.clear();
  last_key_ = ~PageKey{0};
}

void Memory::append_writes(PageKey key, const Page& page, std::vector<WrittenBytes>& runs) {
  const std::size_t buffer = key >> kPageNumberBits;
  const std::uint64_t page_start = (key - key_of(buffer, 0)) * kPageBytes;
  for (std::size_t at = 0; at < kPageBytes;) {
    const std::uint64_t flags = page.written[at / kFlagsInWord] >> at % kFlagsInWord;
    if ((flags & 1) == 0) {
      at += flags == 0 ? kFlagsInWord - at % kFlagsInWord : std::countr_zero(flags);
      continue;
    }
    const bool continues = !runs.empty() && runs.back().buffer == buffer &&
                           runs.back().offset + runs.back().bytes.size() == page_start + at;
    if (!continues) {
      runs.push_back({.buffer = buffer, .offset = page_start + at});
    }
    WrittenBytes& run = runs.back();
    const auto written = std::span(page.bytes).subspan(at, std::countr_one(flags));
    run.bytes.insert(run.bytes.end(), written.begin(), written.end());
    run.doubts.resize(run.bytes.size());
    for (std::uint16_t& code : std::span(run.doubts).last(written.size())) {
      code = page.codes[at++ / 2];
    }
  }
}

std::vector<WrittenBytes> Memory::take_writes() {
  std::vector<PageKey> keys;
  keys.reserve(pages_.size());
  for (const auto& entry : pages_) {
    keys.push_back(entry.first);
  }
  std::ranges::sort(keys);
  std::vector<WrittenBytes> runs;
  for (const PageKey key : keys) {
    append_writes(key, *pages_.at(key), runs);
  }
  pages_.clear();
  undo_log_.clear();
  last_key_ = ~PageKey{0};
  return runs;
}

}  // namespace vkvet::reference
