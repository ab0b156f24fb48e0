#include "compute/worker/protocol.hpp"

#include "base/json/json_fields.hpp"
#include "quirks/formats/run_json.hpp"

namespace vkvet {

template <>
struct Fields<FoundDevice> {
  static void list(auto& found, auto field) {
    field("index", found.index);
    field("uuid", found.uuid);
    field("device", found.device, kRequired);
    field("capabilities", found.capabilities);
  }
};

template <>
struct Fields<Job> {
  static void list(auto& job, auto field) {
    field("case", job.case_id, kRequired);
    field("variant", job.variant, kRequired);
    field("seed", job.seed);
    field("budget_s", job.budget_s);
    field("timing_s", job.timing_s);
    field("tuning_s", job.tuning_s);
    field("most_tunings", job.most_tunings);
    field("tuning", job.tuning);
    field("uses", job.uses);
    field("beyond_limits", job.beyond_limits);
    field("host_clock", job.host_clock);
    field("compile_only", job.compile_only);
    field("compile_ahead", job.compile_ahead);
  }
};

template <>
struct Fields<Event> {
  static void list(auto& event, auto field) {
    field("event", event.kind, kRequired);
    field("device", event.device);
    field("notes", event.notes);
    field("tunings", event.tunings);
    field("result", event.result);
    field("message", event.message);
  }
};

void to_json(Json& json, const FoundDevice& device) { json = json_fields::write(device); }
void from_json(const Json& json, FoundDevice& device) { device = read_json<FoundDevice>(json); }
void to_json(Json& json, const Job& job) { json = json_fields::write(job); }
void from_json(const Json& json, Job& job) { job = read_json<Job>(json); }
void to_json(Json& json, const Event& event) { json = json_fields::write(event); }
void from_json(const Json& json, Event& event) { event = read_json<Event>(json); }

}  // namespace vkvet
