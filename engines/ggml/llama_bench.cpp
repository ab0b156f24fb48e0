#include "engines/ggml/llama_bench.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/text/lines.hpp"

namespace vkvet {
namespace {

// A row of llama-bench has some forty columns and under 2 KiB.
constexpr std::size_t kMostLineBytes = 64 << 10;

enum class Test { kPrompts, kGeneration, kBoth };
constexpr std::array<std::string_view, 3> kTestNames{"prompts", "generation", "prompts and generation"};

// The number that a field starts with, after its quotes and spaces. Zero if there is none.
double leading_number(std::string_view field) {
  field.remove_prefix(std::min(field.find_first_not_of(" \"'"), field.size()));
  double number = 0;
  std::from_chars(field.data(), field.data() + field.size(), number);
  return number;
}

// The cells of a table's row, under the names in its heading. The columns that matter are the last ones, and free text
// comes before them, so counting from the right needs no rules for quoting.
class Row {
 public:
  Row(std::string_view heading, std::string_view row, char separator)
      : names_(split(heading, separator)), cells_(split(row, separator)) {}

  // Empty if there is no such column.
  std::string_view cell(std::string_view name) const {
    const auto column = std::ranges::find(names_, name, trimmed);
    const auto from_right = static_cast<std::size_t>(names_.end() - column);
    return from_right > 0 && cells_.size() >= names_.size() ? trimmed(cells_[cells_.size() - from_right]) : "";
  }

 private:
  std::vector<std::string_view> names_;
  std::vector<std::string_view> cells_;
};

class Reader {
 public:
  void read(std::string_view line) {
    if (line.starts_with("INSERT INTO ")) {
      const std::size_t values = std::min(line.find(") VALUES ("), line.size());
      read_record(Row(line.substr(0, values), line.substr(values), ','));
    } else if (line.starts_with('|')) {
      read_markdown(line);
    } else if (line.starts_with("build_commit,")) {
      csv_heading_ = line;
    } else if (contains(line, "\":")) {
      read_json_members(line);
    } else {
      read_record(Row(csv_heading_, line, ','));
    }
  }

  std::vector<Figure> figures() const {
    std::vector<Figure> all;
    for (std::size_t test = 0; test < sums_.size(); ++test) {
      if (const Sum& sum = sums_[test]; sum.rows > 0) {
        const double mean = std::exp(sum.logarithms / sum.rows);
        all.push_back({.name = std::string(kTestNames[test]), .unit = "t/s", .value = mean});
      }
    }
    return all;
  }

 private:
  struct Sum {
    double logarithms = 0;
    unsigned rows = 0;
  };

  // As much of one as has been read.
  struct JsonTest {
    std::optional<double> prompt;
    std::optional<double> generation;
    std::optional<double> speed;
  };

  void add(bool has_prompt, bool has_generation, double speed) {
    if (!std::isfinite(speed) || speed <= 0 || (!has_prompt && !has_generation)) {
      return;
    }
    const Test with_prompt = has_generation ? Test::kBoth : Test::kPrompts;
    Sum& sum = sums_[static_cast<std::size_t>(has_prompt ? with_prompt : Test::kGeneration)];
    sum.logarithms += std::log(speed);
    ++sum.rows;
  }

  void read_record(const Row& row) {
    add(leading_number(row.cell("n_prompt")) > 0, leading_number(row.cell("n_gen")) > 0,
        leading_number(row.cell("avg_ts")));
  }

  // A test is named "pp512", "tg128" or "pp512+tg128", perhaps with " @ d4096".
  void read_markdown(std::string_view line) {
    if (contains(line, " t/s |")) {
      markdown_heading_ = line;
      return;
    }
    const Row row(markdown_heading_, line, '|');
    const std::string_view test = row.cell("test");
    add(test.starts_with("pp"), contains(test, "tg"), leading_number(row.cell("t/s")));
  }

  // `json` has a member a line, and `jsonl` a test a line. A filter may have sorted the members, or joined the lines.
  void read_json_members(std::string_view line) {
    for (const std::string_view part : split(line, '}')) {
      const auto take = [&](std::string_view key, std::optional<double>& value) {
        if (const std::size_t found = part.find(key); found != std::string_view::npos) {
          value = leading_number(part.substr(found + key.size()));
        }
      };
      take("\"n_prompt\":", json_.prompt);
      take("\"n_gen\":", json_.generation);
      take("\"avg_ts\":", json_.speed);
      if (json_.prompt && json_.generation && json_.speed) {
        add(*json_.prompt > 0, *json_.generation > 0, *json_.speed);
        json_ = {};
      }
    }
  }

  std::array<Sum, kTestNames.size()> sums_;
  std::string_view markdown_heading_;
  std::string_view csv_heading_;
  JsonTest json_;
};

}  // namespace

std::vector<Figure> read_llama_bench(std::string_view output) {
  Reader reader;
  while (!output.empty()) {
    if (const std::string_view line = trimmed(take_line(output)); line.size() <= kMostLineBytes) {
      reader.read(line);
    }
  }
  return reader.figures();
}

}  // namespace vkvet
