#pragma once

#include <string>

namespace CLI {
class App;
}

namespace vkvet {

// The text of `vkvet --help`: the program's verbs, grouped by who needs them.
std::string overview_of_verbs(const CLI::App& program);

}  // namespace vkvet
