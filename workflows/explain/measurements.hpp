#pragma once

// Finds what was measured on the GPU and driver of a report.

#include <filesystem>

#include "db/store/sql.hpp"
#include "workflows/explain/explanation.hpp"

namespace vkvet {

struct MeasurementSources {
  Connection* history = nullptr;  // Null if there is none.
  std::filesystem::path pulled;   // The policy file that `pull` fetched. It need not exist.
};

class Measurements {
 public:
  explicit Measurements(MeasurementSources sources) : sources_(std::move(sources)) {}

  // The stored builds of the subject's GPU, driver version and set-up. If the subject shows that it is exactly one of
  // them, it takes that build's identity, with the OS and whatever else it left out.
  std::vector<MeasuredBuild> recognise(Subject& subject);

  // What derive_policy_among() needs for the subject, from all sources and from `given`, which is by build_key().
  std::vector<Evidence> lineage(const Subject& subject, const std::map<std::string, Evidence>& given = {});

 private:
  const std::vector<Evidence>& pulled_builds_of(const Device& device);

  MeasurementSources sources_;
  std::map<std::string, std::vector<Evidence>> pulled_;  // By the name of the device that they were read for.
};

}  // namespace vkvet
