#pragma once

// Documents of runs as files and as bodies of requests, up to the largest run that can be stored.

#include <filesystem>

#include "base/json/json.hpp"
#include "quirks/model/run.hpp"

namespace vkvet {

// The most results of one run, and room for them as `probe --output` writes them, with indentation.
inline constexpr std::size_t kMostResults = 100'000;
inline constexpr std::size_t kMostRunFileBytes = std::size_t{256} << 20;

// Whether the bytes start as a document of runs does, in any encoding.
bool starts_as_runs_document(std::string_view bytes);

// Whether the file does, or is a pipe, whose start cannot be looked at without using it up.
bool may_be_runs_document(const std::filesystem::path& path);

// The document with this one run and the members of `extra`, without indentation. It takes little more memory than its
// text, where runs_document() takes ten times that.
std::string dump_run_document(Run run, const Json& extra);

}  // namespace vkvet
