#include "bench/server/fleet.hpp"

#include <nlohmann/json.hpp>

#include "base/text/text.hpp"
#include "db/reports/capabilities.hpp"
#include "db/store/history.hpp"
#include "quirks/formats/run_json.hpp"

namespace vkvet {

Fleet::Fleet(std::uint32_t gpus, std::size_t results_per_run)
    : gpus_(gpus),
      results_per_run_(results_per_run),
      capabilities_(dump_json(SyntheticRun{}.make().capabilities)),
      results_{dump_json(SyntheticRun{.results = results_per_run}.make().results),
               dump_json(SyntheticRun{.results = results_per_run, .matrix_fails = true}.make().results)} {}

SyntheticRun Fleet::recipe(std::uint32_t serial) const {
  const std::uint32_t gpu = serial % gpus_;
  const std::uint32_t driver = serial / gpus_ / 10;
  return {
      .gpu = gpu, .driver = driver, .serial = serial, .results = 0, .matrix_fails = gpu % 5 == 0 && driver % 2 == 1};
}

Run Fleet::head(std::uint32_t serial) const {
  Run run = recipe(serial).make();
  run.capabilities = {};
  return run;
}

std::string Fleet::document(std::uint32_t serial) const {
  Json run = head(serial);
  run.erase("results");
  return concat(R"({"version":1,"runs":[{"capabilities":)", capabilities_, R"(,"results":)",
                results_.at(recipe(serial).matrix_fails ? 1 : 0), ",", dump_json(run).substr(1), "]}");
}

void store_reports(const std::filesystem::path& folder, std::uint32_t count) {
  History history(folder);
  Transaction db = history.write();
  CapabilityWriter writer(db);
  for (std::uint32_t report = 0; report < count; ++report) {
    Run run = SyntheticRun{.gpu = 10'000 + report / 12, .driver = report % 12, .results = 0}.make();
    run.capabilities.limits["maxBufferSize"] = std::uint64_t{1} << (29 + report % 7);
    run.capabilities.features["cooperativeMatrix"] = report % 3 == 0;
    writer.add_report(run.device, run.capabilities, "synthetic");
  }
  writer.flush();
  db.commit();
}

}  // namespace vkvet
