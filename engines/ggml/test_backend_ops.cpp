#include "engines/ggml/test_backend_ops.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/os/host/environment.hpp"
#include "base/text/lines.hpp"
#include "base/text/text.hpp"
#include "engines/ggml/logs/test_output.hpp"
#include "engines/ggml/switches.hpp"
#include "engines/ggml/test_results.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

// The names of a process's cases are one argument, which Linux limits to 128 KiB.
constexpr std::size_t kMostFilterBytes = 64 << 10;
constexpr std::size_t kMostProgramBytes = std::size_t{2} << 30;
constexpr std::size_t kMostOutputBytes = 32 << 20;

// With no room for a tensor, the backend refuses every case, and the program names each without running it. Its own
// `support` mode leaves out the cases of fused operations.
constexpr const char* kRefuseEverything = "GGML_VK_FORCE_MAX_BUFFER_SIZE=1";
// A backend that runs this many cases all the same, and more than it refuses, is older than that check.
constexpr std::size_t kMostCasesRunWhileListing = 3;

// Those of language and diffusion models, with the fused forms, which ggml names after their parts.
constexpr std::string_view kModelOperations =
    "MUL_MAT MUL_MAT_ID MUL_MAT_*FUSION MUL_MAT_ADD MUL_MAT_HADAMARD FLASH_ATTN_EXT SOFT_MAX ROPE ROPE_SET_ROWS "
    "RMS_NORM RMS_NORM_MUL_* ADD_RMS_NORM NORM GROUP_NORM ADD MUL DIV SCALE GET_ROWS SET_ROWS CPY CONT CONCAT "
    "SILU GELU TANH SIGMOID SWIGLU GEGLU ARGSORT TOPK_MOE ADD_ID SSM_CONV SSM_SCAN GATED_DELTA_NET "
    "IM2COL IM2COL_3D CONV_2D UPSCALE PAD TIMESTEP_EMBEDDING";

std::string last_line(std::string_view log) {
  log = trimmed(log);
  return printable(trimmed(log.substr(log.rfind('\n') + 1)).substr(0, kMostQuotedBytes));
}

// Names this build of the program and of its Vulkan backend.
std::string hash_build(const fs::path& program, std::string_view log) {
  constexpr std::string_view kLoaded = "loaded Vulkan backend from ";
  fs::path backend = "libggml-vulkan.so";
  if (const std::size_t found = log.find(kLoaded); found != std::string_view::npos) {
    log.remove_prefix(found + kLoaded.size());
    backend = take_line(log);
  }
  backend = program.parent_path() / backend;
  std::string hashes = content_hash(read_file(program, kMostProgramBytes));
  // A static build has its backend inside.
  if (fs::is_regular_file(backend)) {
    hashes += content_hash(read_file(backend, kMostProgramBytes));
  }
  return content_hash(hashes);
}

class TestBackendOps : public EngineTests {
 public:
  explicit TestBackendOps(EngineTestOptions options) : options_(std::move(options)) {
    const Completed listing = list({"-p", options_.params});
    if (!ran_to_its_end(listing)) {
      throw std::runtime_error(formatted("{} {} while it listed its cases: {}", options_.program.string(),
                                         listing.ending.describe(), last_line(listing.log)));
    }
    for (const GgmlTest& test : read_ggml_tests(listing.output)) {
      cases_.push_back(test.name());
    }
    build_hash_ = hash_build(options_.program, listing.log);
  }

  const std::vector<std::string>& cases() const override { return cases_; }

  std::vector<std::string> common_operations() const override {
    const std::vector<std::string_view> globs = split(kModelOperations, ' ');
    return {globs.begin(), globs.end()};
  }

  Result planned(std::string_view name) const override { return planned_ggml_result(name); }

  std::vector<std::string> likely_features(std::string_view name) const override {
    if (name.starts_with("MUL_MAT") || name.starts_with("FLASH_ATTN") || name.starts_with("CONV_")) {
      return {"coopmat", "coopmat2", "int_dot"};
    }
    return {};
  }

