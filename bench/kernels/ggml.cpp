#include "bench/kernels/ggml.hpp"

#include <algorithm>
#include <sstream>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "bench/kernels/ggml_cases.hpp"

namespace vkvet {
namespace {

struct GgmlType {
  int id;
  std::uint64_t block_bytes;
  std::uint64_t block_elements;
};

const GgmlType& type_of(const GgmlTensor& tensor) {
  static const std::map<std::string, GgmlType> types{
      {"f32", {0, 4, 1}},       {"f16", {1, 2, 1}},       {"q4_0", {2, 18, 32}},    {"q8_0", {8, 34, 32}},
      {"q4_K", {12, 144, 256}}, {"q5_K", {13, 176, 256}}, {"q6_K", {14, 210, 256}}, {"mxfp4", {39, 17, 32}},
      {"i32", {26, 4, 1}},      {"bf16", {30, 2, 1}}};
  return types.at(tensor.type);
}

// Its type, its extents and, for a source, its strides in bytes.
std::string spell(GgmlTensor tensor, bool with_strides) {
  const GgmlType& type = type_of(tensor);
  auto& shape = tensor.shape;
  shape.resize(4, 1);
  const std::uint64_t row = tensor.row_pitch.value_or(shape[0]) / type.block_elements * type.block_bytes;
  return formatted("{} {} {} {} {} ", type.id, shape[0], shape[1], shape[2], shape[3]) +
         (with_strides ? formatted("{} {} {} {} ", type.block_bytes, row, row * shape[1], row * shape[1] * shape[2])
                       : "");
}

std::string name_of(std::size_t number) { return formatted("case{}_", number); }

std::optional<double> microseconds_in(std::string_view output) {
  constexpr std::string_view kBefore = " runs - ";
  const std::size_t at = output.find(kBefore);
  return at != std::string_view::npos ? std::optional(std::stod(std::string(output.substr(at + kBefore.size()))))
                                      : std::nullopt;
}

}  // namespace

Ggml::Ggml(const std::filesystem::path& folder, const LocalDevice& device)
    : program_(absolute(folder) / (exists(folder / "bin") ? "bin" : "") / "test-backend-ops"),
      environment_(driver_environment(device.manifest)) {
  environment_["GGML_VK_VISIBLE_DEVICES"] = std::to_string(device.index);
  environment_["LD_PRELOAD"] = (install_folder() / "bin/vkvet-bench-routing.so").string();
  const std::string header = read_file(folder / "include/ggml.h", 1 << 22);
  std::istringstream words(header.substr(std::min(header.find("enum ggml_op {"), header.size())));
  for (std::string word; words >> word && word != "};";) {
    if (constexpr std::string_view kPrefix = "GGML_OP_"; word.starts_with(kPrefix)) {
      operations_.push_back(word.substr(kPrefix.size(), word.find(',') - kPrefix.size()));
    }
  }
}

// A line of a --test-file.
std::string Ggml::line_for(const std::string& case_id, std::size_t number) const {
  const GgmlOperation operation = ggml_operation(case_id).value();
  const auto found = std::ranges::find(operations_, operation.name);
  if (found == operations_.end()) {
    throw InputError("this ggml.h has no GGML_OP_" + operation.name);
  }
  std::string line =
      formatted("{} {}{} ", found - operations_.begin(), spell(operation.result, false), operation.parameters.size());
  for (const std::uint32_t parameter : operation.parameters) {
    line += formatted("{} ", static_cast<std::int32_t>(parameter));
  }
  line += formatted("{} ", operation.sources.size());
  for (const GgmlTensor& source : operation.sources) {
    line += spell(source, true);
  }
  return line + name_of(number) + '\n';
}

Completed Ggml::run(const char* mode, const std::vector<std::string>& cases) const {
  std::string lines;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    lines += line_for(cases[i], i);
  }
  const auto file = temporary_beside(std::filesystem::temp_directory_path() / "vkvet-bench");
  write_file(file, lines);
  Completed completed =
      run_to_end({{program_, "-b", "Vulkan0", mode, "--test-file", file}, environment_}, std::chrono::hours(2));
  std::filesystem::remove(file);
  return completed;
}

std::map<std::string, double> Ggml::time(std::vector<std::string> cases) const {
  std::map<std::string, double> times;
  std::erase_if(cases, [](const std::string& id) { return !ggml_operation(id); });
  while (!cases.empty()) {
    const Completed completed = run("perf", cases);
    std::size_t reached = 0;
    for (const std::string_view line : split(completed.output, '\n')) {
      if (reached < cases.size() && line.find(name_of(reached)) != std::string_view::npos) {
        // The routing library cannot reach a ggml that is linked statically.
        const bool is_same_work = line.find(VKVET_SPREAD_MESSAGE) != std::string_view::npos ||
                                  !ggml_operation(cases[reached]).value().needs_spreading;
        if (const auto time = microseconds_in(line); time && is_same_work) {
          times[cases[reached]] = *time;
        }
        ++reached;
      }
    }
    // A crash costs the case that it happened in.
    const std::size_t done = completed.ending.clean() ? cases.size() : std::min(reached + 1, cases.size());
    cases.erase(cases.begin(), cases.begin() + static_cast<std::ptrdiff_t>(done));
  }
  return times;
}

double Ggml::verdict_seconds(const std::vector<std::string>& cases) const {
  const auto start = Clock::now();
  const Completed completed = run("test", cases);
  if (completed.output.find(formatted(" {0}/{0} tests passed", cases.size())) == std::string::npos) {
    throw std::runtime_error("ggml did not pass every case:\n" + completed.output + completed.log);
  }
  return Seconds(Clock::now() - start).count();
}

}  // namespace vkvet
