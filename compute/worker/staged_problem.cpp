#include "compute/worker/staged_problem.hpp"

#include <algorithm>

#include "base/os/mapped_file.hpp"

namespace vkvet {
namespace {

// A dispatch that takes longer is judged and timed in pieces. A software device has only the supervisor's deadline.
constexpr double kLongestWholeSeconds = 2 * kSubmissionSeconds;
constexpr double kLongestWholeSecondsInSoftware = 5;
constexpr std::size_t kSamples = 5;

// The three plans of a case share their slices, and so their buffers.
class Plans {
 public:
  explicit Plans(const StagedCase& staged) : staged_(&staged) {
    std::uint64_t output_bytes = 0;
    for (const StagedCase::Buffer& buffer : staged.buffers) {
      const std::size_t input =
          restoring_.add({.of = Slice::Of::kInput, .tensor = bound_.size(), .count = buffer.bytes});
      bound_.push_back(input);
      if (buffer.is_written) {
        bound_.back() = restoring_.add({.of = Slice::Of::kOutput, .first = output_bytes, .count = buffer.bytes});
        restoring_.transfers.push_back(
            {.target = {bound_.back()}, .source = Transfer::Place{input}, .bytes = buffer.bytes});
        output_bytes += buffer.bytes;
      }
    }
  }

  // Gives the written buffers their first contents.
  const Plan& restoring() const { return restoring_; }

  // One command, as a program would give it.
  Plan whole() const {
    Dispatch dispatch = dispatch_of(staged_->shader);
    dispatch.groups = 1;
    dispatch.grid = grid();
    return {.slices = restoring_.slices, .dispatches = {dispatch}};
  }

  Plan in_pieces() const {
    ForeignShader shader = staged_->shader;
    shader.spirv = staged_->cuttable_spirv;
    shader.cut_grid = grid();
    Dispatch dispatch = dispatch_of(std::move(shader));
    dispatch.groups = std::uint64_t{grid()[0]} * grid()[1] * grid()[2];
    return {.slices = restoring_.slices, .dispatches = {dispatch}};
  }

 private:
  std::array<std::uint32_t, 3> grid() const {
    std::array<std::uint32_t, 3> counts{};
    std::ranges::copy(staged_->grid, counts.begin());
    return counts;
  }

  Dispatch dispatch_of(ForeignShader shader) const {
    Dispatch dispatch{.program = {.shader = staged_->name,
                                  .full_subgroups = staged_->full_subgroups,
                                  .subgroup_size = staged_->subgroup_size,
                                  .by_address = !shader.address_words.empty(),
                                  .foreign = std::make_shared<const ForeignShader>(std::move(shader))}};
    for (const StagedCase::View& view : staged_->views) {
      dispatch.windows[dispatch.slices.size()] = {view.offset, view.bytes};
      dispatch.slices.push_back(bound_.at(view.buffer));
    }
    return dispatch;
  }

  const StagedCase* staged_;
  Plan restoring_;
  std::vector<std::size_t> bound_;  // For each buffer, the slice that the shader sees.
};

class SavedOutput : public Check {
 public:
  explicit SavedOutput(MappedFile file) : file_(std::move(file)) {}

  std::optional<Mismatch> inspect(std::uint64_t first, std::span<const std::byte> elements) override {
    std::ranges::copy(elements, file_.bytes().subspan(first).begin());
    return std::nullopt;
  }

 private:
  MappedFile file_;
};

class StagedProblem : public Problem {
 public:
  explicit StagedProblem(const Job& job) : staged_(*job.shader_case), variant_(job.variant) {
    output.element_bytes = 1;
    for (const StagedCase::Buffer& buffer : staged_.buffers) {
      inputs.push_back({.elements = buffer.bytes, .element_bytes = 1});
      output.elements += buffer.is_written ? buffer.bytes : 0;
      files_.push_back(MappedFile::open(std::filesystem::path(staged_.folder) / buffer.file));
    }
  }

