#pragma once

// Tries the dispatches of a repro alone on their driver, and cuts the one that fails down.

#include "workflows/check/replay.hpp"
#include "workflows/repro/source.hpp"

namespace vkvet {

// A dispatch as it is to be written.
struct Exhibit {
  ShaderCase shader_case;
  CaseJudgement judgement;                    // Of what a driver wrote, or else only of the shader.
  std::optional<std::string> why_not_run;     // A clause. Empty if it may run on this machine.
  std::optional<reference::Extent> cut_from;  // The grid that it had, if it was cut down.

  // Whether the reference ran the shader, and found nothing undefined in it.
  bool is_sound() const;
};

// The first dispatch that fails alone, or else all of them.
std::vector<Exhibit> choose_exhibits(const ReproSource& source);

// For a source whose driver is here.
ReplayDriver driver_of(const ReproSource& source);

}  // namespace vkvet
