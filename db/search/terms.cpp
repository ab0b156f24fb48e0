#include "db/search/terms.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/core/error.hpp"
#include "base/text/lines.hpp"
#include "base/text/text.hpp"
#include "db/search/capability_terms.hpp"
#include "quirks/formats/plain_names.hpp"
#include "quirks/model/driver.hpp"

namespace vkvet {
namespace {

constexpr std::string_view kComparisonSigns = "<=>!";
constexpr std::size_t kMostCapabilityTerms = 12;
constexpr std::size_t kMostSearchBytes = 1024;
constexpr std::size_t kMostSuggestions = 6;
constexpr std::size_t kShortestSuggestingStart = 4;

std::optional<double> unit_named(std::string_view name) {
  static const std::map<std::string, double> kUnits{
      {"b", 1},        {"bytes", 1},    {"k", 0x1p10},   {"m", 0x1p20}, {"g", 0x1p30}, {"t", 0x1p40}, {"kib", 0x1p10},
      {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}, {"kb", 1e3},   {"mb", 1e6},   {"gb", 1e9},   {"tb", 1e12}};
  const auto unit = kUnits.find(lower_case(name));
  return unit != kUnits.end() ? std::optional(unit->second) : std::nullopt;
}

// Takes the commas out of "65,535", and leaves the one in "4,8GB", which is no separator of thousands.
std::string without_grouping(std::string_view text) {
  const auto groups = split(text, ',');
  const bool is_grouped = std::all_of(groups.begin() + (groups.empty() ? 0 : 1), groups.end(), [](auto group) {
    return std::min(group.find_first_not_of("0123456789"), group.size()) == 3;
  });
  return is_grouped ? join(groups, "") : std::string(text);
}

// "65535", "0xffff", "4GiB", "4.8GB", "true".
std::uint64_t read_amount(std::string_view written) {
  const std::string text = lower_case(without_grouping(written));
  if (text == "true" || text == "false") {
    return text == "true" ? 1 : 0;
  }
  if (const auto whole = whole_number(text)) {
    return *whole;
  }
  double number = -1;
  const char* end = text.data() + text.size();
  const auto unit = unit_named({std::from_chars(text.data(), end, number).ptr, end});
  if (!unit || !std::isfinite(number) || number < 0 || number * *unit >= 0x1p64) {
    throw InputError(formatted("'{}' is not an amount such as 65535, 0xffff, 4GiB, 4.8GB or true", written));
  }
  return static_cast<std::uint64_t>(std::round(number * *unit));
}

// The relations that count, as CapabilityTerms::fact() takes them.
std::string_view read_comparison(std::string_view signs) {
  static const std::map<std::string_view, std::string_view> kComparisons{
      {">=", ">="}, {">", ">"}, {"=", "="}, {"==", "="}, {"!=", "<>"}, {"<", "<"}, {"<=", "<="}};
  const auto comparison = kComparisons.find(signs);
  if (comparison == kComparisons.end()) {
    throw InputError(formatted("'{}' is not one of >=, >, =, !=, < and <=", signs));
  }
  return comparison->second;
}

bool is_sign(char c) { return kComparisonSigns.find(c) != std::string_view::npos; }

// At spaces, except around a comparison and before its unit.
std::vector<std::string> split_terms(std::string_view text) {
  std::vector<std::string> terms;
  const std::string spaced = printable(text);
  for (const std::string_view word : split(spaced, ' ')) {
    if (word.empty()) {
      continue;
    }
    const std::string_view last = terms.empty() ? std::string_view() : terms.back();
    const bool ends_in_amount = std::ranges::any_of(last, is_sign) && last.back() >= '0' && last.back() <= '9';
    const bool is_unit = ends_in_amount && unit_named(word);
    if (!last.empty() && (is_sign(word.front()) || is_sign(last.back()) || is_unit)) {
      terms.back() += word;
    } else {
      terms.emplace_back(word);
    }
  }
  return terms;
}

// "16x16x16", perhaps with types after it.
bool is_shape(std::string_view text) {
  const std::vector<std::string_view> sizes = split(text_before(text, '/'), 'x');
  return sizes.size() == 3 && std::ranges::all_of(sizes, [](auto size) { return whole_number(size).has_value(); });
}

bool is_a_stored_name(std::string_view text, const SearchIndex& index) {
  const std::string name = normalised(text);
  return std::ranges::any_of(index.models, [&](const SearchIndex::Model& model) { return model.has_name(name); });
}

class TermReader {
 public:
  TermReader(Connection& db, const SearchIndex& index) : index_(&index), look_up_(db, index) {}

