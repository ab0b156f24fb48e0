// Numbers are base-128 varints, and containers start with their length. A string is written out the first time, and
// later by its number: the same ids recur in every variant.

#include "quirks/evidence/codec.hpp"

#include <bit>
#include <limits>
#include <tuple>
#include <unordered_map>

#include "base/core/strings.hpp"

namespace vkvet {
namespace {

template <class T, class U>
concept Is = std::same_as<std::remove_const_t<T>, U>;

// clang-format off
auto fields(Is<Device> auto& x) {
  return std::tie(x.name, x.vendor_id, x.device_id, x.type, x.api_version, x.driver_id, x.driver_version, x.driver_info,
                  x.driver_uuid, x.pipeline_cache_uuid, x.os, x.kernel);
}
auto fields(Is<Subject> auto& x) { return std::tie(x.device, x.setup, x.capabilities.features, x.capabilities.limits); }
auto fields(Is<Pass> auto& x) {
  return std::tie(x.when, x.size.bytes, x.size.columns, x.case_id, x.shader, x.median_ns, x.low_ns, x.high_ns,
                  x.buffer_bytes, x.binding_bytes, x.tuning);
}
auto fields(Is<Failure> auto& x) {
  return std::tie(x.when, x.case_id, x.run_id, x.shader, x.outcome, x.detail, x.attempts, x.failures);
}
auto fields(Is<VariantEvidence> auto& x) {
  return std::tie(x.when, x.features, x.decides, x.reduced_precision, x.passes, x.failures, x.timeouts);
}
auto fields(Is<Finding> auto& x) { return std::tie(x.when, x.case_bytes, x.value, x.result_id); }
auto fields(Is<EngineNote> auto& x) { return std::tie(x.when, x.text, x.cures); }
auto fields(Is<Evidence> auto& x) {
  return std::tie(x.subject, x.first, x.last, x.described, x.described_by, x.families, x.findings, x.engines);
}
auto fields(Is<Fault> auto& x) {
  return std::tie(x.family, x.variant, x.failure, x.driver_version, x.blamed, x.suspected);
}
auto fields(Is<Version> auto& x) {
  return std::tie(x.numbers[0], x.numbers[1], x.numbers[2], x.numbers[3], x.devel, x.text);
}
auto fields(Is<VersionRange> auto& x) { return std::tie(x.from, x.fixed_in); }
auto fields(Is<Match> auto& x) {
  return std::tie(x.vendors, x.drivers, x.device_ids, x.names, x.architectures, x.types, x.os, x.versions, x.kernels,
                  x.api, x.setup);
}
auto fields(Is<Effect> auto& x) {
  return std::tie(x.deny, x.deny_variants, x.cap, x.subgroup_size, x.allow, x.ignore_rules);
}
auto fields(Is<Rule> auto& x) {
  return std::tie(x.name, x.is_override, x.symptom, x.kind, x.reproduced, x.evidence, x.advice, x.match, x.exceptions,
                  x.effect, x.case_id, x.min_speedup, x.affects, x.resets_gpu);
}
// clang-format on

template <class T>
concept Optional = Is<T, std::optional<typename T::value_type>>;
template <class T>
concept Map = requires { typename T::mapped_type; };

constexpr std::size_t kChecksumBytes = 16;
// A short file must not unpack into a huge value.
constexpr std::size_t kMostDecodedBytes = std::size_t{128} << 20;

[[noreturn]] void throw_damaged() { throw FormatError(FormatError::Kind::kDamaged, "a record is damaged"); }

std::string seal_of(std::string_view bytes) { return format_digits(checksum(bytes), kChecksumBytes, 16); }

class Writer {
 public:
  template <class T>
  void write(const T& value) {
    if constexpr (std::integral<T> || std::is_enum_v<T>) {
      write_number(static_cast<std::uint64_t>(value));
    } else if constexpr (std::floating_point<T>) {
      write_number(std::bit_cast<std::uint64_t>(value));
    } else if constexpr (Is<T, std::string>) {
      write_string(value);
    } else if constexpr (Optional<T>) {
      write(value.has_value());
      if (value) {
        write(*value);
      }
    } else if constexpr (std::ranges::range<T>) {
      write(value.size());
      for (const auto& item : value) {
        write(item);
      }
    } else if constexpr (requires { value.second; }) {
      write(value.first);
      write(value.second);
    } else {
      std::apply([this](const auto&... field) { (this->write(field), ...); }, fields(value));
    }
  }

  std::string sealed() const { return bytes_ + seal_of(bytes_); }

 private:
  void write_number(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
      bytes_ += static_cast<char>(value | 0x80);
    }
    bytes_ += static_cast<char>(value);
  }

