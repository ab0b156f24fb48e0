#pragma once

// Which failures stand, and which features are to blame for them.

#include "quirks/evidence/evidence.hpp"

namespace vkvet {

// A failure that nothing has cleared.
struct Fault {
  std::string family;
  std::string variant;
  Failure failure;
  std::string driver_version;          // Of the build that failed.
  std::vector<std::string> blamed;     // The features that are denied for it.
  std::vector<std::string> suspected;  // Those that the evidence can neither blame nor clear.

  std::string id() const { return ResultId{failure.case_id, variant}.text(); }

  bool operator==(const Fault&) const = default;
};

// "matmul/...@coopmat: crash in 2 of 3 tries (the detail)".
std::string describe(const Fault& fault);

// The build's own faults. One that blames no feature keeps the blame of the same fault among `inherited`.
std::vector<Fault> find_faults(const Evidence& evidence, std::span<const Fault> inherited = {});

// The timeouts, even single ones, of cases that have not passed since. They suspect features, and blame none.
std::vector<Fault> find_hangs(const Evidence& evidence);

// Those of `inherited` whose case and variant this build has neither passed nor failed itself.
std::vector<Fault> still_inherited(std::span<const Fault> inherited, const Evidence& evidence);

// What the next newer build inherits from one that inherited `inherited`.
std::vector<Fault> faults_handed_on(std::span<const Fault> inherited, const Evidence& evidence);

}  // namespace vkvet
