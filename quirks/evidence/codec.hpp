#pragma once

// The bytes that evidence, faults and rules are stored as: a version, the value, and a checksum of both.

#include <stdexcept>

#include "quirks/evidence/fault.hpp"

namespace vkvet {

// Of these bytes and of policy.db. Any change to a stored struct needs a new one.
inline constexpr std::uint8_t kPolicyFormatVersion = 1;

class FormatError : public std::runtime_error {
 public:
  enum class Kind { kMissing, kUnreadable, kNoDatabase, kForeign, kNewer, kDamaged };

  FormatError(Kind error_kind, const std::string& message) : std::runtime_error(message), kind(error_kind) {}

  Kind kind;
};

// Checks only the version and the checksum. This and the decoders throw FormatError.
void check_sealed(std::string_view bytes);

std::string encode_rules(std::span<const Rule> rules);
std::vector<Rule> decode_rules(std::string_view bytes);

std::string encode_faults(std::span<const Fault> faults);
std::vector<Fault> decode_faults(std::string_view bytes);

}  // namespace vkvet
