#include "solve/lane_ops.h"

EACH_TARGET(extern const LaneOps, LANE_OPS);

const LaneOps *lane_ops_for(const Target *target) {
    return FOR_TARGET(target, LANE_OPS);
}
