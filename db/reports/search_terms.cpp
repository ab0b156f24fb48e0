#include "db/reports/search_terms.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/core/error.hpp"
#include "base/text/lines.hpp"
#include "base/text/text.hpp"
#include "db/reports/capabilities.hpp"
#include "db/reports/search.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {
namespace {

constexpr std::string_view kComparisons = "<=>";
constexpr std::size_t kMostSearchBytes = 1000;

// "16x16x16", perhaps with types after it.
bool is_shape(std::string_view text) {
  const std::vector<std::string_view> sizes = split(text.substr(0, text.find('/')), 'x');
  return sizes.size() == 3 && std::ranges::all_of(sizes, [](auto size) { return whole_number(size).has_value(); });
}

// "65535", "0xffff", "4GiB", "4.8GB".
std::uint64_t read_amount(std::string_view text) {
  static const std::map<std::string, double> kUnits{{"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40},
                                                    {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},     {"tb", 1e12}};
  if (const auto whole = whole_number(text)) {
    return *whole;
  }
  double number = -1;
  const char* last = std::to_address(text.end());
  const auto unit = kUnits.find(lower_case({std::from_chars(std::to_address(text.begin()), last, number).ptr, last}));
  if (unit == kUnits.end() || !std::isfinite(number) || number < 0 || number * unit->second >= 0x1p64) {
    throw InputError(formatted("'{}' is not an amount such as 65535, 0xffff, 4GiB or 4.8GB", text));
  }
  return static_cast<std::uint64_t>(std::round(number * unit->second));
}

std::vector<std::string> split_terms(std::string_view text) {
  std::vector<std::string> terms;
  for (const std::string_view word : split(text, ' ')) {
    if (word.empty()) {
      continue;
    }
    const bool continues = !terms.empty() && (kComparisons.find(word.front()) != std::string_view::npos ||
                                              kComparisons.find(terms.back().back()) != std::string_view::npos);
    (continues ? terms.back() : terms.emplace_back()) += word;
  }
  if (terms.size() > kMostSearchTerms || text.size() > kMostSearchBytes) {
    throw InputError(formatted("a search has at most {} terms and {} bytes", kMostSearchTerms, kMostSearchBytes));
  }
  return terms;
}

class TermReader {
 public:
  TermReader(Connection& db, std::size_t rows) : db_(&db), rows_(rows) {}

  SearchTerm read(const std::string& text) {
    SearchTerm term{text};
    const std::string name = text.substr(0, text.find_first_of(kComparisons));
    const std::optional<FactKind> kind = kind_of(name);
    if (is_shape(text)) {
      read_shape(term);
    } else if (const Feature* feature = find_feature(text)) {
      read_feature(term, *feature);
    } else if (kind) {
      read_named(term, name, *kind);
    } else if (name != text || text.starts_with("VK_")) {
      refuse(name);
    } else {
      term.word = lower_case(text);
      term.is_driver = driver_id_named(term.word).has_value();
      term.meaning = term.is_driver ? "is the driver" : "is in the device's name or the driver's version";
    }
    return term;
  }

 private:
  std::optional<FactKind> kind_of(std::string_view name) {
    Query row = db_->query("SELECT kind FROM facts WHERE name = ? AND kind IN ('e', 'f', 'l') ORDER BY kind", {name});
    return row.next() ? std::optional(static_cast<FactKind>(row.text(0).front())) : std::nullopt;
  }

  DeviceValues values_of(std::string_view name) {
    DeviceValues values(rows_);
    for (Query fact = db_->query("SELECT row, value FROM facts WHERE name = ?", {name}); fact.next();) {
      const auto value = static_cast<std::uint64_t>(fact.integer(1));
      for_devices_with(*db_, fact.integer(0),
                       [&](std::size_t row) { values.at(row) = std::max(values.at(row).value_or(0), value); });
    }
    return values;
  }

  std::vector<bool> where(const DeviceValues& values, auto test) const {
    std::vector<bool> holds(rows_);
    for (std::size_t row = 0; row < rows_; ++row) {
      holds[row] = values[row] && test(*values[row]);
    }
    return holds;
  }

  void read_shape(SearchTerm& term) {
    term.meaning = "is a cooperative matrix shape";
    term.holds.resize(rows_);
    const std::vector<std::string_view> wanted = split(term.text, '/');
    for (Query fact = db_->query("SELECT row, name FROM facts WHERE name GLOB ? || '/*'", {wanted.front()});
         fact.next();) {
      const std::string name = fact.text(1) + "/";
      if (std::all_of(wanted.begin() + 1, wanted.end(),
                      [&](auto part) { return contains(name, concat("/", part, "/")); })) {
        for_devices_with(*db_, fact.integer(0), [&](std::size_t row) { term.holds.at(row) = true; });
      }
    }
  }

  void read_feature(SearchTerm& term, const Feature& feature) {
    term.meaning = formatted("is advertised ({})", feature.summary);
    const std::uint64_t bits = feature.subgroup_operations != 0 ? feature.subgroup_operations : 1;
    term.holds = where(values_of(feature.member.empty() ? "subgroupSupportedOperations" : feature.member),
                       [&](std::uint64_t value) { return (value & bits) != 0; });
    if (!feature.extension.empty()) {
      const DeviceValues listed = values_of(feature.extension);
      for (std::size_t row = 0; row < rows_; ++row) {
        term.holds[row] = term.holds[row] && listed[row];
      }
    }
  }

  void read_named(SearchTerm& term, const std::string& name, FactKind kind) {
    const std::string_view rest = std::string_view(term.text).substr(name.size());
    std::string_view comparison = rest.substr(0, rest.find_first_not_of(kComparisons));
    const bool is_limit = kind == FactKind::kLimit;
    std::uint64_t amount = is_limit ? 0 : 1;
    if (rest.empty()) {
      comparison = ">=";
      term.meaning = is_limit ? "is reported" : "is advertised";
    } else if (comparison.size() > 2 || (comparison.size() == 2 && comparison.back() != '=')) {
      throw InputError(formatted("'{}' is not one of >=, >, =, < and <=", comparison));
    } else {
      amount = read_amount(rest.substr(comparison.size()));
      term.meaning = formatted("means {} {} {}", name, comparison, amount);
    }
    DeviceValues values = values_of(name);
    term.holds = where(values, [&](std::uint64_t value) {
      const char relation = value < amount ? '<' : '>';
      return comparison.find(value == amount ? '=' : relation) != std::string_view::npos;
    });
    if (is_limit) {
      term.limit = name;
      term.values = std::move(values);
    }
  }

  // Suggests the names that hold the longest start of the unknown one.
  [[noreturn]] void refuse(std::string_view name) {
    std::vector<std::string> near;
    for (std::size_t length = std::min<std::size_t>(name.size(), 48); length >= 4 && near.empty();
         length = length * 3 / 4) {
      for (Query row = db_->query("SELECT DISTINCT name FROM facts WHERE instr(lower(name), lower(?)) LIMIT 6",
                                  {name.substr(0, length)});
           row.next();) {
        near.push_back(row.text(0));
      }
    }
    throw InputError(formatted("no stored report has '{}'{}", name, near.empty() ? "" : ". Near it: " + join(near)));
  }

  Connection* db_;
  std::size_t rows_;
};

}  // namespace

std::vector<SearchTerm> read_search_terms(Connection& db, std::string_view terms, std::size_t rows) {
  TermReader reader(db, rows);
  std::vector<SearchTerm> read;
  for (const std::string& text : split_terms(terms)) {
    read.push_back(reader.read(text));
  }
  return read;
}

std::vector<bool> reported_rows(Connection& db, std::size_t rows) {
  std::vector<bool> reported(rows);
  for (Query source = db.query("SELECT row FROM facts WHERE kind = 's'"); source.next();) {
    for_devices_with(db, source.integer(0), [&](std::size_t row) { reported.at(row) = true; });
  }
  return reported;
}

}  // namespace vkvet
