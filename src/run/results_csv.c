#include "run/results_csv.h"

#include "base/file.h"
#include "run/shard.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Behind a slow run, lines wait only up to these limits.
enum { EARLY_BLOCK_LIMIT = 2048, EARLY_BYTE_LIMIT = 16 << 20 };
enum { WRITE_SIZE = 1 << 16 };

static void advance_to(ResultsTable *table, uint64_t run) {
    table->next_run = shard_stretch(table->shard, table->rows->layout.design->run_count, run).first;
}

void results_table_open(ResultsTable *table, Rows *rows, Folder *folder) {
    const Shard shard = folder->shard;
    const char *name =
        shard.count > 0 ? shard_file_name(shard, ".csv", &folder->arena) : "results.csv";
    *table = (ResultsTable){
        .path = folder_path_of(folder, name),
        .rows = rows,
        .shard = shard,
        // Resumed and merged rows have no lines, so nothing else would ever be due.
        .early = rows->count > 0 ? NULL : heap_resize(NULL, EARLY_BLOCK_LIMIT, sizeof(EarlyLines)),
    };
    table->file = open(folder_stage(folder, name), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (table->file < 0) table->failure = errno;
    csv_add_header(&table->waiting, rows->layout.design->study);
    advance_to(table, 1);
}

static void write_bytes(ResultsTable *table, const char *bytes, size_t length) {
    if (table->failure == 0 && !file_write_fully(table->file, bytes, length))
        table->failure = errno;
}

static void flush(ResultsTable *table) {
    write_bytes(table, table->waiting.data, table->waiting.length);
    text_clear(&table->waiting);
}

static bool is_sound(const ResultsTable *table, Diagnostics *diag) {
    return table->failure == 0 ||
           diag_fault(diag, "cannot write '%s': %s", table->path, strerror(table->failure));
}

static void take_lines(ResultsTable *table, RunRange runs, const char *lines, size_t length) {
    if (table->waiting.length + length >= WRITE_SIZE) flush(table);
    if (length >= WRITE_SIZE) {
        write_bytes(table, lines, length);
    } else {
        text_add_bytes(&table->waiting, lines, length);
    }
    table->row_count += runs.count;
    advance_to(table, runs.first + runs.count);
}

static void take_early_lines(ResultsTable *table) {
    for (size_t i = 0; i < table->early_count;) {
        EarlyLines *early = &table->early[i++];
        if (early->runs.first != table->next_run) continue;
        take_lines(table, early->runs, early->lines.data, early->lines.length);
        table->early_bytes -= early->lines.length;
        text_free(&early->lines);
        *early = table->early[--table->early_count];
        i = 0;
    }
}

static void drop_early_lines(ResultsTable *table) {
    for (size_t i = 0; i < table->early_count; i++)
        text_free(&table->early[i].lines);
    free(table->early);
    table->early = NULL;
    table->early_count = 0;
}

bool results_table_offer(ResultsTable *table, const BlockHeader *block, Diagnostics *diag) {
    const RunRange runs = {block->first, block->count};
    if (runs.first == table->next_run) {
        take_lines(table, runs, block_lines(block), block->csv_bytes);
        take_early_lines(table);
    } else if (table->early_count == EARLY_BLOCK_LIMIT || table->early_bytes > EARLY_BYTE_LIMIT) {
        drop_early_lines(table);
    } else if (table->early) {
        EarlyLines *early = &table->early[table->early_count++];
        *early = (EarlyLines){.runs = runs};
        text_add_bytes(&early->lines, block_lines(block), block->csv_bytes);
        table->early_bytes += block->csv_bytes;
    }
    return is_sound(table, diag);
}

typedef struct Formatter {
    ResultsTable *table;
    CsvNumber *recent;
} Formatter;

static void take_row(void *context, const Row *row) {
    const Formatter *formatter = context;
    ResultsTable *table = formatter->table;
    csv_add_row(&table->waiting, table->rows->layout.design->study, row, formatter->recent);
    if (table->waiting.length >= WRITE_SIZE) flush(table);
}

bool results_table_finish(ResultsTable *table, Diagnostics *diag) {
    Arena arena = {0};
    const Study *study = table->rows->layout.design->study;
    Formatter formatter = {table, ARENA_NEW(&arena, CsvNumber, study->axis_count)};
    const bool read = rows_visit_from(table->rows, table->next_run, take_row, &formatter, diag);
    arena_free(&arena);
    flush(table);
    if (table->file >= 0 && close(table->file) != 0 && table->failure == 0) table->failure = errno;
    table->file = -1;
    return read && is_sound(table, diag);
}

void results_table_close(ResultsTable *table) {
    if (table->path && table->file >= 0) close(table->file);
    drop_early_lines(table);
    text_free(&table->waiting);
}
