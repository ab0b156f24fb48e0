#include "base/core/codec.hpp"

#include <gmock/gmock.h>

#include <map>

#include "quirks/model/fields.hpp"
#include "tests/support/synthetic.hpp"

namespace vkvet {
namespace {

enum class Colour { kRed, kGreen };
enum class LaterColour { kRed, kGreen, kBlue };

struct Earlier {
  std::string name;
  std::uint32_t count = 7;
  Colour colour = Colour::kRed;
  std::optional<Colour> tint;
};

struct Later {
  std::vector<Size> sizes;
  std::map<std::string, std::vector<double>> times;
  std::string name;
  LaterColour colour = LaterColour::kRed;
  std::optional<LaterColour> tint;
};

}  // namespace

template <>
inline constexpr std::size_t kEnumeratorCount<Colour> = 2;
template <>
inline constexpr std::size_t kEnumeratorCount<LaterColour> = 3;

template <>
struct Fields<Earlier> {
  static void list(auto& value, auto field) {
    field("colour", value.colour);
    field("tint", value.tint);
    field("name", value.name);
    field("count", value.count);
  }
};

template <>
struct Fields<Later> {
  static void list(auto& value, auto field) {
    field("sizes", value.sizes);
    field("times", value.times);
    field("name", value.name);
    field("tint", value.tint);
    field("colour", value.colour);
  }
};

namespace {

TEST(Codec, AnOlderReaderSkipsNewFieldsAndStillFindsTheTextThatTheyIntroduced) {
  const Later later{.sizes = {{UINT64_MAX, 2}, {}},
                    .times = {{"shared", {0.5, 1e300}}, {"empty", {}}},
                    .name = "shared",
                    .colour = LaterColour::kGreen};
  EXPECT_THAT(decode<Earlier>(encode(later)), testing::FieldsAre("shared", 7, Colour::kGreen, std::nullopt));
}

TEST(Codec, AnUnknownEnumeratorLeavesTheDefault) {
  const Later later{.colour = LaterColour::kBlue, .tint = LaterColour::kBlue};
  EXPECT_THAT(decode<Earlier>(encode(later)), testing::FieldsAre("", 7, Colour::kRed, std::nullopt));
}

TEST(Codec, ANewerReaderKeepsTheDefaultsOfAbsentFields) {
  const auto later = decode<Later>(encode(Earlier{.name = "old", .tint = Colour::kGreen}));
  EXPECT_EQ(later.name, "old");
  EXPECT_EQ(later.tint, LaterColour::kGreen);
  EXPECT_THAT(later.sizes, testing::IsEmpty());
}

TEST(Codec, RecordsThatRepeatTheNamesOfAnEarlierOneAreReadByAnyReader) {
  const Later untinted{.sizes = {{1, 2}, {3, 4}}, .name = "plain"};
  const Later tinted{.sizes = {{5, 6}}, .name = "tinted", .tint = LaterColour::kGreen};
  const std::string bytes = encode(std::vector{untinted, tinted, tinted, untinted});

  const auto is_untinted = testing::FieldsAre("plain", 7, Colour::kRed, std::nullopt);
  const auto is_tinted = testing::FieldsAre("tinted", 7, Colour::kRed, Colour::kGreen);
  EXPECT_THAT(decode<std::vector<Earlier>>(bytes),
              testing::ElementsAre(is_untinted, is_tinted, is_tinted, is_untinted));
  EXPECT_EQ(encode(decode<std::vector<Later>>(bytes)), bytes);
}

TEST(Codec, NamesAreWrittenOnce) {
  const std::size_t bytes_of_one = encode(std::vector(1, Size{1, 2})).size();
  EXPECT_EQ(encode(std::vector(11, Size{1, 2})).size(), bytes_of_one + 10 * 3);
}

TEST(Codec, ARecordThatRepeatsNamesWhichNeverCameIsRefused) {
  const std::string first_layout(1, static_cast<char>(codec::Wire::kRepeatedNames));
  EXPECT_THROW(decode<Size>(first_layout), FormatError);
}

TEST(Codec, EveryTruncationIsRefused) {
  const Result result = SyntheticRun{.matrix_fails = true}.make().results.back();
  const std::string bytes = encode(result);
  EXPECT_EQ(decode<Result>(bytes), result);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(decode<Result>(bytes.substr(0, size)), FormatError) << size;
  }
}

TEST(Codec, AShortRecordCannotFillMemory) {
  const std::string bytes = encode(std::vector(1000, std::string(1000, 'x')));
  EXPECT_LT(bytes.size(), 3000);
  EXPECT_THROW(decode<std::vector<std::string>>(bytes, 100'000), FormatError);
}

TEST(Codec, ANumberTooLargeForItsFieldIsRefused) {
  EXPECT_THROW(decode<std::uint32_t>(encode(std::uint64_t{1} << 32)), FormatError);
}

}  // namespace
}  // namespace vkvet
