#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

namespace vkvet {

// An amount of something, such as memory, that threads borrow from in the order that they ask.
class Budget {
 public:
  explicit Budget(std::size_t total) : left_(total) {}

  // What one thread has borrowed, until it ends.
  class Loan {
   public:
    explicit Loan(Budget& budget) : budget_(budget) {}
    ~Loan();
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;

    // Borrows more. Throws HttpError 503 if that takes half a minute, or the budget is closed meanwhile.
    void add(std::size_t amount);

   private:
    Budget& budget_;
    std::size_t amount_ = 0;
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