  void generate(std::size_t input, Data /*data*/, std::uint64_t first, std::span<std::byte> elements) const override {
    std::ranges::copy(files_[input].bytes().subspan(first, elements.size()), elements.begin());
  }

  std::unique_ptr<Check> check(Data /*data*/, const Variant& /*variant*/) const override {
    std::filesystem::remove(staged_.output_file());
    // No file can be made with no bytes.
    return std::make_unique<SavedOutput>(MappedFile::create(staged_.output_file(), output.elements + 1));
  }

  std::vector<Variant> variants(const Capabilities& /*capabilities*/) const override {
    return {{.name = variant_, .plan = [plan = Plans(staged_).whole()](const Tuning&) { return plan; }}};
  }

 private:
  StagedCase staged_;
  std::string variant_;
  std::vector<MappedFile> files_;
};

class StagedRun {
 public:
  StagedRun(const JobContext& context, const Plan& whole)
      : context_(context),
        staged_(&*context.job->shader_case),
        plans_(*staged_),
        views_(context.tensors->provide(whole, {}, monitor())),
        restoring_(context.pipelines->schedule(plans_.restoring(), views_)),
        steps_(context.pipelines->schedule(whole, views_)) {
    context.tensors->poison(whole, views_, monitor());
  }

  // Unless it is known to be brief, it first runs in growing pieces. Those show whether it may run whole.
  void run(double longest_whole_s) {
    if (!staged_->cuttable_spirv.empty()) {
      const Plan cut = plans_.in_pieces();
      context_.pipelines->compile({&cut, 1}, monitor());
      Schedule pieces = context_.pipelines->schedule(cut, views_);
      restore();
      pieces.run_carefully(monitor());
      if (time_once(pieces) > longest_whole_s) {
        steps_ = std::move(pieces);
        context_.result->detail = "it ran in pieces";
        return;
      }
    }
    restore();
    steps_.run_carefully(monitor());
  }

  void save_output(const Problem& problem) const {
    const auto check = problem.check({}, *context_.variant);
    if (context_.tensors->inspect(plans_.restoring(), views_, *check, monitor())) {
      throw JobEnded(Outcome::kWrong, "the dispatch wrote outside its buffers");
    }
  }

  std::vector<double> time(double duration_s) {
    if (!staged_->reads_its_output) {
      context_.canary->raise_clocks(steps_, monitor());
      return steps_.time(duration_s, monitor());
    }
    context_.canary->raise_clocks(restoring_, monitor());
    std::vector<double> samples;
    for (const Stopwatch sampling;
         samples.size() < kSamples && (samples.size() < 2 || sampling.seconds() < duration_s);) {
      samples.push_back(time_once(steps_));
    }
    return samples;
  }

 private:
  JobMonitor& monitor() const { return *context_.monitor; }
  void restore() { restoring_.run_carefully(monitor()); }

  double time_once(const Schedule& steps) {
    restore();
    return steps.time(0, monitor()).front();
  }

  JobContext context_;
  const StagedCase* staged_;
  Plans plans_;
  std::vector<BufferView> views_;
  Schedule restoring_;
  Schedule steps_;
};

}  // namespace

std::unique_ptr<Problem> staged_problem(const Job& job) { return std::make_unique<StagedProblem>(job); }

void run_staged_case(const JobContext& context, const Problem& problem, bool is_software_device) {
  Result& result = *context.result;
  const Plan whole = context.variant->plan({});
  context.pipelines->compile({&whole, 1}, *context.monitor);
  result.statistics = context.pipelines->statistics(whole);
  StagedRun staged(context, whole);
  staged.run(is_software_device ? kLongestWholeSecondsInSoftware : kLongestWholeSeconds);
  staged.save_output(problem);
  if (context.job->timing_s > 0) {
    std::ranges::transform(staged.time(context.job->timing_s), std::back_inserter(result.samples_us),
                           [](double seconds) { return seconds * 1e6; });
  }
}

}  // namespace vkvet
