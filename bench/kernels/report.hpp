#pragma once

#include "bench/kernels/figures.hpp"

namespace vkvet {

std::string markdown_tables(const Figures& figures);

}  // namespace vkvet
