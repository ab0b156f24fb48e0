#pragma once

#include "probe/discovery/machine.hpp"

namespace vkvet {

// The peer: ggml's test-backend-ops, on one device.
class Ggml {
 public:
  // `folder` holds test-backend-ops, itself or in bin/, and include/ggml.h.
  Ggml(const std::filesystem::path& folder, const LocalDevice& device);

  // The mean microseconds of each case that ggml can run.
  std::map<std::string, double> time(std::vector<std::string> cases) const;

  // The seconds from its start until it has tested all the cases. Throws if one does not pass.
  double verdict_seconds(const std::vector<std::string>& cases) const;

 private:
  std::string line_for(const std::string& case_id, std::size_t number) const;
  Completed run(const char* mode, const std::vector<std::string>& cases) const;

  std::filesystem::path program_;
  Environment environment_;
  std::vector<std::string> operations_;  // In the order of this version's enum.
};

}  // namespace vkvet
