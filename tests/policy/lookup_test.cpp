// policy.db, from its writer to the C library. VKVET_DAMAGED_FILES and VKVET_SWAPS lengthen the trials.

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <atomic>
#include <fstream>
#include <random>
#include <set>
#include <thread>

#include "base/core/codec.hpp"
#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "quirks/evidence/fields.hpp"
#include "quirks/lookup/database.hpp"
#include "quirks/lookup/identity.hpp"
#include "quirks/snapshot/snapshot.hpp"
#include "tests/policy/scenario.hpp"
#include "tests/support/sandbox.hpp"

namespace vkvet {
namespace {

struct LaterEvidence : Evidence {
  std::map<std::string, std::vector<double>> models;
};

}  // namespace

template <>
struct Fields<LaterEvidence> {
  static void list(auto& evidence, auto field) {
    field("models", evidence.models);
    Fields<Evidence>::list(evidence, field);
  }
};

namespace {

namespace fs = std::filesystem;

constexpr std::string_view kAllUnknown = "coopmat unknown, fp16 unknown, portable unknown";
constexpr std::string_view kFromFixture = "coopmat deny, fp16 allow, vector allow";

int count_from(const char* variable, int otherwise) {
  const char* value = std::getenv(variable);
  return value != nullptr ? std::stoi(value) : otherwise;
}

struct Lookup {
  vkvet_status status = VKVET_OK;
  std::string answers;
};

Lookup look_up(const fs::path& file, const Subject& subject = simulated_gpu()) {
  const vkvet_device device = to_c_device(subject.device, subject.capabilities);
  vkvet_policy* policy = nullptr;
  const vkvet_status status = vkvet_open(file.c_str(), &device, &policy);
  const vkvet_choice choice = vkvet_pick(policy, "matmul", 1000, 1, 0);
  const std::string answers =
      concat("coopmat ", vkvet_verdict_name(vkvet_feature(policy, "coopmat").verdict), ", fp16 ",
             vkvet_verdict_name(vkvet_feature(policy, "fp16").verdict), ", ",
             choice.variant != nullptr ? choice.variant : "none", " ", vkvet_verdict_name(choice.decision.verdict));
  vkvet_close(policy);
  return {status, answers};
}

void write_snapshot(const fs::path& file, const std::vector<Run>& runs, const std::vector<Rule>& rules = {}) {
  SnapshotWriter writer(file);
  writer.set_rules(rules);
  for (const Evidence& build : evidence_by_build(runs)) {
    writer.put(build);
  }
  writer.commit();
}

Run failing_run(std::uint32_t minor = 1) {
  return simulated_run({kPlain.takes(9), kVector.takes(5), kHalf.takes(1), kMatrix.ends(Outcome::kCrash)}, 1,
                       simulated_gpu(minor));
}

std::string bytes_of(const fs::path& file) { return read_file(file, 1 << 24); }

std::string mutated(std::string bytes, std::minstd_rand& random) {
  const auto place = [&] { return random() % bytes.size(); };
  switch (random() % 8) {
    case 0:
      return bytes.substr(0, place());
    case 1:
      return bytes.replace(place(), 64, std::string(64, static_cast<char>(random())));
    default:
      // Most of a small file is unused, and zero.
      for (auto changes = 1 + random() % 3; changes > 0;) {
        if (char& byte = bytes[place()]; byte != 0 || random() % 64 == 0) {
          byte = static_cast<char>(byte ^ (random() % 2 == 0 ? 1U << random() % 8 : random()));
          --changes;
        }
      }
      return bytes;
  }
}

// policy-1.db holds failing_run() and a rule that caps maxBufferSize.
TEST(Lookup, ReadsAFileOfFormat1) {
  EXPECT_EQ(look_up(VKVET_POLICY_FIXTURE).answers, kFromFixture);
  EXPECT_EQ(verify_snapshot(VKVET_POLICY_FIXTURE).builds, 1);
  const vkvet_device device = to_c_device(simulated_gpu().device, {});
  vkvet_policy* policy = nullptr;
  ASSERT_EQ(vkvet_open(VKVET_POLICY_FIXTURE, &device, &policy), VKVET_OK);
  EXPECT_EQ(vkvet_feature(policy, "bf16").verdict, VKVET_UNSUPPORTED);
  EXPECT_EQ(vkvet_feature(policy, nullptr).verdict, VKVET_UNKNOWN);
  EXPECT_EQ(vkvet_limit(policy, "maxBufferSize").value, 4096);
  EXPECT_EQ(vkvet_limit(policy, "maxBufferSize").source, VKVET_SOURCE_RULE);
  EXPECT_EQ(vkvet_limit(policy, "other").source, VKVET_SOURCE_DEFAULT);
  const vkvet_choice choice = vkvet_pick(policy, "matmul", 1, 1, VKVET_PICK_REDUCED_PRECISION);
  EXPECT_STREQ(choice.variant, "half");
  EXPECT_EQ(vkvet_tuning(&choice, "tile", 1), 64);
  EXPECT_EQ(vkvet_tuning(&choice, "til", 1), 1);
  vkvet_close(policy);
  EXPECT_EQ(vkvet_open(VKVET_POLICY_FIXTURE, nullptr, &policy), VKVET_ERROR_ARGUMENT);
  EXPECT_EQ(policy, nullptr);
}

TEST(Lookup, NewerBuildsInheritFailuresAsTheFileIsEdited) {
  const Sandbox box;
  const fs::path file = box.path("odd ?#% name.db");
  write_snapshot(file, {simulated_run({kPlain.takes(1)}, 2, simulated_gpu(3))});
  write_snapshot(file, {failing_run(2)});
  EXPECT_EQ(look_up(file, simulated_gpu(1)).answers, kAllUnknown);
  EXPECT_EQ(look_up(file, simulated_gpu(3)).answers, "coopmat deny, fp16 unknown, portable allow");
  EXPECT_EQ(look_up(file, simulated_gpu(4)).answers, "coopmat deny, fp16 unknown, portable unknown");
  SnapshotWriter writer(file);
  writer.erase(summarize(failing_run(2)).key());
  writer.commit();
  EXPECT_EQ(look_up(file, simulated_gpu(4)).answers, kAllUnknown);
}

// What a later vkvet might write: each record of evidence has one more field, and the file one more table.
TEST(Lookup, ReadsAFileThatHasGainedAFieldAndATable) {
  const Sandbox box;
  const fs::path file = box.path("policy.db");
  write_snapshot(file, {failing_run()});
  const LaterEvidence later{{summarize(failing_run())}, {{"matmul", {1.5, 2.5}}}};
  {
    Database draft(file, Database::Mode::kDraft);
    draft.query("UPDATE builds SET evidence = ?", {make_record(encode(later))});
    draft.query("CREATE TABLE later(anything)");
  }
  EXPECT_EQ(look_up(file).answers, kFromFixture);
  EXPECT_EQ(verify_snapshot(file).builds, 1);
}

TEST(Lookup, SaysThatADeviceIsBroken) {
  const Sandbox box;
  write_snapshot(box.path("policy.db"), {simulated_run({of_kernel(kCanary, kPlain.ends(Outcome::kCrash))})});
  const vkvet_device device = to_c_device(simulated_gpu().device, {});
  vkvet_policy* policy = nullptr;
  EXPECT_EQ(vkvet_health(policy).state, VKVET_HEALTH_UNKNOWN);
  ASSERT_EQ(vkvet_open(box.path("policy.db").c_str(), &device, &policy), VKVET_OK);
  EXPECT_EQ(vkvet_health(policy).state, VKVET_HEALTH_BROKEN);
  EXPECT_THAT(vkvet_health(policy).reason, testing::HasSubstr("canary@portable: crash"));
  vkvet_close(policy);
}

TEST(Snapshot, APulledFileAddsEvidenceAndRulesButNoOverrides) {
  const Sandbox box;
  write_snapshot(box.path("pulled.db"), {failing_run()},
                 {{.name = "theirs", .effect = {.deny_variants = {"*@vector"}}},
                  {.name = "override", .is_override = true, .effect = {.deny = {"fp16"}}}});
  write_snapshot(box.path("policy.db"), {simulated_run({kMatrix.takes(0.5)}, 2)});
  SnapshotWriter writer(box.path("policy.db"));
  writer.merge_file(box.path("pulled.db"));
  EXPECT_EQ(look_up(box.path("policy.db")).answers, "coopmat allow, fp16 unknown, coopmat allow");
  writer.commit();
  EXPECT_EQ(look_up(box.path("policy.db")).answers, "coopmat deny, fp16 allow, portable allow");
}

TEST(Lookup, ABadFileIsAnErrorAndIsLeftAlone) {
  const Sandbox box;
  Database(box.path("foreign.db"), Database::Mode::kDraft).query("CREATE TABLE notes(text)");
  box.write("newer.db", bytes_of(VKVET_POLICY_FIXTURE));
  Database(box.path("newer.db"), Database::Mode::kDraft).query("PRAGMA user_version = 3");
  box.write("text.db", std::string(2000, 'x'));
  box.write("empty.db", "");
  mkfifo(box.path("pipe").c_str(), 0600);
  const auto files = [&] { return std::set<fs::path>(fs::directory_iterator(box.path("")), {}); };
  const auto before = files();
  for (const auto& [name, status] : {std::pair{"missing.db", VKVET_ERROR_MISSING},
                                     {"foreign.db", VKVET_ERROR_FOREIGN},
                                     {"newer.db", VKVET_ERROR_NEWER},
                                     {"text.db", VKVET_ERROR_FOREIGN},
                                     {"empty.db", VKVET_ERROR_FOREIGN},
                                     {"pipe", VKVET_ERROR_UNREADABLE},
                                     {".", VKVET_ERROR_UNREADABLE}}) {
    EXPECT_EQ(look_up(box.path(name)).status, status) << name;
    EXPECT_EQ(look_up(box.path(name)).answers, kAllUnknown) << name;
    EXPECT_THROW(verify_snapshot(box.path(name)), InputError) << name;
  }
  EXPECT_EQ(files(), before);
  for (const char* name : {"foreign.db", "newer.db"}) {
    const std::string bytes = bytes_of(box.path(name));
    EXPECT_THROW(write_snapshot(box.path(name), {}), InputError);
    EXPECT_EQ(bytes_of(box.path(name)), bytes);
  }
  EXPECT_TRUE(SnapshotWriter(box.path("text.db")).started_empty());
}

TEST(Lookup, ReadsFromAReadOnlyFolder) {
  const Sandbox box;
  fs::create_directory(box.path("locked"));
  const fs::path file = box.write("locked/policy.db", bytes_of(VKVET_POLICY_FIXTURE));
  fs::permissions(file, fs::perms::owner_read);
  fs::permissions(file.parent_path(), fs::perms::owner_read | fs::perms::owner_exec);
  const auto changed = fs::last_write_time(file.parent_path());
  EXPECT_EQ(look_up(file).answers, kFromFixture);
  EXPECT_EQ(fs::last_write_time(file.parent_path()), changed);
  fs::permissions(file.parent_path(), fs::perms::owner_all);
}

// The parameter is the file's format.
class DamagedFile : public testing::TestWithParam<int> {};

INSTANTIATE_TEST_SUITE_P(Formats, DamagedFile, testing::Values(1, kPolicyFormatVersion));

TEST_P(DamagedFile, GivesAnErrorOrTheRightAnswers) {
  const Sandbox box;
  const fs::path file = box.write("damaged.db", bytes_of(VKVET_POLICY_FIXTURE));
  if (GetParam() != 1) {
    upgrade_snapshot(file);
    fs::remove(box.path("damaged.db.lock"));
  }
  ASSERT_EQ(Database(file, Database::Mode::kSnapshot).format(), GetParam());
  const std::string whole = bytes_of(file);
  std::minstd_rand random(1);
  std::map<std::string, int> seen;
  for (int i = count_from("VKVET_DAMAGED_FILES", 500); i > 0; --i) {
    std::ofstream(file, std::ios::binary) << mutated(whole, random);
    const auto [status, answers] = look_up(file);
    ++seen[status == VKVET_OK ? "read" : "refused"];
    ASSERT_EQ(answers, status == VKVET_OK ? kFromFixture : kAllUnknown) << i;
    try {
      verify_snapshot(file);
      ASSERT_EQ(status, VKVET_OK) << i;
    } catch (const InputError&) {
      ++seen["failed verification"];
    }
  }
  EXPECT_GT(seen["refused"], seen["read"]) << testing::PrintToString(seen);
  EXPECT_EQ(std::distance(fs::directory_iterator(box.path("")), {}), 1);
}

TEST(Lookup, ARecordOfNonsenseWithAValidChecksumIsRefusedOrHarmless) {
  const std::string sealed = encode_evidence(summarize(failing_run()));
  std::minstd_rand random(1);
  int refused = 0;
  for (int i = count_from("VKVET_DAMAGED_FILES", 500); i > 0; --i) {
    const std::string body = mutated(std::string(record_body(sealed)), random);
    try {
      const Evidence evidence = decode_evidence(make_record(body));
      EXPECT_NE(picked(derive_policy(simulated_gpu(), {}, evidence)), "coopmat/allow");
    } catch (const FormatError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

TEST(Lookup, ReadersSeeTheOldSnapshotOrTheNewAndNeverAMixture) {
  const Sandbox box;
  const fs::path file = box.path("policy.db");
  const auto swap = [&](int turn) {
    if (turn % 2 == 0) {
      write_snapshot(file, {failing_run()});
    } else {
      write_snapshot(file, {simulated_run({kMatrix.takes(1)})}, {{.name = "rule", .effect = {.deny = {"fp16"}}}});
    }
  };
  swap(0);
  std::atomic<int> writers = 2;
  const auto write = [&] {
    for (int turn = count_from("VKVET_SWAPS", 20) / 2; turn > 0; --turn) {
      swap(turn);
    }
    --writers;
  };
  const std::jthread first(write);
  const std::jthread second(write);
  std::set<std::string> seen{look_up(file).answers};
  while (writers > 0) {
    seen.insert(look_up(file).answers);
  }
  EXPECT_THAT(seen,
              testing::IsSubsetOf<std::string>({std::string(kFromFixture), "coopmat allow, fp16 deny, coopmat allow"}));
}

}  // namespace
}  // namespace vkvet
