#include "probe/supervision/care.hpp"

#include <algorithm>
#include <fstream>

#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {
namespace {

constexpr std::ptrdiff_t kMostResets = 5;
constexpr std::ptrdiff_t kMostResetsWithoutAPass = 2;

bool uses(const Result& result, const std::string& feature) { return std::ranges::count(result.features, feature) > 0; }

// The suspects whose own small kernel has not passed; all of them, if each has.
std::vector<std::string> likeliest_suspects(const Result& lost, std::span<const Result> so_far) {
  const std::vector<std::string> all = suspects(lost, so_far);
  std::vector<std::string> left = all;
  for (const Result& other : so_far) {
    if (other.outcome == Outcome::kPass && uses(other, other.decides)) {
      std::erase(left, other.decides);
    }
  }
  return left.empty() ? all : left;
}

bool is_like(const Result& planned, const Result& lost, std::span<const Result> so_far) {
  const std::vector<std::string> features = likeliest_suspects(lost, so_far);
  // A feature's own small kernel still runs: it is what decides among several suspects. Those of its parts do not,
  // since they are many and all use the feature.
  if (!features.empty() && find_feature(planned.decides) == nullptr) {
    return std::ranges::any_of(features, [&](const std::string& feature) { return uses(planned, feature); });
  }
  return planned.family == lost.family && planned.variant == lost.variant && planned.size.bytes >= lost.size.bytes;
}

double now_s() { return Seconds(std::chrono::system_clock::now().time_since_epoch()).count(); }

// The times of the last two losses, the older first.
std::array<double, 2> last_losses(const std::filesystem::path& file) {
  std::array<double, 2> times{};
  std::ifstream(file) >> times[0] >> times[1];
  return times;
}

}  // namespace

std::vector<std::string> suspects(const Result& failed, std::span<const Result> so_far) {
  std::vector<std::string> features = failed.features;
  bool any_passed = false;
  for (const Result& other : so_far) {
    if (other.outcome == Outcome::kPass && other.case_id == failed.case_id) {
      any_passed = true;
      std::erase_if(features, [&](const std::string& feature) { return uses(other, feature); });
    }
  }
  return any_passed ? features : std::vector<std::string>();
}

std::optional<std::string> risk_within_run(const Result& planned, std::span<const Result> so_far) {
  std::ptrdiff_t resets = 0;
  for (const Result& lost : so_far) {
    if (resets_gpu(lost.outcome) && is_like(planned, lost, so_far)) {
      return formatted("it is like {}, which {}", lost.id(),
                       lost.outcome == Outcome::kTimeout ? "hung" : "lost the device");
    }
    resets += resets_gpu(lost.outcome) ? 1 : 0;
  }
  const bool any_passed = std::ranges::count(so_far, Outcome::kPass, &Result::outcome) > 0;
  if (resets >= (any_passed ? kMostResets : kMostResetsWithoutAPass)) {
    return formatted("the device was lost or hung {} times in this run", resets);
  }
  return std::nullopt;
}

void LossLimit::note_loss() const { write_file(file_, formatted("{:.3f} {:.3f}\n", last_losses(file_)[1], now_s())); }

Seconds LossLimit::wait_needed() const {
  const Seconds age(now_s() - last_losses(file_)[0]);
  // A loss in the future means that the clock was set back.
  return age >= Seconds(0) && age < kWindow ? kWindow - age : Seconds(0);
}

}  // namespace vkvet
