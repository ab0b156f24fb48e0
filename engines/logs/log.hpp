#pragma once

// What a program's output says of its devices and of what went wrong, whichever engine wrote it.

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engines/logs/symptom.hpp"
#include "quirks/model/report.hpp"

namespace vkvet {

inline constexpr std::size_t kMostListedFailures = 100;

// One of the engine's own tests that did not pass.
struct FailedTest {
  std::string name;
  Outcome outcome = Outcome::kWrong;
  std::string detail;
  std::optional<std::string> case_id;  // Our case with the same operation, types and shape.

  bool operator==(const FailedTest&) const = default;
};

struct TestTally {
  std::size_t tests = 0;
  std::size_t passed = 0;
  std::size_t failed = 0;
  std::vector<FailedTest> failures;  // The first kMostListedFailures.

  void add(const TestTally& other);

  bool operator==(const TestTally&) const = default;
};

// How closely the log ties a device to what happened.
enum class Involvement { kListed, kInUse, kFailing };

struct LoggedDevice {
  Report report;  // The name is empty for tests that come without one.
  Involvement involvement = Involvement::kListed;
  // Names from kFeatures that the program does not use on it, whether or not the driver has them.
  std::set<std::string, std::less<>> features_off;
  TestTally tally;

  bool operator==(const LoggedDevice&) const = default;
};

// A line that tells of a fault.
struct LoggedError {
  Symptom symptom = Symptom::kCrash;
  std::string line;
  std::string_view cause;  // Where the line itself settles it; otherwise empty.
  std::string_view step;   // What to do about that cause.
  std::optional<std::uint64_t> asked_bytes;
  std::optional<std::uint64_t> limit_bytes;
  bool is_one_allocation = false;       // Otherwise `asked_bytes` may be the sum of several.
  std::optional<std::uint32_t> vendor;  // Of the GPU, where a driver or the kernel wrote the line.

  bool operator==(const LoggedError&) const = default;
};

struct LogFormat;

struct Log {
  const LogFormat* format = nullptr;  // Of the engine that wrote it. Null if none is recognised.
  std::vector<LoggedDevice> devices;
  std::vector<LoggedError> errors;  // The first line of each kind, in the order of Symptom.

  bool empty() const { return devices.empty() && errors.empty(); }
};

// Takes what strip_decoration() leaves.
Log read_log(std::string_view text);

// Whether the two may be one GPU under one driver, going by their names and drivers.
bool is_same_device(const Device& a, const Device& b);

// Adds the device, or what it says to the one of `devices` that it is. Returns its index.
std::size_t add_device(std::vector<LoggedDevice>& devices, LoggedDevice added);

// Adds the named devices of a log to `reports`, or what it says to the one that each is. Returns whether it has any.
bool add_logged_devices(std::string_view text, std::vector<Report>& reports);

}  // namespace vkvet
