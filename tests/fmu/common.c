#include "fmu/common.h"

void expect_to_pass(const char *study) {
    for (int version = 2; version <= 3; version++) {
        sample_fmu_write("plant.fmu", version);
        const Finished finished =
            version == 2 ? RUN_FMU(study, "--no-report") : RUN_FMU_PLAINLY(study);
        cr_expect(finished.status == 0 && finished.err[0] == '\0', "FMI %d:\n%s\n%s%s", version,
                  study, finished.out, finished.err);
    }
}

void expect_refusal(const char *study, const char *message) {
    const Finished finished = RUN_FMU_PLAINLY(study);
    cr_expect_eq(finished.status, 2, "%s\n%s%s", study, finished.out, finished.err);
    EXPECT_CONTAINS(finished.err, message);
}
