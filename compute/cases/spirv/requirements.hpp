#pragma once

// What a module asks of a device, whatever it is dispatched with.

#include <set>

#include "compute/cases/spirv/declarations.hpp"
#include "quirks/matching/rule.hpp"

namespace vkvet {

// Gathers what to enable on one device, and keeps the first thing that the device lacks.
class Requirements {
 public:
  // The device must outlive this.
  explicit Requirements(const Subject& device) : device_(&device) {}

  void lack(const std::string& what);
  void need_feature(const std::string& feature_or_extension, std::string_view purpose);
  void need_limit(const std::string& name, std::uint64_t amount, std::string_view unit);
  // Its capabilities and extensions, its version and layouts, and what its atomics and float modes need.
  void need_module(const Declarations& declared, std::span<const std::uint32_t> spirv);

  const std::string& lacking() const { return lacking_; }
  const std::set<std::string>& enabled() const { return enabled_; }

 private:
  void need_declared(const reference::Instruction& declaration);
  void need_float_mode(const reference::Instruction& mode);
  void need_atomics(const Declarations& declared);
  void need_valid(std::span<const std::uint32_t> spirv);

  const Subject* device_;
  std::string lacking_;
  std::set<std::string> enabled_;
};

}  // namespace vkvet
