#include "engines/ggml/llama_bench.hpp"

#include <gmock/gmock.h>

namespace vkvet {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

auto speed(const char* name, double value) { return FieldsAre(name, "t/s", DoubleNear(value, 1e-6), false); }

// The formats of build 11669, with fewer columns.
constexpr std::string_view kMarkdown =
    "| model    |       size | backend |  test |              t/s |\n"
    "| -------- | ---------: | ------- | ----: | ---------------: |\n"
    "| pp tg 1B |   0.85 MiB | Vulkan  |  pp64 | 2133.12 ± 134.00 |\n"
    "| pp tg 1B |   0.85 MiB | Vulkan  |   tg8 |   287.83 ± 36.84 |\n\nbuild: Debian (11669)\n";

constexpr std::string_view kCsv =
    "build_commit,gpu_info,n_prompt,n_gen,n_depth,avg_ns,avg_ts,stddev_ts\r\n"
    "\"Debian\",\"llvmpipe (LLVM 23.1.1, 256 bits)\",\"64\",\"0\",\"0\",\"252339\",\"2133.120000\",\"0.000000\"\r\n"
    "\"Debian\",\"llvmpipe (LLVM 23.1.1, 256 bits)\",\"0\",\"8\",\"0\",\"155143\",\"287.830000\",\"0.000000\"\r\n";

constexpr std::string_view kJson =
    "[\n  {\n    \"n_prompt\": 64,\n    \"n_gen\": 0,\n    \"avg_ts\": 2133.12,\n    \"samples_ts\": [ 1 ]\n  },\n"
    "  {\n    \"n_prompt\": 0,\n    \"n_gen\": 8,\n    \"avg_ts\": 287.83,\n    \"samples_ts\": [ 1 ]\n  }\n]\n";

constexpr std::string_view kJsonLines =
    "{\"build_commit\": \"Debian\", \"n_prompt\": 64, \"n_gen\": 0, \"avg_ts\": 2133.12, \"stddev_ts\": 1.0}\n"
    "a line of the driver's\n"
    "{\"build_commit\": \"Debian\", \"n_prompt\": 0, \"n_gen\": 8, \"avg_ts\": 287.83, \"stddev_ts\": 1.0}\n";

constexpr std::string_view kSql =
    "CREATE TABLE IF NOT EXISTS llama_bench (\n  n_prompt INTEGER,\n  avg_ts REAL\n);\n\n"
    "INSERT INTO llama_bench (gpu_info, n_prompt, n_gen, avg_ts, stddev_ts) VALUES ('a, b', '64', '0', '2133.12', "
    "'0');\n"
    "INSERT INTO llama_bench (gpu_info, n_prompt, n_gen, avg_ts, stddev_ts) VALUES ('a, b', '0', '8', '287.83', "
    "'0');\n";

TEST(LlamaBench, EveryFormatGivesTheSameSpeeds) {
  for (const std::string_view output : {kMarkdown, kCsv, kJson, kJsonLines, kSql}) {
    EXPECT_THAT(read_llama_bench(output), ElementsAre(speed("prompts", 2133.12), speed("generation", 287.83)))
        << output;
  }
}

TEST(LlamaBench, SortedJsonOnOneLineAndCsvWithoutQuotesGiveThemToo) {
  for (const std::string_view output :
       {R"([{"avg_ts":20,"n_gen":0,"n_prompt":64},{"avg_ts":3,"n_gen":8,"n_prompt":0}])",
        "build_commit,n_prompt,n_gen,avg_ts\nDebian,64,0,20\nDebian,0,8,3\n"}) {
    EXPECT_THAT(read_llama_bench(output), ElementsAre(speed("prompts", 20), speed("generation", 3))) << output;
  }
}

TEST(LlamaBench, RowsOfOneKindGiveTheirGeometricMean) {
  EXPECT_THAT(read_llama_bench("| test | t/s |\n| pp8 | 100 ± 1 |\n| pp8 @ d4 | 400 ± 1 |\n| pp4+tg2 | 7 ± 1 |\n"),
              ElementsAre(speed("prompts", 200), speed("prompts and generation", 7)));
}

TEST(LlamaBench, OtherTextAndRowsWithoutASpeedGiveNothing) {
  EXPECT_THAT(read_llama_bench("| a | b |\n| pp8 | 3 |\n\"x\",\"1\"\nINSERT INTO t\n{\"avg_ts\": 3}\n"), IsEmpty());
  EXPECT_THAT(read_llama_bench("| test | t/s |\n| pp8 | nan ± 0 |\n| tg8 | 0.00 ± 0 |\n| tg8 |"), IsEmpty());
}

}  // namespace
}  // namespace vkvet
