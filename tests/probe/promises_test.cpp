// Each check of a promise outside shaders fails on a driver that breaks that promise, and no other does.

#include "tests/probe/probe_test.hpp"

namespace vkvet {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Promises : public ProbeTest {
 protected:
  // Each as "ID: OUTCOME: DETAIL".
  Words broken() const {
    Words failures;
    for (const Result& result : probe(cases({"promise"})).results) {
      if (result.outcome != Outcome::kPass) {
        failures.push_back(concat(result.id(), ": ", to_string(result.outcome), ": ", result.detail));
      }
    }
    return failures;
  }
};

TEST_F(Promises, ASimulatedBreachFailsItsOwnCheck) {
  for (const char* check : {"binding_offsets", "mapping", "imported_host_memory", "push_descriptors",
                            "timeline_semaphores", "transfer_queue", "memory_budget"}) {
    simulate({{"broken_promise", check}});
    EXPECT_THAT(broken(), ElementsAre(HasSubstr(concat("of=", check, "@portable: wrong"))));
  }
}

// Nothing is injected here.
TEST_F(Promises, AnOldLavapipeReallyBreaksItsMappingAlignment) {
  const Finished installed = sandbox.run({VKVET_SOURCE "/tests/support/lavapipe.sh", "25.0.5"});
  if (installed.exit_code != 0) {
    GTEST_SKIP() << "the older lavapipe cannot be installed: " << installed.err;
  }
  sandbox.environment["VK_DRIVER_FILES"] = trimmed(installed.out);
  sandbox.environment["XDG_RUNTIME_DIR"] = sandbox.path("missing");
  EXPECT_THAT(broken(), ElementsAre(testing::ContainsRegex("XDG_RUNTIME_DIR.*minMemoryMapAlignment")));
}

}  // namespace
}  // namespace vkvet
