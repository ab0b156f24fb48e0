// The C interface. No exception leaves it.

#include "quirks/lookup/vkvet.h"

#include "quirks/lookup/family_index.hpp"
#include "quirks/lookup/identity.hpp"
#include "quirks/lookup/reader.hpp"

struct vkvet_policy {
  explicit vkvet_policy(vkvet::Policy read) : policy(std::move(read)), families(policy) {}

  vkvet::Policy policy;
  vkvet::FamilyIndex families;
};

namespace {

using vkvet::Source;
using vkvet::Verdict;
using Kind = vkvet::FormatError::Kind;

static_assert(VKVET_UNSUPPORTED == static_cast<int>(Verdict::kUnsupported) &&
              VKVET_DENY == static_cast<int>(Verdict::kDeny) && VKVET_ALLOW == static_cast<int>(Verdict::kAllow));
static_assert(VKVET_SOURCE_CAPABILITY == static_cast<int>(Source::kCapability) &&
              VKVET_SOURCE_MEASURED == static_cast<int>(Source::kMeasured) &&
              VKVET_SOURCE_RULE == static_cast<int>(Source::kRule));

static_assert(VKVET_HEALTH_WORKING == static_cast<int>(vkvet::Health::State::kWorking) &&
              VKVET_HEALTH_BROKEN == static_cast<int>(vkvet::Health::State::kBroken));

constexpr const char* kNoPolicy = "no policy is open";

vkvet_decision to_c(Verdict verdict, Source source, const char* reason) {
  return {static_cast<vkvet_verdict>(verdict), static_cast<vkvet_source>(source), reason};
}

vkvet_status to_c(Kind kind) {
  switch (kind) {
    case Kind::kMissing:
      return VKVET_ERROR_MISSING;
    case Kind::kUnreadable:
      return VKVET_ERROR_UNREADABLE;
    case Kind::kNoDatabase:
    case Kind::kForeign:
      return VKVET_ERROR_FOREIGN;
    case Kind::kNewer:
      return VKVET_ERROR_NEWER;
    case Kind::kDamaged:
      break;
  }
  return VKVET_ERROR_DAMAGED;
}

std::string_view or_empty(const char* text) { return text != nullptr ? text : ""; }

vkvet_choice pick(const vkvet_policy* opened, std::string_view name, const vkvet::PickRequest& request) {
  if (opened == nullptr) {
    return {{VKVET_UNKNOWN, VKVET_SOURCE_DEFAULT, kNoPolicy}, "portable", ""};
  }
  const vkvet::NamedFamily* family = opened->families.find(name);
  const vkvet::Pick picked = family != nullptr ? pick_in_family(opened->policy, *family, request)
                                               : pick_variant(opened->policy, name, request);
  return {to_c(picked.verdict, picked.source, picked.reason), picked.variant, picked.tuning};
}

bool allows_reduced_precision(uint32_t flags) { return (flags & VKVET_PICK_REDUCED_PRECISION) != 0; }

bool is_whole(const vkvet_shape* shape) {
  return shape != nullptr && std::min({shape->bytes, shape->columns, shape->m, shape->n, shape->k, shape->batch}) != 0;
}

}  // namespace

vkvet_status vkvet_open(const char* path, const vkvet_device* device, vkvet_policy** policy) {
  if (policy != nullptr) {
    *policy = nullptr;
  }
  if (policy == nullptr || device == nullptr || device->capability_count > VKVET_MAX_CAPABILITIES) {
    return VKVET_ERROR_ARGUMENT;
  }
  try {
    const std::filesystem::path file =
        path != nullptr ? std::u8string(path, path + or_empty(path).size()) : vkvet::default_policy_file();
    *policy = new vkvet_policy(vkvet::read_policy(file, vkvet::to_subject(*device)));
    return VKVET_OK;
  } catch (const vkvet::FormatError& error) {
    return to_c(error.kind);
  } catch (const std::bad_alloc&) {
    return VKVET_ERROR_MEMORY;
  } catch (const std::exception&) {
    return VKVET_ERROR_DAMAGED;
  }
}

