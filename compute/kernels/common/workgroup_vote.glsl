shared uint workgroup_vote;

// Whether the condition holds in any lane of the workgroup. Every lane must call it, and only once.
bool in_any_lane(bool condition) {
  if (LANE == 0) {
    workgroup_vote = 0;
  }
  barrier();
  if (condition) {
    atomicOr(workgroup_vote, 1);
  }
  barrier();
  return workgroup_vote != 0;
}
