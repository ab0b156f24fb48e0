#pragma once

#include "engines/engine.hpp"

namespace vkvet {

// The tokens a second in llama-bench's output, in any of its formats (md, csv, json, jsonl and sql): one figure for
// prompts, one for generation and one for tests of both, each the geometric mean of its rows. Other lines do no harm.
std::vector<Figure> read_llama_bench(std::string_view output);

}  // namespace vkvet
