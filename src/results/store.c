#include "results/store.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

Rows rows_new(const Design *design) {
    return (Rows){.layout = row_layout(design)};
}

void rows_free(Rows *rows) {
    free(rows->segments);
    arena_free(&rows->arena);
    *rows = (Rows){0};
}

void rows_add(Rows *rows, const Journal *journal, uint64_t offset, const BlockHeader *header) {
    if (rows->segment_count == rows->capacity) {
        rows->capacity = 2 * rows->capacity + 256;
        rows->segments = heap_resize(rows->segments, rows->capacity, sizeof(Segment));
    }
    rows->segments[rows->segment_count++] = (Segment){
        .journal = journal,
        .offset = offset + sizeof *header,
        .first = (uint32_t)header->first,
        .count = header->count,
        .row_bytes = header->row_bytes,
    };
    rows->count += header->count;
    rows->troubled += header->troubled;
    for (int i = 0; i < rows->release_count; i++) {
        if (strcmp(rows->releases[i], journal->release) == 0) return;
    }
    *ARENA_PUSH(&rows->arena, rows->releases, rows->release_count) =
        arena_printf(&rows->arena, "%s", journal->release);
}

static void add_block(void *rows, Journal *journal, uint64_t offset, const BlockHeader *header) {
    rows_add(rows, journal, offset, header);
}

bool rows_add_journal(Rows *rows, Journal *journal, Diagnostics *diag) {
    return journal_scan(journal, add_block, rows, diag);
}

static int by_first_run(const void *left, const void *right) {
    const Segment *a = left;
    const Segment *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

bool rows_sort(Rows *rows, Diagnostics *diag) {
    if (rows->segment_count == 0) return true;
    qsort(rows->segments, rows->segment_count, sizeof(Segment), by_first_run);
    uint64_t next = 1;
    for (size_t i = 0; i < rows->segment_count; i++) {
        const Segment *segment = &rows->segments[i];
        const uint64_t end = (uint64_t)segment->first + segment->count;
        if (segment->first < next || end - 1 > rows->layout.design->run_count ||
            segment->row_bytes < segment->count * rows->layout.size) {
            return diag_error(diag, (Span){0}, "'%s' is damaged at run %" PRIu32,
                              segment->journal->path, segment->first);
        }
        next = end;
    }
    return true;
}

static bool read_rows(const Segment *segment, Text *buffer, Diagnostics *diag) {
    char *bytes = text_reserve(buffer, segment->row_bytes);
    return journal_read(segment->journal, segment->offset, bytes, segment->row_bytes, diag);
}

static Row row_in(const Rows *rows, const Segment *segment, const Text *buffer, uint64_t index) {
    const size_t size = rows->layout.size;
    return row_load(&rows->layout, segment->first + index, buffer->data + index * size,
                    buffer->data + segment->count * size);
}

bool rows_visit(Rows *rows, RowVisitor visit, void *context, Diagnostics *diag) {
    return rows_visit_from(rows, 1, visit, context, diag);
}

bool rows_visit_from(const Rows *rows, uint64_t first, RowVisitor visit, void *context,
                     Diagnostics *diag) {
    Text buffer = {0};
    bool sound = true;
    for (size_t i = 0; sound && i < rows->segment_count; i++) {
        const Segment *segment = &rows->segments[i];
        if (segment->first < first) continue;
        sound = read_rows(segment, &buffer, diag);
        for (uint64_t k = 0; sound && k < segment->count; k++) {
            const Row row = row_in(rows, segment, &buffer, k);
            visit(context, &row);
        }
    }
    text_free(&buffer);
    return sound;
}

static int holds_run(const void *key, const void *item) {
    const uint64_t run = *(const uint64_t *)key;
    const Segment *segment = item;
    return run < segment->first ? -1 : run - segment->first >= segment->count;
}

Row *rows_get(Rows *rows, uint64_t run, Arena *arena, Diagnostics *diag) {
    const Segment *segment =
        rows->count ? bsearch(&run, rows->segments, rows->segment_count, sizeof(Segment), holds_run)
                    : NULL;
    if (!segment) {
        diag_fault(diag, "run %" PRIu64 " is not among the results", run);
        return NULL;
    }
    Text buffer = {0};
    Row *copy = NULL;
    if (read_rows(segment, &buffer, diag)) {
        const Row row = row_in(rows, segment, &buffer, run - segment->first);
        copy = row_copy(rows->layout.design->study, &row, arena);
    }
    text_free(&buffer);
    return copy;
}
