#pragma once

// Evidence, faults and rules as stored bytes: the format's version, the encoded value, and a checksum of both.

#include "base/core/format_error.hpp"
#include "quirks/evidence/inheritance.hpp"

namespace vkvet {

// Of these records and of policy.db. A new field or table needs no new version, since readers skip what they do not
// know. Raise it only for a change that would make an older library give an unsafe answer.
inline constexpr std::uint8_t kPolicyFormatVersion = 2;

// A short record must not decode into a huge value.
inline constexpr std::size_t kMostDecodedBytes = std::size_t{128} << 20;

// `body` is an encoded value.
std::string make_record(std::string_view body);

// The encoded value in a record of this format. This and the decoders throw FormatError.
std::string_view record_body(std::string_view record, std::uint8_t format = kPolicyFormatVersion);

// Equal values give equal bytes.
std::string encode_evidence(const Evidence& evidence);
Evidence decode_evidence(std::string_view record);

std::string encode_rules(std::span<const Rule> rules);
std::vector<Rule> decode_rules(std::string_view record);

std::string encode_version_faults(const VersionFaults& version);
VersionFaults decode_version_faults(std::string_view record);

std::string encode_setup(const Setup& setup);
Setup decode_setup(std::string_view record);

}  // namespace vkvet
