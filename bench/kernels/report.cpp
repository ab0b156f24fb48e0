#include "bench/kernels/report.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "base/text/text.hpp"

namespace vkvet {
namespace {

std::string row(const std::vector<std::string>& cells) { return "| " + join(cells, " | ") + " |\n"; }

std::string heading(const std::vector<std::string>& cells) {
  return '\n' + row(cells) + row(std::vector<std::string>(cells.size(), "---"));
}

std::string number(const Json& value, int decimals, std::string_view unit = "") {
  return value.is_null() ? "-" : formatted("{:.{}f}{}", value.get<double>(), decimals, unit);
}

std::string microseconds(const Json& value) { return number(value, !value.is_null() && value < 100 ? 2 : 0); }

std::string case_table(const Json& cases) {
  std::string text = heading({"Case", "Variant", "Ours, us", "ggml, us", "Ratio", "Floor, us"});
  std::map<std::string, std::vector<double>> ratios;
  for (const Json& each : cases) {
    text +=
        row({"`" + each.at("case").get<std::string>() + "`", each.value("variant", "-"), microseconds(each.at("us")),
             microseconds(each.at("ggml_us")), number(each.at("ratio"), 2), microseconds(each.at("floor_us"))});
    if (!each.at("ratio").is_null()) {
      ratios[each.at("group")].push_back(each.at("ratio"));
    }
  }
  text += heading({"Group", "Cases", "Geometric mean of the ratios", "Lowest"});
  for (const auto& [group, all] : ratios) {
    double logarithms = 0;
    for (const double ratio : all) {
      logarithms += std::log(ratio);
    }
    text += row({group, std::to_string(all.size()), number(std::exp(logarithms / static_cast<double>(all.size())), 2),
                 number(std::ranges::min(all), 2)});
  }
  return text;
}

}  // namespace

std::string markdown_tables(const Json& report) {
  std::string text = formatted("{}: a copy moves {}, and a loop of multiplications reaches {}.\n",
                               report.at("device").get<std::string>(), number(report.at("copy_gb_per_s"), 0, " GB/s"),
                               number(report.at("multiply_gflop_per_s"), 0, " GFLOP/s"));
  if (!report.at("cases").empty()) {
    text += case_table(report.at("cases"));
  }
  if (!report.at("verdicts").empty()) {
    text += heading({"Verdict on", "Ours, s", "ggml, s", "Ratio"});
    for (const Json& each : report.at("verdicts")) {
      text +=
          row({each.at("list"), number(each.at("s"), 2), number(each.at("ggml_s"), 1), number(each.at("ratio"), 1)});
    }
  }
  for (const Json& failure : report.at("failures")) {
    text += "\nFailed: " + failure.get<std::string>() + '\n';
  }
  return text;
}

}  // namespace vkvet
