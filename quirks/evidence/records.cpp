#include "quirks/evidence/records.hpp"

#include "base/core/codec.hpp"
#include "base/core/strings.hpp"
#include "quirks/evidence/fields.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kChecksumDigits = 16;

// Eight bytes at a time, since a device's record has hundreds of kilobytes and is checked at every opening. Each step
// can be undone, so a change within one word always changes the result. The library may link no hash library.
std::uint64_t word_checksum(std::string_view bytes) {
  constexpr std::uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  std::uint64_t sum = checksum(bytes.substr(bytes.size() - bytes.size() % sizeof sum)) + bytes.size();
  for (; bytes.size() >= sizeof sum; bytes.remove_prefix(sizeof sum)) {
    std::uint64_t word = 0;
    bytes.copy(reinterpret_cast<char*>(&word), sizeof word);
    sum = (sum ^ word) * kOddMultiplier;
    sum ^= sum >> 32;
  }
  return sum;
}

std::string checksum_digits(std::string_view bytes, std::uint8_t format) {
  return format_digits(format == 1 ? checksum(bytes) : word_checksum(bytes), kChecksumDigits, 16);
}

template <class T>
std::string to_record(const T& value) {
  return make_record(encode(value));
}

template <class T>
T from_record(std::string_view record) {
  return decode<T>(record_body(record), kMostDecodedBytes);
}

}  // namespace

std::string make_record(std::string_view body) {
  std::string record(1, static_cast<char>(kPolicyFormatVersion));
  record += body;
  record += checksum_digits(record, kPolicyFormatVersion);
  return record;
}

std::string_view record_body(std::string_view record, std::uint8_t format) {
  if (record.size() <= kChecksumDigits) {
    throw_damaged_record();
  }
  const std::string_view checked = record.substr(0, record.size() - kChecksumDigits);
  if (!record.ends_with(checksum_digits(checked, format)) || static_cast<std::uint8_t>(checked.front()) != format) {
    throw_damaged_record();
  }
  return checked.substr(1);
}

std::string encode_evidence(const Evidence& evidence) { return to_record(evidence); }
Evidence decode_evidence(std::string_view record) { return from_record<Evidence>(record); }

std::string encode_rules(std::span<const Rule> rules) { return to_record(rules); }
std::vector<Rule> decode_rules(std::string_view record) { return from_record<std::vector<Rule>>(record); }

std::string encode_version_faults(const VersionFaults& version) { return to_record(version); }
VersionFaults decode_version_faults(std::string_view record) { return from_record<VersionFaults>(record); }

std::string encode_setup(const Setup& setup) { return to_record(setup); }
Setup decode_setup(std::string_view record) { return from_record<Setup>(record); }

}  // namespace vkvet
