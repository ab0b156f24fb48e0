#include "quirks/formats/run_json.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/core/error.hpp"

namespace vkvet {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<Run> example_runs() {
  Run run{.id = "1", .started = "2027-01-01T00:00:00Z", .device = {.name = "GPU", .vendor_id = 0x10de, .driver_id = 4}};
  run.capabilities.limits["maxMemoryAllocationSize"] = 0x7fff'ffff'ffff'ffff;
  run.results.push_back({.case_id = "add", .variant = "portable", .outcome = Outcome::kPass, .samples_us = {1, 2, 9}});
  return {run};
}

auto refusal_of(const char* pointer, const Json& value) {
  Json document = runs_document(example_runs());
  document[Json::json_pointer(pointer)] = value;
  return [document] { read_runs_document(document); };
}

TEST(RunJson, ReadsWhatItWrote) {
  const Json document = parse_json(dump_json(runs_document(example_runs())));
  EXPECT_EQ(read_runs_document(document), example_runs());
  EXPECT_EQ(document["runs"][0]["results"][0]["median_us"], 2);
  EXPECT_EQ(document["runs"][0]["device"]["driver"]["name"], "nvidia");
  EXPECT_EQ(document["runs"][0]["capabilities"]["limits"]["maxMemoryAllocationSize"], "9223372036854775807");
}

TEST(RunJson, NamesThePlaceOfABadValue) {
  EXPECT_THAT(refusal_of("/runs/0/device/vendor_id", -1),
              ThrowsMessage<InputError>(HasSubstr("/runs/0/device/vendor_id must be a whole number")));
  EXPECT_THAT(refusal_of("/runs/0/results/0/outcome", "fine"),
              ThrowsMessage<InputError>(HasSubstr("/runs/0/results/0/outcome must be one of pass, wrong")));
}

TEST(RunJson, RefusesANewerFormat) {
  EXPECT_THAT(refusal_of("/version", 2), ThrowsMessage<InputError>(HasSubstr("upgrade")));
}

TEST(RunJson, RefusesDeepNesting) {
  EXPECT_THAT([] { parse_json(std::string(100'000, '[')); }, ThrowsMessage<InputError>(HasSubstr("nests deeper")));
}

}  // namespace
}  // namespace vkvet
