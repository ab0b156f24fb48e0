#pragma once

// What a run holds of a user's shader case: names and hashes. Its family is "shader/NAME", and its id adds the
// parameters of one size and a hash of all that is in the case's folder: "shader/NAME/n=1024/hash=0123456789".
//
// Such results speak for their own family alone. They decide no feature, no limit and no device's health.

#include "quirks/model/result.hpp"

namespace vkvet {

inline constexpr std::string_view kShaderCasePrefix = "shader/";
inline constexpr std::string_view kContentsHashPrefix = "/hash=";

constexpr bool is_shader_case(std::string_view id_or_family) { return id_or_family.starts_with(kShaderCasePrefix); }

// The part of a case's id that outlasts an edit. That is all of it for one of our own cases.
constexpr std::string_view without_contents_hash(std::string_view case_id) {
  return is_shader_case(case_id) ? case_id.substr(0, case_id.rfind(kContentsHashPrefix)) : case_id;
}

// Empty if the id has none.
constexpr std::string_view contents_hash_in(std::string_view case_id) {
  const std::string_view rest = case_id.substr(without_contents_hash(case_id).size());
  return rest.empty() ? rest : rest.substr(kContentsHashPrefix.size());
}

// Whether `given` is the case's id, with its hash or without.
constexpr bool names_case(std::string_view given, std::string_view case_id) {
  return given == case_id || given == without_contents_hash(case_id);
}

// What a result is compared by from run to run.
inline std::string lasting_id(const Result& result) {
  return ResultId{without_contents_hash(result.case_id), result.variant}.text();
}

// Whether it failed, though not by the driver's fault as far as is known.
inline bool fails_unblamed(const Result& result) { return result.skip == SkipReason::kShaderFault || result.unblamed; }

inline bool fails(const Result& result) { return is_failure(result.outcome) || fails_unblamed(result); }

// What happened on the device, whoever is to blame.
inline Outcome outcome_on_device(const Result& result) { return result.unblamed.value_or(result.outcome); }

}  // namespace vkvet
