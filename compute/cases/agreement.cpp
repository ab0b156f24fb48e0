#include "compute/cases/agreement.hpp"

#include <algorithm>
#include <cmath>

#include "base/text/text.hpp"
#include "compute/cases/device_needs.hpp"

namespace vkvet {
namespace {

using reference::WrittenValue;

constexpr std::size_t kFirstWorkgroups = 8;
constexpr double kMostWorkgroups = 1 << 16;
constexpr double kLongestSeconds = 20;
constexpr std::uint32_t kSampleSeed = 1;

reference::Execution execute_sample(const reference::Shader& shader, const reference::Dispatch& dispatch,
                                    const reference::Target& target, std::size_t most) {
  return execute(shader, dispatch, target, reference::choose_workgroups(dispatch.grid, most, kSampleSeed),
                 {.seconds = kLongestSeconds});
}

// The reference knows a float by its rounding, so one that is exact looks like any other bits.
WrittenValue as_declared(WrittenValue value, const NumberType* type) {
  if (!value.float_type && type != nullptr && type->is_float() && type->bytes() == value.bytes) {
    value.float_type = type->scalar;
  }
  return value;
}

bool is_comparable(const WrittenValue& value) {
  return value.bound && (!value.float_type || std::isfinite(value.number()));
}

}  // namespace

FirstVariant::FirstVariant(const CaseDispatch& first, ShaderCase filled, const Capabilities& capabilities, Seconds time)
    : size_(first.size), filled_(std::move(filled)) {
  if (!first.variant().shader || filled_.is_only_compiled()) {
    return;
  }
  const reference::Shader& shader = *first.variant().shader;
  const reference::Dispatch& dispatch = filled_.dispatch;
  for (const ReflectedBinding& used : reflect_shader(shader, dispatch).bindings) {
    for (const reference::Binding& binding :
         used.access.writes ? bound_to(dispatch, used) : decltype(dispatch.bindings)()) {
      types_[binding.buffer] = used.type;
    }
  }
  // It says what to compute on a device that cannot run it too.
  const reference::Target target{.capabilities = without_limits(capabilities)};
  const Clock::time_point start = Clock::now();
  reference::Execution execution = execute_sample(shader, dispatch, target, kFirstWorkgroups);
  const double affordable = std::min(kFirstWorkgroups * time.count() / seconds_since(start), kMostWorkgroups);
  const std::uint64_t all = reference::workgroup_count(dispatch.grid);
  if (!execution.undecided && all > kFirstWorkgroups && affordable > 2 * kFirstWorkgroups) {
    reference::Execution wider = execute_sample(shader, dispatch, target, static_cast<std::size_t>(affordable));
    execution = wider.undecided ? std::move(execution) : std::move(wider);
  }
  const bool is_partial_sum = execution.workgroups_interact && execution.workgroups.size() < all;
  if (execution.fault() == nullptr && !is_partial_sum) {
    workgroups_ = std::move(execution.workgroups);
  }
  std::erase_if(workgroups_,
                [](const reference::WorkgroupResult& workgroup) { return workgroup.open_path.has_value(); });
  for_each_comparable([&](const reference::WorkgroupId&, std::size_t buffer, const WrittenValue& value) {
    if (value.float_type) {
      magnitudes_[buffer].sum += std::abs(value.number());
      ++magnitudes_[buffer].count;
    }
  });
}

void FirstVariant::for_each_comparable(const Visit& visit) const {
  for (const reference::WorkgroupResult& workgroup : workgroups_) {
    for (const reference::WrittenBytes& run : workgroup.writes) {
      const NumberType* type = types_.contains(run.buffer) ? types_.at(run.buffer) : nullptr;
      for_each_value(run, [&](const WrittenValue& written) {
        if (const WrittenValue value = as_declared(written, type);
            is_comparable(value) && !size_->buffers[run.buffer].is_scratch) {
          visit(workgroup.id, run.buffer, value);
        }
      });
    }
  }
}

bool FirstVariant::is_near(const WrittenValue& value, std::size_t buffer, std::uint64_t bits, double tolerance) const {
  if (!value.float_type) {
    return bits == value.bits;
  }
  // A sum that nearly cancels is as uncertain as its neighbours.
  const double usual = magnitudes_.at(buffer).sum / magnitudes_.at(buffer).count;
  const double distance = std::abs(float_value(bits, *value.float_type) - value.number());
  return distance <= 2 * *value.bound + tolerance * std::max(std::abs(value.number()), usual);
}

std::optional<reference::Difference> FirstVariant::difference_in(reference::BuffersAfter after,
                                                                 double tolerance) const {
  std::optional<reference::Difference> difference;
  for_each_comparable([&](const reference::WorkgroupId& workgroup, std::size_t buffer, const WrittenValue& value) {
    const std::uint64_t bits =
        value.bits_in(after[buffer].empty() ? filled_.dispatch.buffers[buffer].bytes : after[buffer]);
    if (!difference && !is_near(value, buffer, bits, tolerance)) {
      difference = {workgroup, buffer, value.offset, value.text_of(value.bits), value.text_of(bits)};
    }
  });
  return difference;
}

}  // namespace vkvet
