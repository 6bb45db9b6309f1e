#include "support/sample_study.h"

void write_decay_study(const char *rest) {
    scratch_write("s.ini", test_printf("%s%s", DECAY_STUDY, rest));
}

CsvTable run_decay_study(const char *rest, int status) {
    write_decay_study(rest);
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "out"), status);
    return csv_table_read("out/results.csv");
}
