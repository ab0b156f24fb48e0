#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/text/text.hpp"
#include "db/import/report.hpp"
#include "db/reports/capabilities.hpp"
#include "db/search/search.hpp"
#include "db/store/history.hpp"
#include "quirks/formats/run_json.hpp"
#include "tests/import/fixtures.hpp"
#include "tests/support/sandbox.hpp"

namespace vkvet {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Report invented(std::uint32_t device_id, std::uint32_t major, std::uint64_t buffer_bytes) {
  Report report = read_reports(fixture("gpuinfo.json")).reports.at(0);
  report.device.name = formatted("GPU {}", device_id);
  report.device.device_id = device_id;
  report.device.driver_version = major << 22;
  report.capabilities.limits["maxBufferSize"] = buffer_bytes;
  report.capabilities.memory_types.clear();
  return report;
}

void store(History& history, const std::vector<Report>& reports) {
  Transaction db = history.write();
  CapabilityWriter writer(db);
  for (const Report& report : reports) {
    writer.add_report(report.device, report.capabilities, report.format);
  }
  writer.flush();
  db.commit();
}

std::string run_file(const std::string& started) {
  Run run{.started = started, .device = invented(1, 25, 1).device};
  run.capabilities.coopmat_shapes = {{16, 16, 16, "f16", "f16", "f32", "f32"}};
  run.results = {{.case_id = "add/type=f32/a=8/b=8", .variant = "portable", .family = "add/type=f32"}};
  run.id = make_run_id(run);
  return dump_json(runs_document({&run, 1}));
}

TEST(CapabilityStore, GivesBackWhatWasStoredAcrossBlocksAndTransactions) {
  const Sandbox sandbox;
  History history(sandbox.home());
  std::vector<Report> reports;
  for (std::uint32_t id = 1; id <= CapabilityWriter::kBlockRows + 20; ++id) {
    reports.push_back(invented(id, 25, UINT64_MAX - id % 7));
  }
  reports.back().capabilities.coopmat_shapes = {{16, 8, 32, "s8", "u8", "s32", "s32", "workgroup", true, 128}};
  store(history, {reports.begin(), reports.begin() + 5});
  store(history, reports);
  for (const std::size_t row : {1, 5, 6, 1023, 1024, 1044}) {
    EXPECT_EQ(load_capabilities(history.read(), static_cast<std::int64_t>(row)).capabilities,
              reports[row - 1].capabilities);
  }
  EXPECT_EQ(search_capabilities(history.read(), {"maxBufferSize=0xffffffffffffffff"}).total, 1044 / 7);
}

TEST(Search, ShowsEachGpusNewestMatchAndWhereItEnds) {
  const Sandbox sandbox;
  History history(sandbox.home());
  store(history,
        {invented(1, 9, 8ULL << 30), invented(1, 24, 4ULL << 30), invented(1, 25, 1 << 30), invented(2, 25, 1)});
  const auto search = [&](const Search& wanted) -> Json { return search_capabilities(history.read(), wanted); };

  const Json answer = search({"coopmat maxBufferSize >= 4GiB radv"});
  ASSERT_EQ(answer.at("total"), 1);
  const Json& hit = answer.at("devices").at(0);
  EXPECT_EQ(hit.at("device").at("driver").at("version"), "24.0.0");
  EXPECT_EQ(hit.at("since"), "9.0.0");
  EXPECT_EQ(hit.at("newest_lacks"), "25.0.0");
  EXPECT_EQ(hit.at("values").at(0), 4ULL << 30);

  for (const auto& [terms, builds] : std::map<std::string, int>{{"", 4},
                                                                {"maxBufferSize>4GiB", 1},
                                                                {"maxBufferSize<1.1GB", 2},
                                                                {"sparseBinding", 0},
                                                                {"sparseBinding=0", 4},
                                                                {"anv", 0},
                                                                {"subgroup_shuffle gpu 25.", 2},
                                                                {"subgroup_ballot", 0},
                                                                {"VK_KHR_maintenance4", 4}}) {
    EXPECT_EQ(search({terms, true}).at("total"), builds) << terms;
  }
  EXPECT_EQ(search({"", true, 3, 2}).at("devices").size(), 1);
}

TEST(Import, OneBuildFromFourFormatsIsOneRowInAnyOrder) {
  std::vector<std::string> names{"profile.json", "summary.txt", "full.txt", "gpuinfo.json"};
  for (int turn = 0; turn < 4; ++turn) {
    const Sandbox sandbox;
    History history(sandbox.home());
    for (const std::string& name : names) {
      store(history, read_reports(fixture(name)).reports);
    }
    const Json answer = search_capabilities(history.read(), {"radv", true});
    ASSERT_EQ(answer.at("total"), 1) << names.front();
    const StoredDevice stored = find_device(history.read(), answer.at("devices").at(0).at("key").get<std::string>());
    EXPECT_EQ(stored.device, read_reports(fixture("gpuinfo.json")).reports.at(0).device);
    EXPECT_THAT(load_capabilities(history.read(), stored.row).sources, ElementsAre("gpuinfo", "profile", "vulkaninfo"));
    std::ranges::rotate(names, names.begin() + 1);
  }
}

TEST(Import, NamesWhatItRejectsStoresTheRestAndIsIdempotent) {
  const Sandbox sandbox;
  std::filesystem::create_directories(sandbox.path("in/deeper"));
  sandbox.write("in/deeper/report", fixture("gpuinfo.json"));
  sandbox.write("in/run.json", run_file("2027-01-01T00:00:00Z"));
  sandbox.write("in/undated.json", run_file("yesterday"));
  sandbox.write("in/notes.txt", "hello");
  sandbox.write("in/.hidden", "hello");

  const Finished first = sandbox.vkvet({"import", "--json", "in", "absent", "-"}, fixture("summary.txt"));
  EXPECT_EQ(first.exit_code, 2);
  for (const char* reason : {"notes.txt: no device found", "undated.json: run", "cannot read absent"}) {
    EXPECT_THAT(first.err, HasSubstr(reason));
  }
  EXPECT_EQ(first.json().at("rejected").size(), 3);
  EXPECT_EQ(first.json().at("reports").at("new"), 3);
  EXPECT_EQ(first.json().at("runs").at("new"), 1);

  const Finished again = sandbox.vkvet({"import", "in/deeper", "in/run.json"});
  EXPECT_EQ(again.exit_code, 0);
  EXPECT_THAT(again.out, HasSubstr("Runs: 0 new, 1 known. Capability reports: 0 new, 1 known."));

  EXPECT_THAT(sandbox.vkvet({"search", "16x16x16/c=f32"}).out, HasSubstr("GPU 1"));
  EXPECT_EQ(sandbox.vkvet({"search", "--json", "16x16x16/c=f16"}).json().at("total"), 0);
  const Finished typo = sandbox.vkvet({"search", "VK_KHR_cooperative_matrx"});
  EXPECT_EQ(typo.exit_code, 2);
  EXPECT_THAT(typo.err, HasSubstr("Near it: VK_KHR_cooperative_matrix"));
}

}  // namespace
}  // namespace vkvet
