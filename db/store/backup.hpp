#pragma once

#include "db/store/history.hpp"

namespace vkvet {

// Copies a consistent state of the history to `file`, which is whole or as it was. Writers go on meanwhile.
// An existing file is replaced only if it is a backup, and the copy has all that it has, purged runs apart. Otherwise
// this throws InputError.
void back_up(History& history, const std::filesystem::path& file);

}  // namespace vkvet
