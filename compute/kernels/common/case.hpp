#pragma once

#include "compute/kernels/common/kernel.hpp"

namespace vkvet {

// A parsed case id.
class Case {
 public:
  // Throws InputError for a malformed or overflowing id.
  explicit Case(std::string_view id);
  // For a problem that no kernel of ours parses.
  Case(std::string id, std::unique_ptr<Problem> problem) : id_(std::move(id)), problem_(std::move(problem)) {}

  const std::string& id() const { return id_; }
  const Problem& problem() const { return *problem_; }
  Size size() const;

  // The problem's variants as this device allows them: with only the tunings that fit, or the reason in `unsupported`.
  // They refer to this case and to the capabilities.
  std::vector<Variant> variants(const Capabilities& capabilities, bool beyond_limits) const;
  // Throws InputError if there is none of that name.
  Variant variant(std::string_view name, const Capabilities& capabilities, bool beyond_limits) const;

  // All that is known of a result before it runs.
  Result planned_result(const Variant& variant) const;

  // The same for each variant, and much sooner than through variants().
  std::vector<Result> planned_results(const Capabilities& capabilities, bool beyond_limits) const;

 private:
  enum class Keep { kEveryTuningThatFits, kTheFirstThatFits };

  void fit(Variant& variant, const Capabilities& capabilities, bool beyond_limits, Keep keep) const;

  std::string id_;
  std::unique_ptr<Problem> problem_;
};

}  // namespace vkvet
