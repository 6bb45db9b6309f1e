#include "run/stored/archive.h"

#include "base/hash.h"
#include "read/study/premises.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WRITE_BUFFER_BYTES = 1 << 16 };

ArchiveLayout archive_layout(const Design *design, int measures, int results, int checks) {
    const RowLayout row = row_layout(design);
    ArchiveLayout layout = {.measures = row.measures};
    layout.results = layout.measures + (size_t)measures * sizeof(double);
    layout.searches = layout.results + (size_t)results * sizeof(double);
    layout.tail = layout.searches + (row.tail - row.searches);
    layout.verdicts = layout.tail + sizeof(RecordTail);
    layout.size = layout.verdicts + ((size_t)checks + 7) / 8 * 8;
    return layout;
}

static cJSON *add_item(cJSON *list, const char *name, uint64_t hash) {
    char digits[sizeof "0123456789abcdef"];
    snprintf(digits, sizeof digits, "%016" PRIx64, hash);
    cJSON *item = cJSON_CreateObject();
    if (name) cJSON_AddStringToObject(item, "name", name);
    if (hash) cJSON_AddStringToObject(item, "hash", digits);
    cJSON_AddItemToArray(list, item);
    return item;
}

static void add_columns(cJSON *heading, const Study *study, FormulaHasher *hasher) {
    cJSON *list = cJSON_AddArrayToObject(heading, "axes");
    for (const Axis *axis = study->axes; axis < study->axes + study->axis_count; axis++)
        add_item(list, axis->name, 0);
    list = cJSON_AddArrayToObject(heading, "measures");
    for (int m = 0; m < study->measure_count; m++)
        add_item(list, study->measures[m].name, hash_of_measure(hasher, &study->measures[m]));
    list = cJSON_AddArrayToObject(heading, "checks");
    for (const Check *check = study->checks; check < study->checks + study->check_count; check++)
        add_item(list, check->name, hash_of_check(hasher, check));
    list = cJSON_AddArrayToObject(heading, "events");
    for (int e = 0; e < study->model->event_count; e++)
        add_item(list, study->model->events[e].name, 0);
}

// The way from the folder to the working folder, which still holds when both are moved or copied.
static const char *way_home(const char *folder, Arena *arena) {
    char from[PATH_MAX], to[PATH_MAX];
    if (!realpath(folder, from) || !realpath(".", to)) return "";
    const char *up = arena_printf(arena, "%s/", from[1] ? from : "");
    const char *down = arena_printf(arena, "%s/", to[1] ? to : "");
    size_t shared = 0;
    for (size_t i = 0; up[i] && up[i] == down[i]; i++) {
        if (up[i] == '/') shared = i + 1;
    }
    const char *way = down + shared;
    for (up += shared; (up = strchr(up, '/')); up++)
        way = arena_printf(arena, "../%s", way);
    return way;
}

ArchivePlan archive_plan(Job *job) {
    const Study *study = job->study;
    Arena scratch = {0};
    const Premises premises = study_premises(study, &scratch);
    int result_count = 0;
    const int *results = kept_results(study, &scratch, &result_count);
    const ArchiveLayout layout =
        archive_layout(job->design, study->measure_count, result_count, study->check_count);
    cJSON *heading = cJSON_CreateObject();
    cJSON_AddNumberToObject(heading, "runs", (double)job->design->run_count);
    cJSON_AddNumberToObject(heading, "record_size", (double)layout.size);
    cJSON_AddNumberToObject(heading, "tail_offset", (double)layout.tail);
    cJSON_AddStringToObject(heading, "arithmetic", job->execution.solver.arithmetic);
    if (job->overrides.cases) cJSON_AddStringToObject(heading, "cases", job->overrides.cases);
    if (job->overrides.cases && job->overrides.cases[0] != '/')
        cJSON_AddStringToObject(heading, "home", way_home(job->folder->path, &scratch));
    cJSON *list = cJSON_AddArrayToObject(heading, "sets");
    for (int i = 0; i < job->overrides.set_count; i++)
        add_item(list, job->overrides.sets[i], 0);
    add_columns(heading, study, premises.hasher);
    list = cJSON_AddArrayToObject(heading, "results");
    for (int i = 0; i < result_count; i++)
        add_item(list, NULL, hash_of_result(premises.hasher, results[i]));
    list = cJSON_AddArrayToObject(heading, "premises");
    for (int i = 0; i < premises.count; i++)
        add_item(list, premises.items[i].name, premises.items[i].hash);
    char *printed = cJSON_PrintUnformatted(heading);
    const char *line = arena_printf(&job->arena, "%s\n", printed);
    cJSON_free(printed);
    cJSON_Delete(heading);
    arena_free(&scratch);
    return (ArchivePlan){folder_stage(job->folder, ARCHIVE_NAME), line, layout};
}

