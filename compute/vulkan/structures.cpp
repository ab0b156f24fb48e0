#include "compute/vulkan/structures.hpp"

#include <algorithm>
#include <cstring>

#include "base/text/text.hpp"

namespace vkvet {
namespace {

bool has_feature(const Structure& structure, std::string_view feature) {
  return structure.holds_features && std::ranges::count(structure.members, feature, &Member::name) > 0;
}

}  // namespace

bool is_core_feature(std::string_view feature, std::uint32_t version) {
  return std::ranges::any_of(all_structures(), [&](const Structure& structure) {
    return structure.core_version != 0 && structure.core_version <= version && has_feature(structure, feature);
  });
}

std::vector<std::string_view> features_of_extension(std::string_view extension) {
  std::vector<std::string_view> features;
  for (const Structure& structure : all_structures()) {
    if (structure.holds_features && std::ranges::count(split(structure.extensions, ' '), extension) > 0) {
      std::ranges::transform(structure.members, std::back_inserter(features), &Member::name);
    }
  }
  std::erase(features, "");
  return features;
}

std::string extension_with_feature(std::string_view feature, const Capabilities& capabilities) {
  for (const Structure& structure : all_structures()) {
    for (const std::string_view extension : split(structure.extensions, ' ')) {
      if (has_feature(structure, feature) && capabilities.extensions.contains(extension)) {
        return std::string(extension);
      }
    }
  }
  throw std::invalid_argument(concat("no extension of this device has the feature ", feature));
}

StructureChain::StructureChain(bool features, std::uint32_t version,
                               const decltype(Capabilities::extensions)& extensions) {
  VkBaseOutStructure* last = nullptr;
  for (const Structure& structure : all_structures()) {
    const bool provided = structure.core_version != 0
                              ? version >= structure.core_version
                              : std::ranges::any_of(split(structure.extensions, ' '),
                                                    [&](std::string_view name) { return extensions.contains(name); });
    if (provided && structure.holds_features == features) {
      links_.push_back({&structure, std::vector<std::byte>(structure.bytes)});
      auto* added = reinterpret_cast<VkBaseOutStructure*>(links_.back().memory.data());
      added->sType = structure.type;
      if (last != nullptr) {
        last->pNext = added;
      }
      last = added;
    }
  }
}

void StructureChain::copy_to(Capabilities& capabilities) const {
  for (const auto& [structure, memory] : links_) {
    for (const Member& member : structure->members) {
      for (std::size_t at = 0; at < member.bytes; at += member.element_bytes) {
        std::uint64_t value = 0;
        std::memcpy(&value, &memory[member.offset + at], member.element_bytes);
        const std::string name = member.bytes == member.element_bytes
                                     ? std::string(member.name)
                                     : formatted("{}[{}]", member.name, at / member.element_bytes);
        if (structure->holds_features) {
          capabilities.features[name] |= value != 0;
        } else if (member.kind == Member::kUnsigned || static_cast<std::int32_t>(value) >= 0) {
          capabilities.limits[name] = std::max(capabilities.limits[name], value);
        }
      }
    }
  }
}

void StructureChain::keep_only(std::span<const std::string_view> features) {
  for (auto& [structure, memory] : links_) {
    for (const Member& member : structure->members) {
      if (std::ranges::find(features, member.name) == features.end()) {
        std::memset(&memory[member.offset], 0, member.bytes);
      }
    }
  }
}

}  // namespace vkvet
