#include "compute/kernels/common/known_answers.hpp"

#include <numeric>

namespace vkvet {
namespace {

class WordCheck : public Check {
 public:
  explicit WordCheck(std::function<std::uint32_t(std::uint64_t)> expected) : expected_(std::move(expected)) {}

  std::optional<Mismatch> inspect(std::uint64_t first, std::span<const std::byte> elements) override {
    for (std::uint64_t index = first; const std::uint32_t actual : elements_of<std::uint32_t>(elements)) {
      if (const std::uint32_t expected = expected_(index); actual != expected) {
        return wrong_word(index, expected, actual);
      }
      ++index;
    }
    return std::nullopt;
  }

 private:
  std::function<std::uint32_t(std::uint64_t)> expected_;
};

}  // namespace

KnownAnswers::KnownAnswers(std::string name, std::uint64_t input_words, Tensor answers) {
  family = std::move(name);
  inputs = {{.elements = input_words}};
  output = answers;
}

void KnownAnswers::generate(std::size_t /*input*/, Data data, std::uint64_t first,
                            std::span<std::byte> elements) const {
  for (std::uint32_t& word : elements_of<std::uint32_t>(elements)) {
    word = input_word(data.seed, first++);
  }
}

Variant KnownAnswers::dispatching(std::string name, std::vector<std::string> uses, Dispatch dispatch) const {
  Plan plan = empty_plan();
  dispatch.slices = {0, 1};
  plan.add(std::move(dispatch));
  return {std::move(name), std::move(uses), [plan](const Tuning&) { return plan; }};
}

std::unique_ptr<Check> expect_words(std::function<std::uint32_t(std::uint64_t)> expected) {
  return std::make_unique<WordCheck>(std::move(expected));
}

Mismatch wrong_word(std::uint64_t index, std::uint32_t expected, std::uint32_t actual) {
  return {"wrong", static_cast<std::int64_t>(index), formatted("{:#010x}", expected), formatted("{:#010x}", actual)};
}

std::optional<Mismatch> broken_seal(std::uint64_t index, std::span<const std::uint32_t> element) {
  const std::uint32_t seal = ~std::accumulate(element.begin(), element.end() - 1, std::uint32_t{0});
  if (element.back() == seal) {
    return std::nullopt;
  }
  Mismatch mismatch = wrong_word(index, seal, element.back());
  mismatch.expected += " in its last word, which seals the others";
  return mismatch;
}

}  // namespace vkvet
