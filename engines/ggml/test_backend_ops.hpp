#pragma once

// Runs ggml's test-backend-ops. A case is named as it prints it: "ADD(type=f32,ne=[1,1,8,1])".

#include <memory>

#include "engines/engine_tests.hpp"

namespace vkvet {

// The program that `path` names: itself, or the one in a folder, a build tree or a checkout. Throws InputError.
std::filesystem::path find_test_backend_ops(const std::filesystem::path& path);

// See Engine::open_tests().
std::unique_ptr<EngineTests> open_test_backend_ops(EngineTestOptions options);

}  // namespace vkvet
