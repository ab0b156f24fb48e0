#pragma once

#include "base/os/process.hpp"

namespace vkvet {

// A command in the form that exec() takes. It is made ahead, since nothing may allocate between fork() and exec().
class ExecArguments {
 public:
  explicit ExecArguments(const Command& command);
  ExecArguments(const ExecArguments&) = delete;
  ExecArguments& operator=(const ExecArguments&) = delete;

  // Returns only if it failed, with the reason in errno.
  void exec() const;

 private:
  std::filesystem::path folder_;
  std::vector<std::string> arguments_;
  std::vector<std::string> assignments_;
  std::vector<char*> argument_pointers_;
  std::vector<char*> assignment_pointers_;
};

}  // namespace vkvet
