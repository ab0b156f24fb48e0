#pragma once

#include <functional>

#include "probe/cases/case_verdict.hpp"
#include "probe/cases/staging.hpp"

namespace vkvet {

// Runs shader cases on one device. The reference goes over each before the driver sees it, and judges what the driver
// wrote afterwards. What it has found once it does not work out again.
class ShaderCaseRunner {
 public:
  struct Attempt {
    Result result;
    std::string full_detail;  // See CaseVerdict.
  };

  using RunJob = std::function<Result(const Job&)>;

  // `time` is the reference's for judging one output.
  ShaderCaseRunner(Subject device, Seconds time) : device_(std::move(device)), time_(time) {}

  // `run` gives a job to the worker. It is not called for what the device lacks or the reference refuses.
  Attempt attempt(const CaseDispatch& dispatch, Job job, const RunJob& run);

 private:
  // What is known of one variant at one size.
  struct Findings {
    std::optional<CaseJudgement> of_pipeline;
    std::optional<CaseJudgement> first_look;
    std::optional<CaseJudgement> search;
    std::map<std::string, CaseVerdict> by_output;  // By its hash.
  };

  class Trial;

  const StagedBuffers& buffers_at(const CaseSize& size);
  const FirstVariant& first_variant(const CaseDispatch& dispatch);

  Subject device_;
  Seconds time_;
  std::set<std::string> enabled_;             // For all cases so far, so that the worker seldom needs to start anew.
  std::map<std::string, Findings> findings_;  // By the result's id.
  std::optional<StagedBuffers> buffers_;      // These two are of the last size that ran.
  std::optional<FirstVariant> first_variant_;
};

}  // namespace vkvet
