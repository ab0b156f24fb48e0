#pragma once

// The two ways in which an execution ends early. execute() catches both.

#include <stdexcept>
#include <string>
#include <utility>

namespace vkvet::reference {

// The reference cannot say what the dispatch does. It blames nobody.
class Undecided : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The dispatch breaks a rule of Vulkan on this device, which is the program's fault.
class InvalidUse : public std::runtime_error {
 public:
  InvalidUse(std::string culprit, const std::string& what) : std::runtime_error(what), subject(std::move(culprit)) {}

  std::string subject;  // An instruction, or "the pipeline".
};

}  // namespace vkvet::reference
