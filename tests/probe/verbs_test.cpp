// devices, probe, diff and repro as a user meets them.

#include "tests/probe/probe_test.hpp"

namespace vkvet {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

const Json kBrokenCoopmat{{"at", "vkCmdDispatch"}, {"capability", kSpirvCoopmat}, {"do", "drop"}};
const Words kBothProducts = cases({kProduct + "@portable", kProduct + "@coopmat"});

Json gpu(const std::string& name, int uuid) { return {{"identity", {{"name", name}, {"type", 2}, {"uuid", uuid}}}}; }

Json mesa(int minor, const Json& faults = Json::array()) {
  return {{"identity", {{"version", 25 << 22 | minor << 12}, {"info", formatted("Mesa 25.{}.0", minor)}}},
          {"faults", faults}};
}

class Verbs : public ProbeTest {
 protected:
  Words device_names(const Words& options = {}) const {
    Words names;
    const Json listing = sandbox.vkvet(Words{"devices", "--json"} + options).json();
    for (const Json& item : listing.at("devices")) {
      names.push_back(item.at("device").at("name"));
    }
    return names;
  }

  void expect_refusal(const Words& command, int exit_code, const std::string& cause) const {
    const Finished finished = sandbox.vkvet(command);
    EXPECT_EQ(finished.exit_code, exit_code) << join(command, " ");
    EXPECT_THAT(finished.err, HasSubstr(cause));
  }
};

TEST_F(Verbs, SearchesAsTheLoaderDoesAndAddsLavapipeOnlyWithoutAGpu) {
  sandbox.environment["VK_DRIVER_FILES"] = "";
  sandbox.environment["VK_LOADER_DRIVERS_SELECT"] = "lavapipe.json,simulated*";  // Not this machine's own drivers.
  sandbox.environment["XDG_DATA_DIRS"] = sandbox.path("share");
  EXPECT_THAT(device_names(), ElementsAre(HasSubstr("llvmpipe")));
  expect_refusal({"ci", "--case", kAdd}, 3, "no GPU");

  simulated_driver(sandbox, gpu("Simulated", 1), "share/vulkan/icd.d/simulated");
  simulated_driver(sandbox, gpu("Simulated", 1), "share/vulkan/icd.d/simulated-again");
  EXPECT_THAT(device_names(), ElementsAre("Simulated"));
}

TEST_F(Verbs, ADriverThatCrashesOnLoadHidesNoOther) {
  const Json crash{{"faults", {{{"at", "vkCreateInstance"}, {"do", "segfault"}}}}};
  const Words drivers{"--driver", simulated_driver(sandbox, crash), "--driver", lavapipe_manifest()};
  const Finished finished = sandbox.vkvet(Words{"probe", "--json", "--rounds", "1", "--case", kAdd} + drivers);
  EXPECT_THAT(finished.err, HasSubstr("signal 11"));
  EXPECT_THAT(outcomes(read_runs_document(finished.json()).at(0)), ElementsAre("pass"));
  EXPECT_EQ(finished.exit_code, 3);
}

TEST_F(Verbs, TwinGpusAreProbedApartInAnyOrder) {
  const std::string first = simulated_driver(sandbox, gpu("Twin (simulated)", 1), "first");
  const std::string second = simulated_driver(sandbox, gpu("Twin (simulated)", 2), "second");
  sandbox.environment["VK_DRIVER_FILES"] = concat(lavapipe_manifest().string(), ":", second, ":", first);
  EXPECT_THAT(device_names(), ElementsAre("Twin (simulated)", "Twin (simulated)", HasSubstr("llvmpipe")));
  EXPECT_THAT(device_names({"--device", "2"}), ElementsAre(HasSubstr("llvmpipe")));
  const Finished finished = sandbox.vkvet({"probe", "--json", "--rounds", "1", "--case", kAdd, "--device", "twin"});
  EXPECT_THAT(read_runs_document(finished.json()), SizeIs(2));
}

TEST_F(Verbs, ImplicitLayersAreOff) {
  simulate(gpu("Changed by a layer", 1));
  sandbox.environment.erase("VK_LOADER_LAYERS_ALLOW");
  EXPECT_THAT(device_names(), ElementsAre(HasSubstr("llvmpipe")));
}

TEST_F(Verbs, BadInputNamesItsCauseAndWritesNothing) {
  expect_refusal({"probe", "--case", "matmul/a=f16"}, 2, "matmul/a=f16");
  expect_refusal({"probe", "--case", "add/type=f32/a=99999999999x99999999999/b=1"}, 2, "99999999999");
  expect_refusal({"probe", "--case", kProduct + "@nonesuch"}, 2, "portable");
  expect_refusal({"probe", "--case", "nonesuch*"}, 3, "matmul");
  expect_refusal({"probe", "--suite", "huge"}, 2, "quick");
  expect_refusal({"probe", "--budget", "nan"}, 2, "seconds");
  expect_refusal({"probe", "--tuning", "tile"}, 2, "NAME=NUMBER");
  expect_refusal({"probe", "--device", "nonesuch"}, 2, "llvmpipe");
  expect_refusal({"probe", "--output", "missing/runs.json"}, 2, "missing/runs.json");
  expect_refusal({"probe", "--driver", "missing.json"}, 2, "missing.json");
  expect_refusal({"probe", "--driver", sandbox.write("bad.json", "{}")}, 2, "not a Vulkan driver manifest");
  const std::string stale =
      R"({"file_format_version": "1.0.0", "ICD": {"library_path": "libgone.so", "api_version": "1.3.0"}})";
  expect_refusal({"probe", "--driver", sandbox.write("stale.json", stale)}, 3, "libgone.so");
  expect_refusal({"diff", "1.0", "2.0"}, 2, "1.0");
  expect_refusal({"repro", kAdd}, 2, "no failure");
  EXPECT_FALSE(fs::exists(sandbox.home()));

  sandbox.environment["VKVET_HOME"] = sandbox.write("file", "") + "/home";
  expect_refusal({"probe", "--case", kAdd}, 3, "file/home");
  sandbox.environment["VK_DRIVER_FILES"] = "missing.json";
  expect_refusal({"devices"}, 3, "no Vulkan device");
}

TEST_F(Verbs, ACaseNamedInFullIsNeverTooSlow) {
  inject({{"at", "vkCmdDispatch"}, {"do", "take"}, {"us_per_group", 20000}});
  const vkvet::Run picked = probe({"--suite", "quick", "--budget", "0.001", "--case", "matmul/*m=256*@portable"});
  ASSERT_THAT(outcomes(picked), ElementsAre("skipped"));
  EXPECT_THAT(picked.results[0].detail, HasSubstr("too slow"));
  EXPECT_THAT(outcomes(probe({"--budget", "0.001", "--case", picked.results[0].id()})), ElementsAre("pass"));
}

TEST_F(Verbs, EachRoundIsAFreshProcessWithTheTuningThatWon) {
  inject({{"at", "vkCreateDevice"}});
  const vkvet::Run run =
      probe({"--case", kProduct + "@portable", "--rounds", "3", "--tune", "20", "--output", "runs.json"});
  EXPECT_THAT(run.results.at(0).rounds_us, SizeIs(3));
  EXPECT_EQ(run.results[0].attempts, 4);
  EXPECT_THAT(read_fault_log(log()), SizeIs(3));
  EXPECT_THAT(read_runs_document(parse_json(text_of(sandbox.path("runs.json")))), ElementsAre(run));
}

TEST_F(Verbs, TheFullSuiteShrinksAFailingShape) {
  inject({{"at", "vkCmdDispatch"}, {"capability", kSpirvCoopmat}, {"words", {{2, 2, UINT32_MAX}}}, {"do", "drop"}});
  const vkvet::Run run = probe({"--suite", "full", "--case", "matmul/a=f16/b=f16/m=5/n=9/k=3@coopmat"});
  EXPECT_THAT(run.results.at(0).detail, HasSubstr("shrunk to matmul/a=f16/b=f16/m=1/n=2/k=1"));
  EXPECT_EQ(run.results.at(1).id(), "matmul/a=f16/b=f16/m=1/n=2/k=1@portable");
}

TEST_F(Verbs, DiffNamesWhatBrokeAndSlowedBetweenVersions) {
  const auto taking = [](int us) { return Json{{"at", "vkCmdDispatch"}, {"do", "take"}, {"us", us}}; };
  simulate(mesa(1, Json::array({taking(2000)})));
  const vkvet::Run old_run = probe(kBothProducts + Words{"--rounds", "3", "--output", "old.json"});
  simulate(mesa(2, {kBrokenCoopmat, taking(4000)}));
  const vkvet::Run new_run = probe(kBothProducts + Words{"--rounds", "3"});

  const Finished versions = sandbox.vkvet({"diff", "25.1.0", "25.2.0", "--json"});
  EXPECT_EQ(versions.exit_code, 1);
  EXPECT_EQ(versions.json()["broken"][0]["subject"], kProduct + "@coopmat");
  EXPECT_NEAR(versions.json()["slower"][0]["ratio"].get<double>(), 2, 0.01);
  const Finished backwards = sandbox.vkvet({"diff", new_run.id.substr(0, 8), "old.json"});
  EXPECT_EQ(backwards.exit_code, 0);
  EXPECT_THAT(backwards.out, AllOf(HasSubstr("Fixed: 1"), HasSubstr("Faster: 1")));
  EXPECT_EQ(sandbox.vkvet({"diff", old_run.id, old_run.id}).exit_code, 0);
  expect_refusal({"diff", "25.1.0", "25.3.0"}, 2, "25.2.0");
  expect_refusal({"diff", old_run.id, probe(cases({kAdd})).id}, 3, "no result");
}

TEST_F(Verbs, ReproBundlesAFailureWithACommandThatRepeatsIt) {
  inject(kBrokenCoopmat);
  sandbox.environment["LP_NATIVE_VECTOR_WIDTH"] = "256";
  sandbox.environment["LP_NOTES"] = "/home/ada/it's";
  const vkvet::Run run = probe(kBothProducts + Words{"--seed", "42"});
  const Json written = sandbox.vkvet({"repro", run.id, "--output", "bug/", "--json"}).json();
  EXPECT_THAT(written.at("files").get<Words>(),
              AllOf(testing::Contains("plan.json"), testing::Contains(HasSubstr(".spv"))));
  const std::string readme = text_of(sandbox.path("bug/README.txt"));
  EXPECT_THAT(readme, AllOf(HasSubstr("index 0 (unwritten)"), HasSubstr("lavapipe"), HasSubstr("--seed 42")));
  EXPECT_THAT(readme + text_of(sandbox.path("bug/run.json")), Not(HasSubstr("/home/ada")));
  expect_refusal({"repro", kProduct, "--output", "bug"}, 2, "exists already");

  sandbox.environment["PATH"] = concat((install_folder() / "bin:").string(), std::getenv("PATH"));
  const std::string command(split(std::string_view(readme).substr(readme.find("env ")), '\n').front());
  EXPECT_THAT(sandbox.run({"sh", "-c", command}).out, HasSubstr("wrong (5 of 5)"));
}

}  // namespace
}  // namespace vkvet
