#include "solve/lane_ops.h"

extern const LaneOps LANE_OPS_baseline;
#ifdef __x86_64__
extern const LaneOps LANE_OPS_avx2, LANE_OPS_avx512;
#endif

const LaneOps *lane_ops_for(const Target *target) {
    switch (target->id) {
#ifdef __x86_64__
    case TARGET_AVX512: return &LANE_OPS_avx512;
    case TARGET_AVX2: return &LANE_OPS_avx2;
#endif
    default: return &LANE_OPS_baseline;
    }
}
