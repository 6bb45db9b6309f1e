#include "support/variants.h"

#include "kernel/target.h"
#include "support/files.h"
#include "support/process.h"

#include <criterion/criterion.h>
#include <string.h>

static const Target *target_number(int index) {
    for (int id = TARGET_BASELINE; id <= TARGET_AVX512; id++) {
        const Target *target = target_with_id((TargetId)id);
        if (target && index-- == 0) return target;
    }
    return NULL;
}

const char *instruction_set(int index) {
    const Target *target = target_number(index);
    return target ? test_printf("SWEEP_ISA=%s", target->name) : NULL;
}

static void expect_same_lines(const char *first, const char *second, const char *way) {
    size_t line = 0;
    size_t i = 0;
    for (; first[i] && first[i] == second[i]; i++) {
        if (first[i] == '\n') line = i + 1;
    }
    cr_expect(first[i] == second[i], "%s gives\n%.*s\nin place of\n%.*s", way,
              (int)strcspn(second + line, "\n"), second + line, (int)strcspn(first + line, "\n"),
              first + line);
}

CsvTable solve_every_way(const char *study, int set, int status) {
    static const char *const WAYS[][2] = {{"SWEEP_KERNEL=interpret", "1"},
                                          {"SWEEP_KERNEL=interpret", "7"},
                                          {"SWEEP_KERNEL=compile", "2"}};
    const char *kept =
        test_printf("%s.%s.csv", study, target_number(set)->fused ? "fused" : "unfused");
    for (size_t i = 0; i < sizeof WAYS / sizeof *WAYS; i++) {
        ASSERT_STATUS(RUN(instruction_set(set), WAYS[i][0], sweep_binary(), study, "--threads",
                          WAYS[i][1], "--out", "out", "--set", "study.audit=0"),
                      status);
        const char *results = scratch_read("out/results.csv");
        if (!scratch_exists(kept)) scratch_write(kept, results);
        expect_same_lines(scratch_read(kept), results,
                          test_printf("%s with %s %s on %s threads", study, instruction_set(set),
                                      WAYS[i][0], WAYS[i][1]));
    }
    EXPECT_CONTAINS(scratch_read("out/summary.json"), "\"compiled\"");
    return csv_table_read(kept);
}
