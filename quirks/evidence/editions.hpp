#pragma once

// A user's shader case changes between runs, and no version says which of two is the newer. So a build's evidence is
// about one edition of each case: the one that was probed last. An edit ends the passes and failures of the old shader.

#include "quirks/evidence/standing.hpp"

namespace vkvet {

struct Evidence;

struct Edition {
  Stamp when = 0;
  std::uint64_t tool = 0;                        // Another vkvet's reference may judge the same shaders otherwise.
  std::string hash;                              // Of the case's contents.
  std::map<std::string, std::uint64_t> shaders;  // By variant, as in Origin.
  // By variant: why it must not be used, where the driver is not to blame.
  std::map<std::string, std::string> refusals;

  bool operator==(const Edition&) const = default;
};

// Adds a result of a shader case, with or without a verdict, to the edition of its run.
void add_to_edition(Edition& edition, const Result& result, const Origin& of_run);

// Makes the editions of a run that has just arrived those of `into`, whatever the clocks say.
void follow_editions(Evidence& into, const Evidence& summary);

// Of two editions of a case, the one that was probed later stands.
void merge_editions(Evidence& into, const Evidence& other);

// Removes what is about other shaders than those of the editions.
void drop_outdated(Evidence& evidence);

// Whether the variant has been edited or removed since the failure. One that reset the GPU is outdated only once the
// new shader has passed, so that no probe tries that unasked.
bool is_outdated(const Evidence& evidence, const std::string& family, const std::string& variant,
                 const Failure& failure);

// Null if there is none.
const std::string* find_refusal(const Evidence& evidence, const std::string& family, const std::string& variant);

}  // namespace vkvet
