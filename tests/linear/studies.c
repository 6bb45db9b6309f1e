#include "linear/studies.h"

#include <criterion/criterion.h>
#include <string.h>

void expect_quiet_pass(const char *study) {
    const Finished finished = RUN_STUDY(study);
    cr_expect(finished.status == 0 && !strstr(finished.err, "warning"), "%s\n%s%s", study,
              finished.out, finished.err);
}
