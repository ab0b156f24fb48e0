// Undefined values that come to matter: they decide a branch or an address, or they stay in a buffer. This is what
// makes a race, a stray read or a read of an inactive lane harmful.

#include "base/text/text.hpp"
#include "compute/reference/checks/checks.hpp"

namespace vkvet::reference {
namespace {

class UndefinedValues : public Listener {
 public:
  explicit UndefinedValues(HazardLog& log) : log_(&log) {}

  void on_decision(const Workgroup& workgroup, const Decision& decision) override {
    if (is_undefined(decision.doubt)) {
      log_->note_harm(decision.doubt, workgroup, decision.lane, [&] {
        return formatted("the value decides {} {}",
                         decision.of == Decision::Of::kBranch ? "the branch" : "the address of",
                         workgroup.program().module->describe(*decision.site));
      });
    }
  }

  void on_end(const Workgroup& workgroup, WorkgroupResult& result) override {
    for (const WrittenBytes& run : result.writes) {
      std::uint32_t last = 0;
      for (std::size_t i = 0; i < run.doubts.size(); ++i) {
        if (const std::uint32_t code = run.doubts[i]; code >= kUndefinedCode && code != last) {
          last = code;
          log_->note_harm(spread(code), workgroup, std::nullopt, [&] {
            return formatted("the value reaches byte {} of buffer {} in workgroup {}", run.offset + i, run.buffer,
                             describe(workgroup.id()));
          });
        }
      }
    }
  }

 private:
  HazardLog* log_;
};

}  // namespace

std::unique_ptr<Listener> undefined_value_check(HazardLog& log) { return std::make_unique<UndefinedValues>(log); }

}  // namespace vkvet::reference
