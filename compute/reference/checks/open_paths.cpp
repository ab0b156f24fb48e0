// A branch or an address that depends on an open value. The reference follows one way only, so nothing that the
// workgroup writes can then be held against a driver.

#include "compute/reference/checks/checks.hpp"

namespace vkvet::reference {
namespace {

class OpenPaths : public Listener {
 public:
  void on_decision(const Workgroup& /*workgroup*/, const Decision& decision) override {
    first_ = first_ != nullptr ? first_ : decision.site;
  }

  // Writes that stay in memory for the next workgroup take the open path with them.
  void on_end(const Workgroup& workgroup, WorkgroupResult& result) override {
    if (first_ != nullptr) {
      result.open_path = workgroup.program().module->describe(*first_);
    }
    if (!workgroup.program().has_buffer_atomics) {
      first_ = nullptr;
    }
  }

 private:
  const Instruction* first_ = nullptr;
};

}  // namespace

std::unique_ptr<Listener> open_path_check() { return std::make_unique<OpenPaths>(); }

}  // namespace vkvet::reference
