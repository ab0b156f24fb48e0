#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "db/reports/capabilities.hpp"
#include "db/runs/fleet.hpp"
#include "db/runs/listings.hpp"
#include "db/runs/policy_store.hpp"
#include "db/runs/purge.hpp"
#include "db/search/search.hpp"

namespace vkvet {

// Keeps computed values for any number of threads. Past `most` values it forgets the one that was used longest ago.
template <class T>
class Memo {
 public:
  explicit Memo(std::size_t most) : most_(most) {}

  // `stamp` must differ whenever the value for `key` would.
  std::shared_ptr<const T> get(const std::string& key, std::int64_t stamp, auto compute) {
    std::unique_lock lock(mutex_);
    if (const auto found = entries_.find(key); found != entries_.end() && found->second.stamp == stamp) {
      found->second.used = ++clock_;
      return found->second.value;
    }
    lock.unlock();
    const auto value = std::make_shared<const T>(compute());
    lock.lock();
    entries_[key] = {stamp, ++clock_, value};
    if (entries_.size() > most_) {
      entries_.erase(std::ranges::min_element(entries_, {}, [](const auto& entry) { return entry.second.used; }));
    }
    return value;
  }

 private:
  struct Entry {
    std::int64_t stamp = 0;
    std::uint64_t used = 0;
    std::shared_ptr<const T> value;
  };

  std::size_t most_;
  std::mutex mutex_;
  std::uint64_t clock_ = 0;
  std::map<std::string, Entry> entries_;
};

// Differs whenever the evidence of the lineage does.
inline std::int64_t lineage_stamp(Connection& db, std::string_view lineage) {
  std::int64_t generation = lineage_generation(db, lineage);
  if (generation == 0) {
    // A device without ids has runs and no evidence, so it follows every change of the runs that count.
    generation = db.integer("SELECT -((max(row) << 24) + count(*)) FROM runs WHERE retracted IS NULL").value_or(0);
  }
  return with_purges(db, generation);
}

// How many GPUs a rule reaches for certain, and how many it may.
struct Reach {
  std::size_t applies = 0;
  std::size_t may_apply = 0;
};

// What a list of builds shows of a policy.
struct BuildCondition {
  Health health;
  std::size_t failures = 0;
  std::size_t inherited_failures = 0;
  std::size_t program_failures = 0;
};

// What is too slow to derive for every request. The server's rules do not change while it runs.
struct Memos {
  Memo<Policy> policies{96};
  Memo<InheritedFaults> inheritance{1024};
  Memo<StoredCapabilities> capabilities{64};
  Memo<std::map<std::string, RuleState>> rule_states{1024};
  Memo<BuildCondition> conditions{1024};
  Memo<Json> transitions{96};
  Memo<Json> programs{96};
  Memo<Json> rule_settings{1024};
  Memo<std::map<std::string, CaseVariants>> cases{96};
  Memo<std::vector<Reach>> reach{1};
  Memo<SearchIndex> index{1};

  std::shared_ptr<const Policy> policy(Connection& db, const Build& build, std::span<const Rule> rules) {
    const std::int64_t generation = lineage_stamp(db, build.lineage);
    return policies.get(build.key, generation, [&] {
      return build_policy(db, build, rules,
                          *inheritance.get(build.lineage, generation, [&] { return lineage_inheritance(db, build); }));
    });
  }

  std::shared_ptr<const SearchIndex> search_index(Connection& db) {
    return index.get("", reports_generation(db), [&] { return load_search_index(db); });
  }
};

}  // namespace vkvet
