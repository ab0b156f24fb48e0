#pragma once

#include "quirks/model/run.hpp"

namespace vkvet {

// Text from a driver or an environment, without the folders of its paths and this machine's user and host names.
std::string anonymized(std::string_view text);

// The run with this result alone, and nothing that names a person or a machine.
Run excerpt(Run run, Result result);

}  // namespace vkvet
