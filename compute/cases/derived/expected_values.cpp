#include "compute/cases/derived/expected_values.hpp"

#include <algorithm>
#include <cmath>

#include "compute/reference/judging/comparison.hpp"
#include "compute/reference/judging/written_values.hpp"

namespace vkvet {
namespace {

using reference::ScalarType;

constexpr std::size_t kEnoughChecks = 1 << 18;
constexpr std::size_t kGrowth = 4;

std::uint8_t fraction_bits(const reference::WrittenValue& value) {
  static const std::map<ScalarType, std::uint8_t> kBits{
      {ScalarType::kBF16, 7}, {ScalarType::kF16, 10}, {ScalarType::kF32, 23}, {ScalarType::kF64, 52}};
  return value.float_type ? kBits.at(*value.float_type) : 0;
}

class Expecter {
 public:
  Expecter(const ShaderCase& shader_case, const Capabilities& capabilities)
      : shader_(shader_case.spirv), dispatch_(shader_case.dispatch), capabilities_(capabilities) {}

  // Empty if the workgroups do not run to their end in time, or their values prove nothing.
  std::optional<ExpectedValues> expect(std::span<const reference::WorkgroupId> workgroups, Seconds time) const {
    reference::Target target{.capabilities = capabilities_};
    const reference::Execution execution = execute(shader_, dispatch_, target, workgroups, {.seconds = time.count()});
    if (execution.fault() != nullptr || execution.undecided) {
      return std::nullopt;
    }
    target.matrix_layout = reference::MatrixLayout::kScrambled;
    if (execution.indexes_matrix_elements &&
        !write_alike(execution, execute(shader_, dispatch_, target, workgroups, {.seconds = time.count()}))) {
      return std::nullopt;
    }
    ExpectedValues expected{.depends_on_subgroup_size = execution.depends_on_subgroup_size};
    if (execution.workgroups_interact && workgroups.size() < reference::workgroup_count(dispatch_.grid)) {
      return expected;
    }
    for (const reference::WorkgroupResult& workgroup : execution.workgroups) {
      if (!workgroup.open_path) {
        ++expected.workgroups;
        std::ranges::for_each(workgroup.writes, [&](const auto& run) { add_checks(run, expected); });
      }
    }
    return expected;
  }

  // Bounds alone show neither a stray write nor a lost value.
  void add_check_of(const reference::Difference& difference, ExpectedValues& expected) const {
    if (!difference.workgroup) {
      buffer_of(difference.buffer, expected);
      expected.checks.push_back(
          {.offset = difference.offset, .buffer = static_cast<std::uint16_t>(difference.buffer), .bytes = 1});
    }
    for (ValueCheck& check : expected.checks) {
      if (check.buffer == difference.buffer && check.offset == difference.offset) {
        check.bound = difference.tolerance.value_or(check.bound);
      }
    }
  }

 private:
  std::vector<std::byte>& buffer_of(std::size_t index, ExpectedValues& expected) const {
    const std::span<const std::byte> before = dispatch_.buffers[index].bytes;
    return expected.buffers.try_emplace(index, before.begin(), before.end()).first->second;
  }

  void add_checks(const reference::WrittenBytes& run, ExpectedValues& expected) const {
    std::ranges::copy(run.bytes, &buffer_of(run.buffer, expected)[run.offset]);
    for_each_value(run, [&](const reference::WrittenValue& value) {
      // A device may assume that there are no infinities and no NaNs.
      if (value.bound && (!value.float_type || std::isfinite(value.number()))) {
        expected.checks.push_back({.offset = value.offset,
                                   .buffer = static_cast<std::uint16_t>(run.buffer),
                                   .bytes = static_cast<std::uint8_t>(value.bytes),
                                   .fraction_bits = fraction_bits(value),
                                   .bound = *value.bound});
      }
    });
  }

  reference::Shader shader_;
  const reference::Dispatch& dispatch_;
  const Capabilities& capabilities_;
};

}  // namespace

ExpectedValues expected_values(const ShaderCase& shader_case, const Capabilities& capabilities,
                               const std::optional<reference::Difference>& difference, Seconds time) {
  const reference::Extent& grid = shader_case.dispatch.grid;
  const Expecter expecter(shader_case, capabilities);
  const Clock::time_point deadline = after(time);
  ExpectedValues expected;
  for (std::size_t most = kGrowth; expected.checks.size() < kEnoughChecks; most *= kGrowth) {
    const Clock::time_point start = Clock::now();
    const auto sample = sample_workgroups(grid, most, difference ? difference->workgroup : std::nullopt);
    std::optional<ExpectedValues> wider = expecter.expect(sample, deadline - start);
    if (!wider) {
      break;
    }
    expected = std::move(*wider);
    const Seconds next_takes = kGrowth * Seconds(Clock::now() - start);
    if (most >= reference::workgroup_count(grid) || after(next_takes) > deadline) {
      break;
    }
  }
  if (difference) {
    expecter.add_check_of(*difference, expected);
  }
  return expected;
}

}  // namespace vkvet
