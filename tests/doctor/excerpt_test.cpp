#include "base/text/excerpt.hpp"

#include <gtest/gtest.h>

namespace vkvet {
namespace {

TEST(Excerpt, KeepsAShortStreamWholeAndBothEndsOfALongOne) {
  Excerpt excerpt(8);
  excerpt.append("abcde");
  excerpt.append("fgh");
  EXPECT_TRUE(excerpt.is_whole());
  EXPECT_EQ(excerpt.text(), "abcdefgh");
  for (const char* more : {"ijklmnopqrstuvw", "x", "yz"}) {
    excerpt.append(more);
  }
  EXPECT_FALSE(excerpt.is_whole());
  EXPECT_EQ(excerpt.text(), "abcd\n[18 B left out]\nwxyz");
}

}  // namespace
}  // namespace vkvet