  void write_string(std::string_view text) {
    const auto [entry, is_new] = strings_.try_emplace(text, strings_.size());
    write_number(is_new ? text.size() * 2 : entry->second * 2 + 1);
    bytes_ += is_new ? text : "";
  }

  std::string bytes_{static_cast<char>(kPolicyFormatVersion)};
  std::unordered_map<std::string_view, std::size_t> strings_;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <class T>
  void read(T& value) {
    if constexpr (std::integral<T>) {
      value = static_cast<T>(read_number(std::numeric_limits<T>::max()));
    } else if constexpr (Is<T, Outcome>) {
      value = static_cast<Outcome>(read_number(kOutcomeNames.size() - 1));
    } else if constexpr (std::floating_point<T>) {
      value = std::bit_cast<T>(read_number(std::numeric_limits<std::uint64_t>::max()));
    } else if constexpr (Is<T, std::string>) {
      value = read_string();
    } else if constexpr (Optional<T>) {
      if (read_number(1) != 0) {
        read(value.emplace());
      }
    } else if constexpr (Map<T>) {
      for (std::size_t count = read_count(sizeof(typename T::value_type)); count > 0; --count) {
        read(value.try_emplace(value.end(), std::string(read_string()))->second);
      }
    } else if constexpr (std::ranges::range<T>) {
      value.resize(read_count(sizeof(typename T::value_type)));
      for (auto& item : value) {
        read(item);
      }
    } else {
      std::apply([this](auto&... field) { (this->read(field), ...); }, fields(value));
    }
  }

  bool at_end() const { return rest_.empty(); }

 private:
  std::uint64_t read_number(std::uint64_t most) {
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < rest_.size() && i < 10; ++i) {
      const auto byte = static_cast<unsigned char>(rest_[i]);
      value |= std::uint64_t{byte & 0x7fU} << 7 * i;
      if (byte < 0x80) {
        if (value > most) {
          break;
        }
        rest_.remove_prefix(i + 1);
        return value;
      }
    }
    throw_damaged();
  }

  std::size_t read_count(std::size_t item_bytes) {
    const std::size_t count = read_number(rest_.size());
    spend(count * item_bytes);
    return count;
  }

  std::string_view read_string() {
    const std::uint64_t tag = read_number(std::numeric_limits<std::uint32_t>::max());
    std::size_t index = tag / 2;
    if (tag % 2 == 0 && tag / 2 <= rest_.size()) {
      index = strings_.size();
      strings_.push_back(rest_.substr(0, tag / 2));
      rest_.remove_prefix(tag / 2);
    } else if (tag % 2 == 0 || index >= strings_.size()) {
      throw_damaged();
    }
    spend(strings_[index].size() + sizeof(std::string_view));
    return strings_[index];
  }

  void spend(std::size_t bytes) {
    decoded_bytes_ += bytes;
    if (decoded_bytes_ > kMostDecodedBytes) {
      throw_damaged();
    }
  }

  std::string_view rest_;
  std::vector<std::string_view> strings_;
  std::size_t decoded_bytes_ = 0;
};

template <class T>
std::string encode(const T& value) {
  Writer writer;
  writer.write(value);
  return writer.sealed();
}

template <class T>
T decode(std::string_view bytes) {
  check_sealed(bytes);
  Reader reader(bytes.substr(1, bytes.size() - 1 - kChecksumBytes));
  T value;
  reader.read(value);
  if (!reader.at_end()) {
    throw_damaged();
  }
  return value;
}

}  // namespace

void check_sealed(std::string_view bytes) {
  if (bytes.size() <= kChecksumBytes || !bytes.ends_with(seal_of(bytes.substr(0, bytes.size() - kChecksumBytes)))) {
    throw_damaged();
  }
  if (static_cast<std::uint8_t>(bytes[0]) > kPolicyFormatVersion) {
    throw FormatError(FormatError::Kind::kNewer, "a record was written by a newer vkvet: upgrade this one");
  }
}

std::string encode_evidence(const Evidence& evidence) { return encode(evidence); }
Evidence decode_evidence(std::string_view bytes) { return decode<Evidence>(bytes); }

std::string encode_rules(std::span<const Rule> rules) { return encode(rules); }
std::vector<Rule> decode_rules(std::string_view bytes) { return decode<std::vector<Rule>>(bytes); }

std::string encode_faults(std::span<const Fault> faults) { return encode(faults); }
std::vector<Fault> decode_faults(std::string_view bytes) { return decode<std::vector<Fault>>(bytes); }

}  // namespace vkvet
