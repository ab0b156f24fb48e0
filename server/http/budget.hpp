#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

namespace vkvet {

// An amount of something, such as memory, that threads reserve parts of in the order that they ask.
class Budget {
 public:
  explicit Budget(std::size_t total) : left_(total) {}

  // A part of the budget, held until it ends.
  class Reservation {
   public:
    // Waits for the amount. Throws HttpError 503 if that takes half a minute, or the budget is closed meanwhile.
    Reservation(Budget& budget, std::size_t amount);
    ~Reservation();
    Reservation(const Reservation&) = delete;
    Reservation& operator=(const Reservation&) = delete;

   private:
    Budget& budget_;
    std::size_t amount_;
  };

  // Turns away all who wait, now and later.
  void close();

 private:
  struct Waiter {
    std::size_t amount = 0;
    std::condition_variable turn;
  };
  void wake_first();

  std::mutex mutex_;
  std::size_t left_;
  bool closed_ = false;
  std::deque<Waiter*> waiting_;
};

}  // namespace vkvet