  std::vector<Result> run_some(std::span<const std::string> names, const Assignments& switches,
                               const OnProgress& on_progress) const override {
    std::set<std::string_view> chosen;
    for (std::size_t index = 0, bytes = 0; index < names.size() && bytes < kMostFilterBytes; ++index) {
      chosen.insert(names[index]);
      bytes += names[index].size() + 1;
    }
    std::vector<std::string_view> expected;
    std::ranges::copy_if(cases_, std::back_inserter(expected), [&](const auto& name) { return chosen.contains(name); });

    std::size_t done = 0;
    on_progress(done);
    const Completed completed =
        run(command({"-o", join(chosen, ",")}, switches), [&](std::string_view) { on_progress(++done); });
    // A crash in the first case takes the unflushed banner along. If the device is gone instead, no case is to blame.
    if (!opened_device(completed)) {
      list({"-o", names.front()});
    }
    std::vector<Result> results = read_ggml_results(expected, completed);
    for (Result& result : results) {
      result.shader_hash = build_hash_;
    }
    return results;
  }

 private:
  Command command(std::vector<std::string> filter, const Assignments& switches) const {
    filter.insert(filter.begin(), {options_.program, "test", "-b", "Vulkan0"});
    // The program looks for its backends in the working folder.
    Command made{
        .arguments = std::move(filter), .environment = options_.driver, .folder = options_.program.parent_path()};
    // The user's own settings may be a cure from last time, which would hide what it cures.
    for (const EnvironmentVariable& variable : environment_variables()) {
      if (is_ggml_setting(variable.name)) {
        made.environment[variable.name] = std::nullopt;
      }
    }
    made.environment[kGgmlVisibleDevices] = std::to_string(options_.device_index);
    for (const std::string& assignment : switches) {
      const std::size_t equals = assignment.find('=');
      made.environment[assignment.substr(0, equals)] = assignment.substr(equals + 1);
    }
    return made;
  }

  // `on_case` gets the line of each case.
  Completed run(const Command& to_run, const std::function<void(std::string_view)>& on_case) const {
    Process process(to_run);
    process.close_input();
    Completed completed;
    auto deadline = after(options_.case_timeout);
    while (const auto line = process.read_line(deadline)) {
      if (completed.output.size() > kMostOutputBytes) {
        throw std::runtime_error(
            formatted("{} printed over {}", options_.program.string(), format_bytes(kMostOutputBytes)));
      }
      completed.output += *line + '\n';
      // Only a case's line is progress: a driver may chatter while it hangs.
      if (contains(*line, "): ")) {
        on_case(*line);
        deadline = after(options_.case_timeout);
      }
    }
    completed.ending = process.finish(deadline);
    completed.log = process.take_log();
    return completed;
  }

  bool opened_device(const Completed& completed) const {
    return contains(completed.output, concat("Device description: ", options_.device_name, "\n"));
  }

  // Runs no case. Throws unless the program opens the device.
  Completed list(std::vector<std::string> filter) const {
    std::size_t refused = 0;
    std::size_t ran = 0;
    Completed completed = run(command(std::move(filter), {kRefuseEverything}), [&](std::string_view line) {
      refused += contains(line, "not supported") ? 1 : 0;
      ran += contains(line, "OK") || contains(line, "FAIL") ? 1 : 0;
      if (ran >= kMostCasesRunWhileListing && ran > refused) {
        throw std::runtime_error(
            formatted("{} cannot list its cases without running them: doctor needs a ggml from 7 January 2026 or later",
                      options_.program.string()));
      }
    });
    if (opened_device(completed)) {
      return completed;
    }
    const std::string said = last_line(completed.log);
    if (contains(said, "no test case matches")) {
      throw std::runtime_error("the engine has no case that fits --params");
    }
    throw std::runtime_error(formatted(
        "{} did not open {}: it {}{}{}. It must be ggml's test-backend-ops, built with the Vulkan backend, and "
        "--params a valid regular expression",
        options_.program.string(), printable(options_.device_name), completed.ending.describe(),
        said.empty() ? "" : " after: ", said));
  }

  EngineTestOptions options_;
  std::vector<std::string> cases_;
  std::string build_hash_;
};

}  // namespace

fs::path find_test_backend_ops(const fs::path& path) {
  for (const fs::path& candidate :
       {path, path / "test-backend-ops", path / "bin/test-backend-ops", path / "build/bin/test-backend-ops"}) {
    if (is_program(candidate)) {
      return fs::absolute(candidate);
    }
  }
  throw InputError(formatted(
      "{} is neither a program nor a folder with test-backend-ops in it, in bin/ or in build/bin/", path.string()));
}

std::unique_ptr<EngineTests> open_test_backend_ops(EngineTestOptions options) {
  return std::make_unique<TestBackendOps>(std::move(options));
}

}  // namespace vkvet
