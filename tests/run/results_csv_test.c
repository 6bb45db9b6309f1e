#include "run/results_csv.h"
#include "support/files.h"
#include "support/loading.h"

#include <criterion/criterion.h>

enum { RUNS = 3000 };

// Delivers single runs, with the given one last, and gives the file.
static const char *table_with_late_run(uint64_t late, uint64_t *streamed) {
    Arena *arena = test_arena();
    Diagnostics diag = {0};
    const Study *study = load_clean("[parameters]\nk = 0\n[sweep]\nk = 1:3000\n[measure]\nm = k\n");
    Rows rows = rows_new(design_new(study, arena, &diag));
    Folder *folder = folder_open(scratch_path("out"), (Shard){0}, &diag);
    Journal *journal = journal_create(
        scratch_path("journal"), &(JournalLabel){.directory = "", .study_path = ""}, arena, &diag);
    ResultsTable table;
    results_table_open(&table, &rows, folder);
    BlockWriter writer = {.layout = &rows.layout, .recent = ARENA_NEW(arena, CsvNumber, 1)};
    char *stored = arena_alloc(arena, rows.layout.size, 1);
    for (uint64_t turn = 1; turn <= RUNS; turn++) {
        const uint64_t run = turn == RUNS ? late : turn + (turn >= late);
        double value = (double)run;
        const Row row = {.parameters = &value,
                         .measures = &value,
                         .checks = &(CheckResult){0},
                         .outcome = -1,
                         .solved = true,
                         .note = ""};
        row_store(&rows.layout, &row, stored, NULL);
        block_write(&writer, (RunRange){run, 1}, stored, NULL);
        const BlockHeader *block = (const BlockHeader *)writer.block.data;
        rows_add(&rows, journal, journal_append(journal, block), block);
        cr_assert(results_table_offer(&table, block, &diag));
    }
    *streamed = table.row_count;
    cr_assert(rows_sort(&rows, &diag) && results_table_finish(&table, &diag) &&
              folder_publish(folder, false, &diag));
    text_free(&writer.block);
    results_table_close(&table);
    journal_close(journal);
    folder_close(folder);
    rows_free(&rows);
    return scratch_read("out/results.csv");
}

Test(table, is_the_same_whether_or_not_lines_can_wait_for_a_slow_run) {
    Text expected = {0};
    text_add(&expected, "run,k,m,outcome,status,note\n");
    for (int run = 1; run <= RUNS; run++)
        text_printf(&expected, "%d,%d,%d,end,pass,\n", run, run, run);
    uint64_t streamed = 0;
    cr_expect_str_eq(table_with_late_run(2500, &streamed), expected.data);
    cr_expect_eq(streamed, RUNS);
    cr_expect_str_eq(table_with_late_run(10, &streamed), expected.data);
    cr_expect_eq(streamed, 10);
    text_free(&expected);
}