typedef struct ArchiveWriter {
    const Study *study;
    ArchiveLayout layout;
    FILE *records, *notes; // at their places in one file
    char *record;
    ArchiveEnd end;
} ArchiveWriter;

static void write_record(void *context, const Row *row) {
    ArchiveWriter *writer = context;
    const ArchiveLayout *layout = &writer->layout;
    char *record = memset(writer->record, 0, layout->size);
    memcpy(record, row->parameters, layout->measures);
    memcpy(record + layout->measures, row->measures, layout->results - layout->measures);
    const size_t result_bytes = (size_t)row->result_count * sizeof(double);
    if (result_bytes != layout->searches - layout->results) {
        writer->end.without_results += row->solved;
    } else if (result_bytes > 0) {
        memcpy(record + layout->results, row->results, result_bytes);
    }
    if (row->searches) {
        memcpy(record + layout->searches, row->searches, layout->tail - layout->searches);
    }
    const RecordTail tail = {row->steps,           row->stiff_steps,
                             row->outcome,         (uint16_t)strlen(row->note),
                             (uint8_t)row->status, row->solved};
    memcpy(record + layout->tail, &tail, sizeof tail);
    for (int c = 0; c < writer->study->check_count; c++)
        record[layout->verdicts + (size_t)c] = (char)row->checks[c].verdict;
    fwrite_unlocked(record, layout->size, 1, writer->records);
    writer->end.checksum = hash_bytes(record, layout->size, writer->end.checksum);
    if (tail.note_length == 0) return;
    fwrite_unlocked(row->note, tail.note_length, 1, writer->notes);
    writer->end.checksum = hash_bytes(row->note, tail.note_length, writer->end.checksum);
}

static bool close_written(FILE *file) {
    if (!file) return false;
    const bool sound = !ferror(file);
    return fclose(file) == 0 && sound;
}

bool archive_write(Job *job, const ArchivePlan *plan, Diagnostics *diag) {
    const char *heading = plan->heading;
    Arena scratch = {0};
    ArchiveWriter writer = {
        .study = job->study,
        .layout = plan->layout,
        .records = fopen(plan->path, "wxe"),
        .end.checksum = hash_bytes(heading, strlen(heading), 0),
    };
    writer.notes = writer.records ? fopen(plan->path, "r+e") : NULL;
    writer.record = arena_alloc(&scratch, 1, writer.layout.size);
    bool read = true;
    if (writer.notes) {
        setvbuf(writer.records, ARENA_NEW(&scratch, char, WRITE_BUFFER_BYTES), _IOFBF,
                WRITE_BUFFER_BYTES);
        fprintf(writer.records, "%s%s", ARCHIVE_MAGIC, heading);
        const size_t start = strlen(ARCHIVE_MAGIC) + strlen(heading);
        fseeko(writer.notes, (off_t)(start + job->rows.count * writer.layout.size), SEEK_SET);
        read = rows_visit(&job->rows, write_record, &writer, diag);
        ArchiveEnd *end = &writer.end;
        end->checksum = hash_bytes(end, sizeof end->without_results, end->checksum);
        fwrite(end, sizeof *end, 1, writer.notes);
    }
    const bool records_written = close_written(writer.records);
    const bool written = close_written(writer.notes) && records_written;
    if (!written) {
        diag_fault(diag, "cannot write '%s/%s': %s", job->execution.folder, ARCHIVE_NAME,
                   strerror(errno));
    }
    arena_free(&scratch);
    return read && written;
}
