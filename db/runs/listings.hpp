#pragma once

// Lists for a person to choose from. They read no run and no device's record, so they are quick on a large fleet.

#include <map>
#include <set>
#include <span>
#include <vector>

#include "db/runs/builds.hpp"

namespace vkvet {

struct ListedBuild {
  std::int64_t row = 0;  // Of `devices`.
  std::string lineage;
};

// Every build, in the order of list_builds().
std::vector<ListedBuild> list_build_rows(Connection& db);

struct CaseVariants {
  std::vector<std::string> variants;  // Those that one of the builds supports, in the order that they were first seen.
  std::set<std::int64_t> timed_on;    // The rows of the builds on which a variant has a time.
  double longest_us = 0;
};

// The cases that have a standing result on any of the builds, by their id, which for another engine's starts "ENGINE:".
std::map<std::string, CaseVariants> list_cases(Connection& db, std::span<const Build> builds);

struct OutcomeCounts {
  std::size_t passed = 0;
  std::size_t failed = 0;
};

// The standing results on the build that are not of our kernels, by their engine.
std::map<std::string, OutcomeCounts> count_engine_results(Connection& db, std::int64_t device_row);

}  // namespace vkvet
