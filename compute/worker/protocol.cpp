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
struct Fields<ForeignShader::Constant> {
  static void list(auto& constant, auto field) {
    field("id", constant.id);
    field("bytes", constant.bytes);
    field("bits", constant.bits);
  }
};

template <>
struct Fields<ForeignShader::Descriptor> {
  static void list(auto& descriptor, auto field) {
    field("set", descriptor.set);
    field("binding", descriptor.binding);
    field("element", descriptor.element);
    field("is_uniform", descriptor.is_uniform);
  }
};

template <>
struct Fields<ForeignShader> {
  static void list(auto& shader, auto field) {
    field("spirv", shader.spirv);
    field("entry_point", shader.entry_point);
    field("constants", shader.constants);
    field("descriptors", shader.descriptors);
    field("push_constants", shader.push_constants);
    field("address_words", shader.address_words);
    field("allows_varying_subgroup_size", shader.allows_varying_subgroup_size);
  }
};

template <>
struct Fields<StagedCase::Buffer> {
  static void list(auto& buffer, auto field) {
    field("file", buffer.file);
    field("bytes", buffer.bytes);
    field("is_written", buffer.is_written);
  }
};

template <>
struct Fields<StagedCase::View> {
  static void list(auto& view, auto field) {
    field("buffer", view.buffer);
    field("offset", view.offset);
    field("bytes", view.bytes);
  }
};

template <>
struct Fields<StagedCase> {
  static void list(auto& staged, auto field) {
    field("name", staged.name);
    field("shader", staged.shader);
    field("subgroup_size", staged.subgroup_size);
    field("full_subgroups", staged.full_subgroups);
    field("enable", staged.enable);
    field("grid", staged.grid);
    field("folder", staged.folder);
    field("buffers", staged.buffers);
    field("views", staged.views);
    field("reads_its_output", staged.reads_its_output);
    field("cuttable_spirv", staged.cuttable_spirv);
  }
};

template <>
struct Fields<DeviceCosts> {
  static void list(auto& costs, auto field) {
    field("processors", costs.processors);
    field("dispatch_us", costs.dispatch_us);
    field("element_us", costs.element_us);
  }
};

template <>
struct Fields<Job> {
  static void list(auto& job, auto field) {
    field("case", job.case_id, kRequired);
    field("variant", job.variant, kRequired);
    field("shader_case", job.shader_case);
    field("seed", job.seed);
    field("budget_s", job.budget_s);
    field("timing_s", job.timing_s);
    field("tuning_s", job.tuning_s);
    field("most_tunings", job.most_tunings);
    field("most_trials", job.most_trials);
    field("costs", job.costs);
    field("tuning", job.tuning);
    field("uses", job.uses);
    field("beyond_limits", job.beyond_limits);
    field("host_clock", job.host_clock);
    field("compile_only", job.compile_only);
    field("compile_ahead", job.compile_ahead);
    field("in_background", job.in_background);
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
    field("compiles_ahead", event.compiles_ahead);
  }
};

void to_json(Json& json, const FoundDevice& device) { json = json_fields::write(device); }
void from_json(const Json& json, FoundDevice& device) { device = read_json<FoundDevice>(json); }
void to_json(Json& json, const Job& job) { json = json_fields::write(job); }
void from_json(const Json& json, Job& job) { job = read_json<Job>(json); }
void to_json(Json& json, const Event& event) { json = json_fields::write(event); }
void from_json(const Json& json, Event& event) { event = read_json<Event>(json); }

}  // namespace vkvet