  void read(const std::string& text) {
    const std::string lower = lower_case(text);
    const std::string name = lower.substr(0, lower.find_first_of(kComparisonSigns));
    const std::string_view rest = std::string_view(lower).substr(name.size());
    if (is_shape(lower)) {
      add(text, "is a cooperative matrix shape", look_up_.shape(lower));
    } else if (const Feature* feature = find_feature(name)) {
      read_switch(text, rest, feature->summary, look_up_.feature(*feature));
    } else if (const auto part = parse_feature_part(name)) {
      read_switch(text, rest, concat("a part of ", part->wider().name), look_up_.part(*part));
    } else if (const SearchIndex::FactName* fact = find_fact(name)) {
      read_fact(text, rest, *fact);
    } else if (name == "driver" && rest.starts_with('=')) {
      read_driver(text, rest.substr(1));
    } else if (name == "os" && rest.starts_with('=')) {
      words_.emplace_back(rest.substr(1));
    } else if (!rest.empty() || name.starts_with("vk_")) {
      refuse(text.substr(0, name.size()));
    } else {
      words_.push_back(text);
    }
  }

  void read_as_words(std::string_view text) { words_.emplace_back(text); }

  SearchTerms finish() && {
    const std::string words = join(words_, " ");
    terms_.words = WordFilter(words);
    terms_.name = normalised(words);
    if (!terms_.words.empty()) {
      terms_.meanings.push_back({words, "is in the device's name, vendor or ids, or in its driver, version or OS"});
    }
    return std::move(terms_);
  }

 private:
  const SearchIndex::FactName* find_fact(const std::string& name) const {
    for (const std::string& spelling : {name, "vk_" + name}) {
      if (const auto found = index_->names.find(spelling); found != index_->names.end()) {
        return &found->second;
      }
    }
    return nullptr;
  }

  void add(const std::string& text, std::string meaning, CapabilityTerm term) {
    if (terms_.capabilities.size() == kMostCapabilityTerms) {
      throw InputError(formatted("a search names at most {} capabilities", kMostCapabilityTerms));
    }
    terms_.meanings.push_back({text, std::move(meaning)});
    terms_.capabilities.push_back(std::move(term));
  }

  // "coopmat", "coopmat=true" or "coopmat=false".
  void read_switch(const std::string& text, std::string_view rest, std::string_view summary, CapabilityTerm term) {
    const bool is_wanted = rest.empty() || rest == "=true" || rest == "=1";
    if (!is_wanted && rest != "=false" && rest != "=0") {
      throw InputError(formatted("'{}' can only be =true or =false", text));
    }
    if (!is_wanted) {
      for (Advertised& answer : term.answers) {
        const Advertised unless_yes = answer == Advertised::kNo ? Advertised::kYes : Advertised::kUnreported;
        answer = answer == Advertised::kYes ? Advertised::kNo : unless_yes;
      }
    }
    add(text, formatted("is {}advertised ({})", is_wanted ? "" : "not ", summary), std::move(term));
  }

  void read_fact(const std::string& text, std::string_view rest, const SearchIndex::FactName& fact) {
    if (rest.empty()) {
      const bool is_limit = fact.kind == FactKind::kLimit;
      add(text, is_limit ? "is reported" : "is advertised", look_up_.fact(fact, ">=", is_limit ? 0 : 1));
      return;
    }
    const std::string_view signs = rest.substr(0, rest.find_first_not_of(kComparisonSigns));
    const std::string_view comparison = read_comparison(signs);
    const std::uint64_t amount = read_amount(rest.substr(signs.size()));
    add(text, formatted("means {} {} {}", fact.name, signs, grouped_digits(amount)),
        look_up_.fact(fact, comparison, amount));
  }

  void read_driver(const std::string& text, std::string_view driver) {
    if (!driver_id_named(driver)) {
      throw InputError(formatted("there is no driver '{}'; there are {}", driver, join(driver_names())));
    }
    terms_.driver = driver;
    terms_.meanings.push_back({text, "is the driver"});
  }

  // Suggests the names that hold the longest start of the unknown one.
  [[noreturn]] void refuse(const std::string& name) const {
    std::vector<std::string_view> near;
    for (std::string start = lower_case(name); start.size() >= kShortestSuggestingStart && near.empty();
         start.resize(start.size() * 3 / 4)) {
      for (const auto& [lower, fact] : index_->names) {
        if (near.size() < kMostSuggestions && contains(lower, start)) {
          near.push_back(fact.name);
        }
      }
    }
    throw InputError(formatted("no stored report has '{}'{}", name, near.empty() ? "" : ". Near it: " + join(near)));
  }

  const SearchIndex* index_;
  CapabilityTerms look_up_;
  SearchTerms terms_;
  std::vector<std::string> words_;
};

}  // namespace

SearchTerms read_search_terms(Connection& db, std::string_view text, const SearchIndex& index) {
  if (text.size() > kMostSearchBytes) {
    throw InputError(formatted("a search has at most {} bytes", kMostSearchBytes));
  }
  TermReader reader(db, index);
  // Whatever a name holds, it finds its device. And with nothing stored, no term is at fault.
  if (index.models.empty() || is_a_stored_name(text, index)) {
    reader.read_as_words(text);
  } else {
    for (const std::string& term : split_terms(text)) {
      reader.read(term);
    }
  }
  return std::move(reader).finish();
}

}  // namespace vkvet
