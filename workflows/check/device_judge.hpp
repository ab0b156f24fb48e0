#pragma once

#include "probe/capture/recording.hpp"
#include "workflows/check/program_check.hpp"

namespace vkvet {

// The reference's time, which the dispatches share equally.
struct JudgingTime {
  Clock::time_point deadline;
  std::size_t dispatches_left = 0;

  Seconds take_share();
};

// How many shares of the time a device takes: one for each dispatch, and one for all the extra ones together.
std::size_t shares_of(const capture::RecordedDevice& device);

// Adds the findings on one VkDevice of the program: on its recorded dispatches, and on whatever was in flight if the
// program crashed, hung or lost it.
void judge_device(const CheckRequest& request, const capture::RecordedDevice& device, JudgingTime& time,
                  ProgramCheck& check);

}  // namespace vkvet
