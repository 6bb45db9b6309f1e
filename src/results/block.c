#include "results/block.h"

#include "base/hash.h"

#include <string.h>

enum { ALIGNMENT = 8 };

typedef struct RowTail {
    uint64_t steps, stiff_steps;
    // 1 + the place among the notes of the kept results, which the note follows; 0 for neither.
    uint32_t note;
    unsigned outcome : 21;
    unsigned result_count : 8; // 0 in the journals of the first release
    unsigned status : 2;
    unsigned solved : 1;
} RowTail;

RowLayout row_layout(const Design *design) {
    const Study *study = design->study;
    RowLayout layout = {.design = design};
    layout.measures = (size_t)study->axis_count * sizeof(double);
    layout.checks = layout.measures + (size_t)study->measure_count * sizeof(double);
    layout.searches = layout.checks + (size_t)study->check_count * sizeof(CheckResult);
    layout.tail = layout.searches + (size_t)design->searched_count * sizeof(SearchResult);
    layout.size = layout.tail + sizeof(RowTail);
    return layout;
}

static RowTail *tail_of(const RowLayout *layout, char *stored) {
    return (RowTail *)(stored + layout->tail);
}

// Results must lie where a double can be read.
static uint32_t add_note(Text *notes, size_t start, const void *results, size_t result_count,
                         const char *note) {
    static const char PADDING[ALIGNMENT];
    text_add_bytes(notes, PADDING, (ALIGNMENT - notes->length % ALIGNMENT) % ALIGNMENT);
    const size_t place = notes->length - start;
    if (result_count > 0) text_add_bytes(notes, results, result_count * sizeof(double));
    text_add_bytes(notes, note, strlen(note) + 1);
    return (uint32_t)place + 1;
}

void row_store(const RowLayout *layout, const Row *row, char *stored, Text *notes) {
    memcpy(stored, row->parameters, layout->measures);
    memcpy(stored + layout->measures, row->measures, layout->checks - layout->measures);
    memcpy(stored + layout->checks, row->checks, layout->searches - layout->checks);
    if (row->searches) {
        memcpy(stored + layout->searches, row->searches, layout->tail - layout->searches);
    }
    const size_t kept = (size_t)row->result_count;
    *tail_of(layout, stored) = (RowTail){
        .steps = row->steps,
        .stiff_steps = row->stiff_steps,
        .note = *row->note || kept > 0 ? add_note(notes, 0, row->results, kept, row->note) : 0,
        .outcome = (unsigned)(row->outcome + 1) & 0x1fffffU,
        .result_count = kept & KEPT_RESULT_LIMIT,
        .status = row->status & 3U,
        .solved = row->solved,
    };
}

Row row_load(const RowLayout *layout, uint64_t run, char *stored, const char *notes) {
    const RowTail *tail = tail_of(layout, stored);
    const bool searched = layout->tail > layout->searches;
    return (Row){
        .run = run,
        .case_name = design_case_name(layout->design, run),
        .parameters = (double *)stored,
        .measures = (double *)(stored + layout->measures),
        .checks = (CheckResult *)(stored + layout->checks),
        .outcome = (int)tail->outcome - 1,
        .status = (Status)tail->status,
        .solved = tail->solved,
        .note = tail->note ? notes + tail->note - 1 + tail->result_count * sizeof(double) : "",
        .results = tail->result_count ? (const double *)(notes + tail->note - 1) : NULL,
        .result_count = tail->result_count,
        .steps = tail->steps,
        .stiff_steps = tail->stiff_steps,
        .searches = searched ? (const SearchResult *)(stored + layout->searches) : NULL,
    };
}

size_t block_size(const BlockHeader *header) {
    const size_t size = sizeof *header + header->row_bytes;
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

const char *block_lines(const BlockHeader *block) {
    return (const char *)block + block_size(block);
}

static uint64_t checksum(const BlockHeader *block) {
    const size_t skipped = sizeof block->checksum;
    return hash_bytes((const char *)block + skipped, block_size(block) - skipped, 0);
}

bool block_is_intact(const BlockHeader *block) {
    return block->checksum == checksum(block);
}

// Appends the notes of the rows already in the block, and points the rows at these copies.
static void gather_notes(const RowLayout *layout, size_t count, const char *notes, Text *block) {
    const size_t start = block->length;
    for (size_t i = 0; i < count; i++) {
        const size_t row = sizeof(BlockHeader) + i * layout->size;
        const RowTail tail = *tail_of(layout, block->data + row);
        if (tail.note == 0) continue;
        const char *results = notes + tail.note - 1;
        const uint32_t place = add_note(block, start, results, tail.result_count,
                                        results + tail.result_count * sizeof(double));
        tail_of(layout, block->data + row)->note = place;
    }
}

void block_write(BlockWriter *writer, RunRange runs, const char *stored, const char *notes) {
    static const char PADDING[ALIGNMENT];
    const RowLayout *layout = writer->layout;
    Text *block = &writer->block;
    BlockHeader header = {.first = runs.first, .count = (uint32_t)runs.count};
    text_clear(block);
    text_add_bytes(block, &header, sizeof header);
    text_add_bytes(block, stored, runs.count * layout->size);
    gather_notes(layout, runs.count, notes, block);
    header.row_bytes = (uint32_t)(block->length - sizeof header);
    text_add_bytes(block, PADDING, block_size(&header) - block->length);
    for (size_t i = 0; i < runs.count; i++) {
        const Row row = row_load(layout, runs.first + i, (char *)stored + i * layout->size, notes);
        header.troubled += row.status != STATUS_PASS;
        csv_add_row(block, layout->design->study, &row, writer->recent);
    }
    header.csv_bytes = (uint32_t)(block->length - block_size(&header));
    BlockHeader *written = (BlockHeader *)block->data;
    *written = header;
    written->checksum = checksum(written);
}

BlockHeader block_of_time(double seconds) {
    BlockHeader header = {.first = (uint64_t)(seconds * 1000 + 0.5)};
    header.checksum = checksum(&header);
    return header;
}

ReleaseBlock block_of_this_release(void) {
    ReleaseBlock block = {{.row_bytes = RELEASE_SIZE}, SWEEP_VERSION};
    block.header.checksum = checksum(&block.header);
    return block;
}
