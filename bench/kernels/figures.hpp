#pragma once

// What one run of the benchmark measured. --json writes it.

#include "quirks/model/fields.hpp"

namespace vkvet {

struct TimedChoice {
  std::string variant;
  Tuning tuning;
  std::optional<double> us;  // Empty if it did not pass.
};

// Our side of one case, at one precision.
struct PickFigures {
  std::string verdict;
  TimedChoice pick;
  TimedChoice best;  // Of every variant and tuning that a search tried, and the pick.
};

struct CaseFigures {
  std::string case_id;
  std::string group;
  PickFigures reduced_precision;
  PickFigures full_precision;
  std::optional<double> ggml_us;
  double floor_us = 0;
};

struct VerdictFigures {
  std::string list;
  double s = 0;
  std::optional<double> ggml_s;
};

struct Figures {
  std::string device;
  double copy_gb_per_s = 0;
  double multiply_gflop_per_s = 0;
  std::vector<CaseFigures> cases;
  std::vector<VerdictFigures> verdicts;
  std::vector<std::string> failures;
};

template <>
struct Fields<TimedChoice> {
  static void list(auto& choice, auto field) {
    field("variant", choice.variant);
    field("tuning", choice.tuning);
    field("us", choice.us);
  }
};

template <>
struct Fields<PickFigures> {
  static void list(auto& figures, auto field) {
    field("verdict", figures.verdict);
    field("pick", figures.pick);
    field("best", figures.best);
  }
};

template <>
struct Fields<CaseFigures> {
  static void list(auto& figures, auto field) {
    field("case", figures.case_id);
    field("group", figures.group);
    field("reduced_precision", figures.reduced_precision);
    field("full_precision", figures.full_precision);
    field("ggml_us", figures.ggml_us);
    field("floor_us", figures.floor_us);
  }
};

template <>
struct Fields<VerdictFigures> {
  static void list(auto& figures, auto field) {
    field("list", figures.list);
    field("s", figures.s);
    field("ggml_s", figures.ggml_s);
  }
};

template <>
struct Fields<Figures> {
  static void list(auto& figures, auto field) {
    field("device", figures.device);
    field("copy_gb_per_s", figures.copy_gb_per_s);
    field("multiply_gflop_per_s", figures.multiply_gflop_per_s);
    field("cases", figures.cases, kRequired);
    field("verdicts", figures.verdicts, kRequired);
    field("failures", figures.failures, kRequired);
  }
};

}  // namespace vkvet
