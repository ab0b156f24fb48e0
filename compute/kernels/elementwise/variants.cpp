#include <bit>

#include "compute/kernels/elementwise/elementwise.hpp"

namespace vkvet {
namespace {

// A run of axes along which b has more than one element. Element i of a pairs with the element of b whose coordinate
// for each term is i / stride % extent.
struct Term {
  std::uint64_t stride;
  std::uint64_t extent;
};

std::vector<Term> terms_of(const Elementwise& problem) {
  std::vector<Term> terms;
  std::uint64_t stride = 1;
  for (std::size_t axis = 0; axis < problem.a.size(); stride *= problem.a[axis++]) {
    if (!terms.empty() && terms.back().stride * terms.back().extent == stride) {
      terms.back().extent *= problem.b[axis];
    } else if (problem.b[axis] > 1) {
      terms.push_back({stride, problem.b[axis]});
    }
  }
  return terms;
}

// Division by multiplication, after Granlund and Montgomery: the shader's Divisor.
void append_divisor(std::vector<std::uint32_t>& arguments, std::uint64_t divisor) {
  arguments.push_back(static_cast<std::uint32_t>(divisor));
  arguments.push_back(static_cast<std::uint32_t>(((std::bit_ceil(divisor) - divisor) << 32) / divisor + 1));
}

// The vector shader's PARTNERS.
int partners_of_a_vector(const std::vector<Term>& terms, std::uint64_t width) {
  if (terms.empty() || terms[0].stride % width == 0) {
    return 1;
  }
  return terms[0].stride == 1 && terms[0].extent % width == 0 ? 0 : 2;
}

struct Method {
  bool no_indexing = false;
  bool fast_division = false;
  bool vectors = false;
};

Plan plan_for(const Elementwise& problem, std::uint64_t most_bytes, Method method, const Tuning& tuning) {
  const std::vector<Term> terms = method.no_indexing ? std::vector<Term>() : terms_of(problem);
  const std::uint64_t width = method.vectors ? 16 / problem.output.element_bytes : 1;
  Program program{.shader = (method.vectors ? "elementwise/vector." : "elementwise/scalar.") + problem.type,
                  .lanes = tuning.at("lanes")};
  program.specialise({{"OPERATION", problem.operation},
                      {"PER_LANE", tuning.at("per_lane")},
                      {"TERMS", terms.size()},
                      {"SAME_SHAPE", method.no_indexing},
                      {"FAST_DIVISION", method.fast_division}});
  if (method.vectors && !method.no_indexing) {
    program.specialise({{"PARTNERS", partners_of_a_vector(terms, width)}});
  }

  const std::uint64_t step = most_bytes / 16 * 16 / problem.output.element_bytes;
  Plan plan;
  for (const auto [first, count] : runs_of(problem.output.elements, step)) {
    const Slice b = problem.same_shape() ? problem.input_slice(1, first, count) : problem.whole_input(1);
    std::vector<std::uint32_t> arguments = words(problem.same_shape() ? 0 : first, count);
    for (const Term& term : terms) {
      append_divisor(arguments, term.stride);
      append_divisor(arguments, term.extent);
    }
    plan.add(
        {program,
         {plan.add(problem.input_slice(0, first, count)), plan.add(b), plan.add(problem.output_slice(first, count))},
         arguments,
         ceil_div(count, width * program.lanes * tuning.at("per_lane"))});
  }
  return plan;
}

std::vector<Tuning> tunings(std::initializer_list<std::pair<std::uint32_t, std::uint32_t>> sizes) {
  std::vector<Tuning> all;
  for (const auto& [lanes, per_lane] : sizes) {
    all.push_back({{"lanes", lanes}, {"per_lane", per_lane}});
  }
  return all;
}

}  // namespace

std::vector<Variant> Elementwise::variants(const Capabilities& capabilities) const {
  const auto variant = [&](std::string name, Method method) -> Variant {
    return {.name = std::move(name),
            .plan = [this, method, most = chunk_bytes(capabilities)](
                        const Tuning& tuning) { return plan_for(*this, most, method, tuning); },
            .tunings = method.vectors ? tunings({{256, 1}, {128, 1}, {512, 1}, {256, 2}, {512, 2}, {128, 4}, {1024, 1}})
                                      : tunings({{256, 2}, {128, 2}, {256, 4}})};
  };
  std::vector all{variant("portable", {}), variant("fastdiv", {.fast_division = true}),
                  variant("vector", {.no_indexing = same_shape(), .fast_division = true, .vectors = true})};
  if (same_shape()) {
    all.push_back(variant("same_shape", {.no_indexing = true}));
  }
  return all;
}

}  // namespace vkvet
