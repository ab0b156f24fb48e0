#include "workflows/explain/failures.hpp"

#include <algorithm>
#include <numeric>

#include "base/core/error.hpp"
#include "base/text/lines.hpp"
#include "workflows/explain/cause.hpp"
#include "workflows/explain/reading/complaints.hpp"
#include "workflows/explain/reading/identity.hpp"

namespace vkvet {
namespace {

using Witness = ShownFailure::Witness;

// Narrows the list down, unless that would leave nothing.
void prefer(std::vector<std::size_t>& indices, const std::function<bool(std::size_t)>& is_preferred) {
  if (std::ranges::any_of(indices, is_preferred)) {
    std::erase_if(indices, std::not_fn(is_preferred));
  }
}

std::optional<std::string> our_case(const FailedTest& test, const CasePlanner& plan) {
  try {
    return test.case_id ? std::optional(plan(*test.case_id, {}).front().case_id) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;  // We have the kernel, but not for these types.
  }
}

void add_failed_tests(ExplainedDevice& device, const CasePlanner& plan) {
  for (const FailedTest& test : device.tally.failures) {
    device.failures.push_back(
        {Witness::kEngineTest, {symptom_of(test.outcome), test.detail}, test.name, our_case(test, plan)});
  }
}

void add_measured_faults(ExplainedDevice& device) {
  const std::vector<Fault>& faults = device.policy.faults;
  for (const Fault& fault : std::span(faults).first(std::min(faults.size(), kMostListedFailures))) {
    const LoggedError error{symptom_of(fault.failure.outcome), fault.failure.detail};
    device.failures.push_back({Witness::kProbe, error, fault.id(), fault.failure.case_id});
  }
}

bool outweighs_a_crash(const LoggedError& complaint, bool title_complains) {
  const bool is_its_reason = complaint.symptom == Symptom::kDeviceLost || complaint.symptom == Symptom::kCompileError;
  const bool is_another_fault = complaint.symptom != Symptom::kCrash && complaint.symptom != Symptom::kLoadFailure &&
                                complaint.symptom != Symptom::kUnclear;
  return is_its_reason || (is_another_fault && title_complains);
}

// The error that the others follow from. It takes from them the size and the vendor, if it names none itself.
std::optional<ShownFailure> leading_failure(const Input& input) {
  std::vector<LoggedError> errors = input.log.errors;
  // One driver that cannot load does no harm if the program goes on to find another, nor does one part that runs on
  // the CPU if the rest uses a GPU.
  const auto is_used = [](const LoggedDevice& device) { return device.involvement != Involvement::kListed; };
  const bool uses_gpu = std::ranges::any_of(input.log.devices, is_used);
  std::erase_if(errors, [&](const LoggedError& error) {
    const auto is_another_gpu = [&](const LoggedDevice& logged) {
      const Device& device = logged.report.device;
      return !device.api_version && !is_software(device) && !contains(error.line, device.name);
    };
    return error.symptom == Symptom::kNoDevice &&
           (error.cause.empty() ? uses_gpu : std::ranges::any_of(input.log.devices, is_another_gpu));
  });
  // A bare crash says less than its author can, and may be of another run than the one that the title is about.
  const bool is_bare_crash =
      errors.empty() || (errors.front().symptom == Symptom::kCrash && errors.front().cause.empty());
  // A program that is slow has started, so an error that stops it is of an earlier attempt.
  const std::optional<LoggedError> titled = symptom_told_in(input.story.title);
  if (titled && titled->symptom == Symptom::kSlow && !errors.empty() &&
      errors.front().symptom == Symptom::kProgramError) {
    return ShownFailure{Witness::kAuthor, *titled};
  }
  const std::optional<LoggedError> complaint = is_bare_crash ? complaint_in(input.story, input.text) : std::nullopt;
  if (complaint && (errors.empty() || outweighs_a_crash(*complaint, titled.has_value()))) {
    return ShownFailure{Witness::kAuthor, *complaint};
  }
  if (errors.empty()) {
    return std::nullopt;
  }
  LoggedError leading = errors.front();
  for (const LoggedError& error : errors) {
    leading.asked_bytes = leading.asked_bytes ? leading.asked_bytes : error.asked_bytes;
    leading.vendor = leading.vendor ? leading.vendor : error.vendor;
  }
  return ShownFailure{Witness::kLog, leading};
}

void set_aside_as_not_vulkan(LoggedError& error) {
  error.cause = "The report is about another API, such as CUDA, ROCm or Direct3D. vkvet knows only of Vulkan.";
  error.step = "If the program can use Vulkan instead, try that: it shows whether the fault is that backend's alone.";
}

// An allocation that is over the device's limit fails however much memory is free.
ShownFailure on_device(ShownFailure failure, const ExplainedDevice& device) {
  const std::optional<std::uint64_t> limit = largest_buffer(device.policy);
  if (failure.error.symptom == Symptom::kOutOfMemory && failure.error.is_one_allocation && limit &&
      failure.error.asked_bytes > limit) {
    failure.error.symptom = Symptom::kBufferTooLarge;
  }
  return failure;
}

// A test's line holds the error that ended it, and counts once.
bool is_shown_by_a_test(const ShownFailure& failure, std::span<const ExplainedDevice> devices) {
  return std::ranges::any_of(devices, [&](const ExplainedDevice& device) {
    return std::ranges::any_of(device.failures, [&](const ShownFailure& test) {
      const bool says_less = failure.witness == Witness::kAuthor || failure.error.symptom >= test.error.symptom;
      return says_less && failure.error.cause.empty();
    });
  });
}

}  // namespace

bool is_in_use(const ExplainedDevice& device) { return device.involvement != Involvement::kListed; }

std::vector<std::size_t> devices_at_work(std::span<const ExplainedDevice> devices,
                                         std::optional<std::uint32_t> vendor) {
  std::vector<std::size_t> indices(devices.size());
  std::iota(indices.begin(), indices.end(), std::size_t{0});
  prefer(indices, [&](std::size_t i) { return vendor && vendor_of(devices[i].device()) == vendor; });
  prefer(indices, [&](std::size_t i) { return devices[i].involvement == Involvement::kFailing; });
  prefer(indices, [&](std::size_t i) { return devices[i].is_accused; });
  prefer(indices, [&](std::size_t i) { return is_in_use(devices[i]); });
  prefer(indices, [&](std::size_t i) { return !devices[i].lacks("device"); });
  prefer(indices, [&](std::size_t i) { return devices[i].device().type != "cpu"; });
  // Programs take a discrete GPU if there is one. Of one that a person names only by its vendor, that is not known.
  std::ranges::stable_partition(indices, [&](std::size_t i) {
    const std::optional<std::string>& type = devices[i].device().type;
    return type ? type != "integrated" : devices[i].format != kDescribedFormat;
  });
  return indices;
}

void add_failures(std::span<ExplainedDevice> devices, const Input& input, const CasePlanner& plan, Clues& clues) {
  for (ExplainedDevice& device : devices) {
    add_failed_tests(device, plan);
  }
  std::optional<ShownFailure> leading = leading_failure(input);
  if (leading && leading->error.cause.empty() && input.log.devices.empty() && is_about_another_api(input.text) &&
      !clues.holds(Circumstance::kRightElsewhere)) {
    set_aside_as_not_vulkan(leading->error);
  }
  if (leading && !is_shown_by_a_test(*leading, devices)) {
    for (const std::size_t index : devices_at_work(devices, leading->error.vendor)) {
      devices[index].failures.insert(devices[index].failures.begin(), on_device(*leading, devices[index]));
    }
  }
  for (ExplainedDevice& device : devices) {
    add_measured_faults(device);
    for (ShownFailure& failure : device.failures) {
      // The quirks of a GPU explain nothing if the program never got to use it.
      if (device.format != kDescribedFormat || !clues.holds(Circumstance::kSoftwareDeviceOnly)) {
        failure.suspects = rank_suspects(device.policy, failure, clues);
      }
    }
  }
}

}  // namespace vkvet