void vkvet_close(vkvet_policy* policy) { delete policy; }

vkvet_health_report vkvet_health(const vkvet_policy* policy) {
  if (policy == nullptr) {
    return {VKVET_HEALTH_UNKNOWN, kNoPolicy};
  }
  const vkvet::Health& health = policy->policy.health;
  return {static_cast<vkvet_health_state>(health.state), health.reason.c_str()};
}

vkvet_decision vkvet_feature(const vkvet_policy* policy, const char* name) {
  if (policy == nullptr) {
    return {VKVET_UNKNOWN, VKVET_SOURCE_DEFAULT, kNoPolicy};
  }
  const vkvet::Decision& decision = decide_feature(policy->policy, or_empty(name));
  return to_c(decision.verdict, decision.source, decision.reason.c_str());
}

vkvet_bound vkvet_limit(const vkvet_policy* policy, const char* name) {
  if (policy == nullptr) {
    return {0, VKVET_SOURCE_DEFAULT, kNoPolicy};
  }
  const auto found = policy->policy.limits.find(or_empty(name));
  if (found == policy->policy.limits.end()) {
    return {0, VKVET_SOURCE_DEFAULT, "nothing is known of that limit"};
  }
  return {found->second.value, static_cast<vkvet_source>(found->second.source), found->second.reason.c_str()};
}

vkvet_choice vkvet_pick(const vkvet_policy* policy, const char* family, uint64_t bytes, uint64_t columns,
                        uint32_t flags) {
  return pick(policy, or_empty(family),
              {.size = {bytes, columns}, .allow_reduced_precision = allows_reduced_precision(flags)});
}

vkvet_choice vkvet_pick_shape(const vkvet_policy* policy, const char* family, const vkvet_shape* shape,
                              uint32_t flags) {
  if (!is_whole(shape)) {
    vkvet_choice choice = vkvet_pick(policy, family, UINT64_MAX, UINT64_MAX, flags);
    if (choice.variant != nullptr) {
      choice.decision = {VKVET_UNKNOWN, VKVET_SOURCE_DEFAULT, "the shape is NULL, or one of its fields is zero"};
    }
    return choice;
  }
  return pick(
      policy, or_empty(family),
      {.size = {shape->bytes, shape->columns},
       .shape =
           vkvet::Shape{.m = shape->m, .n = shape->n, .k = shape->k, .batch = shape->batch, .window = shape->window},
       .allow_reduced_precision = allows_reduced_precision(flags)});
}

uint32_t vkvet_tuning(const vkvet_choice* choice, const char* name, uint32_t otherwise) {
  vkvet::for_each_size(
      or_empty(choice != nullptr ? choice->tuning : nullptr),
      [&](std::string_view key, std::uint32_t size) { otherwise = key == or_empty(name) ? size : otherwise; });
  return otherwise;
}

const char* vkvet_status_text(vkvet_status status) {
  switch (status) {
    case VKVET_OK:
      return "no error";
    case VKVET_ERROR_ARGUMENT:
      return "an argument is not valid";
    case VKVET_ERROR_MISSING:
      return "there is no policy file";
    case VKVET_ERROR_UNREADABLE:
      return "the policy file cannot be read";
    case VKVET_ERROR_FOREIGN:
      return "the file is not a policy file";
    case VKVET_ERROR_NEWER:
      return "the policy file needs a newer vkvet library";
    case VKVET_ERROR_DAMAGED:
      return "the policy file is damaged";
    case VKVET_ERROR_MEMORY:
      return "out of memory";
  }
  return "not a status";
}

const char* vkvet_verdict_name(vkvet_verdict verdict) {
  const auto index = static_cast<std::size_t>(verdict);
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are literals.
  return vkvet::kVerdictNames.at(index < vkvet::kVerdictNames.size() ? index : 0).data();
}
