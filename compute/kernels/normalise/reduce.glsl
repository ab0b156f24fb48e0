// Combines a value for each of ROWS rows over the workgroup, by maximum or else by sum. Every lane gets the results.

float combined(float a, float b, bool maximum) { return maximum ? max(a, b) : a + b; }

#ifdef REDUCE_subgroup

layout(constant_id = 5) const uint SUBGROUP = 32;

const uint PARTS = LANES / SUBGROUP;
shared float parts[ROWS * PARTS];

float over_subgroup(float value, bool maximum) { return maximum ? subgroupMax(value) : subgroupAdd(value); }

void reduce(inout float values[ROWS], bool maximum) {
  EACH(row, ROWS) { values[row] = over_subgroup(values[row], maximum); }
  if (PARTS == 1) {
    return;
  }
  if (subgroupElect()) {
    EACH(row, ROWS) { parts[row * PARTS + gl_SubgroupID] = values[row]; }
  }
  barrier();
  EACH(row, ROWS) {
    float value = maximum ? LOWEST : 0;
    for (uint part = gl_SubgroupInvocationID; part < PARTS; part += SUBGROUP) {
      value = combined(value, parts[row * PARTS + part], maximum);
    }
    values[row] = over_subgroup(value, maximum);
  }
  if (maximum) {
    barrier();  // A sum follows.
  }
}

#else

const uint PARTS = LANES > 128 ? 16 : 4;
shared float parts[ROWS * LANES];

void reduce(inout float values[ROWS], bool maximum) {
  EACH(row, ROWS) { parts[row * LANES + LANE] = values[row]; }
  barrier();
  if (LANE < ROWS * PARTS) {
    const uint first = LANE / PARTS * LANES + LANE % PARTS;
    float value = parts[first];
    for (uint i = PARTS; i < LANES; i += PARTS) {
      value = combined(value, parts[first + i], maximum);
    }
    parts[first] = value;
  }
  barrier();
  EACH(row, ROWS) {
    values[row] = maximum ? LOWEST : 0;
    EACH(part, PARTS) { values[row] = combined(values[row], parts[row * LANES + part], maximum); }
  }
  if (maximum) {
    barrier();  // A sum follows.
  }
}

#endif
