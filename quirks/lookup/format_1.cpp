// In format 1 a struct is its fields in a fixed order, without names. Numbers are base-128, and a container starts with
// its length. Text is written out the first time, and later by its number.

#include "quirks/lookup/format_1.hpp"

#include <bit>

#include "base/core/fields.hpp"
#include "base/core/record_bytes.hpp"
#include "base/core/strings.hpp"
#include "quirks/lookup/reader.hpp"
#include "quirks/model/privacy.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {
namespace {

constexpr std::uint8_t kFormat = 1;

// The only release that wrote this format, and so the vkvet of every measurement in it.
constexpr std::string_view kWrittenBy = "0.1.0";

class Reader {
 public:
  explicit Reader(std::string_view record) : bytes_(record_body(record, kFormat), kMostDecodedBytes) {}

  template <class T>
  T read_whole() {
    T value;
    read(value);
    bytes_.expect_end();
    return value;
  }

 private:
  void read_all(auto&... fields) { (read(fields), ...); }

  template <class T>
  void read(T& value) {
    if constexpr (std::integral<T>) {
      value = static_cast<T>(bytes_.take_varint());
    } else if constexpr (field_kinds::Optional<T>) {
      if (bytes_.take_varint() != 0) {
        read(value.emplace());
      }
    } else if constexpr (field_kinds::Map<T>) {
      for (std::size_t count = read_count(sizeof(typename T::value_type)); count > 0; --count) {
        std::string key;
        read(key);
        read(value[key]);
      }
    } else {
      value.resize(read_count(sizeof(typename T::value_type)));
      for (auto& item : value) {
        read(item);
      }
    }
  }

  void read(double& value) { value = std::bit_cast<double>(bytes_.take_varint()); }

  void read(Outcome& outcome) {
    const std::uint64_t number = bytes_.take_varint();
    expect_sound_record(number < kOutcomeNames.size());
    outcome = static_cast<Outcome>(number);
  }

  // An even number is twice the length of a new text. An odd one is twice the index of an earlier text, and one.
  void read(std::string& text) {
    const std::uint64_t header = bytes_.take_varint();
    std::size_t index = header / 2;
    if (header % 2 == 0) {
      index = texts_.size();
      texts_.push_back(bytes_.take(header / 2));
    }
    expect_sound_record(index < texts_.size());
    text = texts_[index];
    bytes_.spend(text.size() + sizeof(std::string_view));
  }

  void read(SharedText& shared) {
    std::string text;
    read(text);
    shared = text;
  }

  void read(Device& device) {
    read_all(device.name, device.vendor_id, device.device_id, device.type, device.api_version, device.driver_id,
             device.driver_version, device.driver_info, device.driver_uuid, device.pipeline_cache_uuid, device.os,
             device.kernel);
  }

  void read(Pass& pass) {
    read_all(pass.origin.when, pass.size.bytes, pass.size.columns, pass.case_id, pass.origin.shader, pass.median_ns,
             pass.low_ns, pass.high_ns, pass.buffer_bytes, pass.binding_bytes, pass.tuning);
    pass.origin.tool = tool_;
    pass.rounds = pass.high_ns != 0 ? kLeastRounds : 1;  // Their number was not kept.
  }

  void read(Failure& failure) {
    read_all(failure.origin.when, failure.case_id, failure.run_id, failure.origin.shader, failure.outcome,
             failure.detail, failure.attempts, failure.failures);
    failure.origin.tool = tool_;
  }

  void read(VariantEvidence& variant) {
    Stamp newest_run = 0;
    std::vector<Failure> lone_hangs;
    read_all(newest_run, variant.features, variant.decides, variant.reduced_precision, variant.passes, variant.failures,
             lone_hangs);
    variant.tool = tool_;
    for (Failure& hang : lone_hangs) {
      const Pass* pass = variant.find_pass(hang.case_id);
      hang.clean_tries = pass != nullptr && pass->origin.when > hang.origin.when ? 1 : 0;
      variant.failures.push_back(std::move(hang));
    }
  }

  void read(Finding& finding) { read_all(finding.when, finding.case_bytes, finding.value, finding.result_id); }

  void read(EngineNote& note) { read_all(note.when, note.text, note.cures); }

  void read(Evidence& evidence) {
    Subject& subject = evidence.subject;
    read_all(subject.device, subject.setup, subject.capabilities.features, subject.capabilities.limits, evidence.first,
             evidence.last, evidence.described, evidence.described_by, evidence.families, evidence.findings,
             evidence.engines);
  }

  void read(Version& version) {
    for (std::uint32_t& number : version.numbers) {
      read(number);
    }
    read_all(version.devel, version.text);
  }

  void read(VersionRange& range) { read_all(range.from, range.fixed_in); }

  void read(Match& match) {
    read_all(match.vendors, match.drivers, match.device_ids, match.names, match.architectures, match.types, match.os,
             match.versions, match.kernels, match.api, match.setup);
  }

  void read(Effect& effect) {
    read_all(effect.deny, effect.deny_variants, effect.cap, effect.subgroup_size, effect.allow, effect.ignore_rules);
  }

  void read(Rule& rule) {
    read_all(rule.name, rule.is_override, rule.symptom, rule.kind, rule.reproduced, rule.evidence, rule.advice,
             rule.match, rule.exceptions, rule.effect, rule.case_id, rule.min_speedup, rule.affects, rule.resets_gpu);
  }

  std::size_t read_count(std::size_t item_bytes) {
    const std::uint64_t count = bytes_.take_varint();
    bytes_.spend_on_items(count, item_bytes);
    return count;
  }

  RecordBytes bytes_;
  std::vector<std::string_view> texts_;
  std::uint64_t tool_ = tool_order(kWrittenBy);
};

// Fills in what format 1 left to the reader.
void complete(Evidence& evidence) {
  evidence.subject.setup = documented_setup(evidence.subject.device, evidence.subject.setup);
  for (auto& [family, variants] : evidence.families) {
    for (auto& [name, variant] : variants) {
      variant.features = features_used(name, variant.features, variant.tool);
      for (Failure& failure : variant.failures) {
        failure.features = variant.features;
        failure.detail = without_folders(failure.detail);
      }
    }
  }
  for (auto& [key, note] : evidence.engines) {
    note.engine = text_before(key, ' ');
  }
}

}  // namespace

std::vector<Rule> read_format_1_rules(Database& database, std::string_view name) {
  const std::string record = read_rules_row(database, name);
  return Reader(record).read_whole<std::vector<Rule>>();
}

std::vector<Evidence> read_format_1_builds(Database& database) {
  database.check_integrity();
  std::map<std::string, Evidence> by_key;
  for (const Database::Row& row : database.query("SELECT evidence FROM builds")) {
    auto evidence = Reader(row[0]).read_whole<Evidence>();
    complete(evidence);
    merge(by_key[evidence.key()], evidence);
  }
  std::vector<Evidence> builds;
  builds.reserve(by_key.size());
  for (auto& [key, evidence] : by_key) {
    builds.push_back(std::move(evidence));
  }
  return builds;
}

}  // namespace vkvet
