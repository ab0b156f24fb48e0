#pragma once

#include <span>

#include "compute/kernels/catalog.hpp"
#include "probe/cases/case_folders.hpp"
#include "probe/discovery/machine.hpp"

namespace vkvet {

// What a probe is to measure. The journal keeps it, for --resume.
struct ProbeRequest {
  std::vector<std::string> drivers;
  std::string suite = "standard";
  std::vector<std::string> cases;  // CASE or CASE@VARIANT, with * for any characters; a kernel's name; or a folder.
  std::uint32_t seed = 1;
  bool beyond_limits = false;
  bool compile_only = false;
  std::map<std::string, std::uint32_t> tuning;  // Tile and workgroup sizes in place of the defaults.
  // Each replaces the suite's own choice.
  std::optional<double> budget_s;
  std::optional<double> tune_s;
  std::optional<std::uint32_t> rounds;
  // The shader cases among `cases`, once a Selection has read them. Copies of the request share them.
  std::shared_ptr<CaseFolders> folders = std::make_shared<CaseFolders>();

  Suite suite_kind() const;
};

// The cases that a request picks, on any device.
class Selection {
 public:
  // Throws InputError for a malformed id, and std::runtime_error for a glob that picks no case.
  explicit Selection(const ProbeRequest& request);

  // A result for each variant picked, a case's variants side by side.
  std::vector<Result> plan(const Capabilities& capabilities) const;

  // The same for every variant of one case, picked or not. Throws InputError for a shader case that is not picked.
  std::vector<Result> variants_of(const std::string& case_id, const Capabilities& capabilities) const;

  // The request's `cases`, as they name the same from any working folder.
  const std::vector<std::string>& absolute_cases() const { return absolute_cases_; }

  // Throws if a --case names a variant that none of the devices has.
  void check_variants(std::span<const LocalDevice> devices) const;

  bool has(const std::string& case_id) const;
  bool is_named_in_full(const std::string& case_id) const { return named_.contains(case_id); }

 private:
  struct Pattern {
    std::vector<std::string> cases;
    std::string variants;  // A glob.
  };

  void add_own_cases(const std::string& text, const ProbeRequest& request, std::span<const std::string> suite);

  bool beyond_limits_;
  std::shared_ptr<const CaseFolders> folders_;
  std::vector<std::string> absolute_cases_;
  std::vector<Pattern> patterns_;
  std::set<std::string> named_;
};

}  // namespace vkvet
