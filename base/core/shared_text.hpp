#pragma once

#include <compare>
#include <memory>
#include <string>
#include <string_view>

namespace vkvet {

// Text that never changes, and whose copies share its memory. It is for what a large record says many times over, such
// as a case's id, where a std::string for each would make allocation most of the cost of reading the record.
class SharedText {
 public:
  SharedText() = default;
  SharedText(const std::string& text) : SharedText(std::string_view(text)) {}
  SharedText(const char* text) : SharedText(std::string_view(text)) {}

  explicit SharedText(std::string_view text) : size_(text.size()) {
    if (!text.empty()) {
      characters_ = std::make_shared<char[]>(size_ + 1);
      text.copy(characters_.get(), size_);
    }
  }

  operator std::string_view() const { return characters_ ? std::string_view(characters_.get(), size_) : ""; }
  std::string str() const { return std::string(*this); }
  const char* c_str() const { return characters_ ? characters_.get() : ""; }
  bool empty() const { return !characters_; }

  template <std::convertible_to<std::string_view> Text>
  bool operator==(const Text& other) const {
    const std::string_view own = *this;
    const std::string_view given = other;
    return own.size() == given.size() && (own.data() == given.data() || own == given);
  }

  template <std::convertible_to<std::string_view> Text>
  std::strong_ordering operator<=>(const Text& other) const {
    return std::string_view(*this) <=> std::string_view(other);
  }

 private:
  std::shared_ptr<char[]> characters_;  // They end with a null character. Null if the text is empty.
  std::size_t size_ = 0;
};

}  // namespace vkvet
