#include "server/http/budget.hpp"

#include "server/client/protocol.hpp"

namespace vkvet {
namespace {

constexpr std::chrono::seconds kLongestWait{30};

}  // namespace

Budget::Reservation::Reservation(Budget& budget, std::size_t amount) : budget_(budget), amount_(amount) {
  std::unique_lock lock(budget_.mutex_);
  Waiter self{amount};
  budget_.waiting_.push_back(&self);
  const auto is_served = [&] { return budget_.waiting_.front() == &self && amount <= budget_.left_; };
  self.turn.wait_for(lock, kLongestWait, [&] { return is_served() || budget_.closed_; });
  const bool served = is_served();
  if (served) {
    budget_.left_ -= amount;
  }
  std::erase(budget_.waiting_, &self);
  budget_.wake_first();
  if (!served) {
    throw HttpError(kServiceUnavailable, budget_.closed_ ? "the server is stopping" : "the server is busy: try again");
  }
}

Budget::Reservation::~Reservation() {
  const std::scoped_lock lock(budget_.mutex_);
  budget_.left_ += amount_;
  budget_.wake_first();
}

void Budget::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  wake_first();
}

void Budget::wake_first() {
  if (!waiting_.empty() && (closed_ || waiting_.front()->amount <= left_)) {
    waiting_.front()->turn.notify_one();
  }
}

}  // namespace vkvet
