#pragma once

#include "quirks/model/run.hpp"

namespace vkvet {

// Text from a driver or an environment, without the folders of its paths and this machine's user and host names.
std::string anonymized(std::string_view text);

// The files to attach to a driver bug, by name. Throws InputError if this vkvet's shader is not the one that ran.
std::map<std::string, std::string> reproduction(const Run& run, const Result& result);

}  // namespace vkvet
