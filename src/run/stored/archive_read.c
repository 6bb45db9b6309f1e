#include "run/stored/archive.h"

#include "base/hash.h"
#include "base/names.h"
#include "read/study/premises.h"
#include "run/stored/saved.h"
#include "run/stored/stored.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct ArchiveReader {
    Job *job;
    const char *path;
    FILE *records, *notes; // at their places in one file
    cJSON *heading;
    ArchiveLayout layout;
    ArchiveEnd end;
    uint64_t checksum; // so far
    char *record;
    char note[UINT16_MAX + 1];
} ArchiveReader;

static bool damaged(const ArchiveReader *reader, Diagnostics *diag) {
    return diag_error(diag, (Span){0},
                      "'%s' is damaged, or is of another version of sweep. Run the study again, or "
                      "remove that file to make do with results.csv",
                      reader->path);
}

static bool read_heading(ArchiveReader *reader, Diagnostics *diag) {
    reader->records = fopen(reader->path, "re");
    reader->notes = reader->records ? fopen(reader->path, "re") : NULL;
    if (!reader->notes) {
        return diag_error(diag, (Span){0}, "cannot read '%s': %s", reader->path, strerror(errno));
    }
    char magic[sizeof ARCHIVE_MAGIC] = "";
    char *line = NULL;
    size_t capacity = 0;
    if (fgets(magic, sizeof magic, reader->records) && strcmp(magic, ARCHIVE_MAGIC) == 0 &&
        getline(&line, &capacity, reader->records) > 0) {
        reader->heading = cJSON_Parse(line);
        reader->checksum = hash_bytes(line, strlen(line), 0);
    }
    free(line);
    return (cJSON_GetArraySize(member(reader->heading, "premises")) > 0 &&
            fseeko(reader->notes, -(off_t)sizeof reader->end, SEEK_END) == 0 &&
            fread(&reader->end, sizeof reader->end, 1, reader->notes) == 1) ||
           damaged(reader, diag);
}

static bool sets_same_name(const char *a, const char *b) {
    const size_t length = strcspn(a, "= [");
    return length == strcspn(b, "= [") && strncmp(a, b, length) == 0;
}

// What follows a '#' may be a worksheet.
static bool find_table(const char *path, struct stat *file, Arena *arena) {
    const char *tab = strrchr(path, '#');
    return stat(path, file) == 0 ||
           (tab && stat(arena_string(arena, path, (size_t)(tab - path)), file) == 0);
}

// As it was typed, unless that was in another working folder which still has it.
static const char *stored_cases(Job *job, const cJSON *heading) {
    Arena *arena = &job->arena;
    const char *typed = arena_printf(arena, "%s", member_text(heading, "cases"));
    if (!member(heading, "home")) return typed;
    const char *original =
        arena_printf(arena, "%s/%s%s", job->folder->path, member_text(heading, "home"), typed);
    struct stat here, there;
    if (!find_table(original, &there, arena)) return typed;
    const bool same = find_table(typed, &here, arena) && here.st_dev == there.st_dev &&
                      here.st_ino == there.st_ino;
    return same ? typed : original;
}

// The --set and --cases that the runs were made with still hold, unless they are given anew.
static void restore_overrides(Job *job, const cJSON *heading) {
    const Overrides given = job->overrides;
    const char **sets = NULL;
    int count = 0;
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, member(heading, "sets")) {
        const char *set = arena_printf(&job->arena, "%s", member_text(item, "name"));
        bool replaced = false;
        for (int i = 0; i < given.set_count; i++)
            replaced |= sets_same_name(set, given.sets[i]);
        if (!replaced) *ARENA_PUSH(&job->arena, sets, count) = set;
    }
    for (int i = 0; i < given.set_count; i++)
        *ARENA_PUSH(&job->arena, sets, count) = given.sets[i];
    job->overrides.sets = sets;
    job->overrides.set_count = count;
    if (!given.cases && *member_text(heading, "cases"))
        job->overrides.cases = stored_cases(job, heading);
}

static Premises stored_premises(const cJSON *heading, Arena *arena) {
    Premises premises = {0};
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, member(heading, "premises")) {
        *ARENA_PUSH(arena, premises.items, premises.count) =
            (Premise){member_text(item, "name"), strtoull(member_text(item, "hash"), NULL, 16)};
    }
    return premises;
}

// From a hash, as text, to its place in the list.
static NameMap places_by_hash(const cJSON *list, Arena *arena) {
    NameMap places = {0};
    int place = 0;
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, list) {
        names_put(arena, &places, member_text(item, "hash"),
                  arena_copy(arena, &place, 1, sizeof place));
        place++;
    }
    return places;
}

static int place_of(const NameMap *places, uint64_t hash) {
    char digits[sizeof "0123456789abcdef"];
    snprintf(digits, sizeof digits, "%016" PRIx64, hash);
    const int *place = names_find(places, digits);
    return place ? *place : -1;
}

static StoredRuns match_columns(const ArchiveReader *reader, FormulaHasher *hasher) {
    const Study *study = reader->job->study;
    Arena *arena = &reader->job->arena;
    StoredRuns stored = stored_runs_new(study, arena);
    NameMap places = places_by_hash(member(reader->heading, "results"), arena);
    for (int r = 0; r < study->result_count && reader->end.without_results == 0; r++)
        stored.result_places[r] = place_of(&places, hash_of_result(hasher, r));
    places = places_by_hash(member(reader->heading, "measures"), arena);
    for (int m = 0; m < study->measure_count; m++)
        stored.measure_places[m] = place_of(&places, hash_of_measure(hasher, &study->measures[m]));
    places = places_by_hash(member(reader->heading, "checks"), arena);
    for (int c = 0; c < study->check_count; c++)
        stored.check_places[c] = place_of(&places, hash_of_check(hasher, &study->checks[c]));
    return stored;
}

static bool find_records(ArchiveReader *reader) {
    const cJSON *heading = reader->heading;
    const uint64_t run_count = reader->job->design->run_count;
    reader->layout =
        archive_layout(reader->job->design, cJSON_GetArraySize(member(heading, "measures")),
                       cJSON_GetArraySize(member(heading, "results")),
                       cJSON_GetArraySize(member(heading, "checks")));
    const size_t size = reader->layout.size;
    reader->record = arena_alloc(&reader->job->arena, 1, size);
    return member_number(heading, "record_size") == (double)size &&
           member_number(heading, "runs") == (double)run_count &&
           fseeko(reader->notes, ftello(reader->records) + (off_t)(run_count * size), SEEK_SET) ==
               0;
}

static bool read_record(void *context, StoredRun *run, Diagnostics *diag) {
    ArchiveReader *reader = context;
    const ArchiveLayout *layout = &reader->layout;
    char *record = reader->record;
    const RecordTail *tail = (const RecordTail *)(record + layout->tail);
    if (fread(record, layout->size, 1, reader->records) != 1 ||
        fread(reader->note, 1, tail->note_length, reader->notes) != tail->note_length ||
        tail->outcome < -1 || tail->outcome >= reader->job->study->model->event_count) {
        return damaged(reader, diag);
    }
    reader->note[tail->note_length] = '\0';
    reader->checksum = hash_bytes(record, layout->size, reader->checksum);
    if (tail->note_length > 0)
        reader->checksum = hash_bytes(reader->note, tail->note_length, reader->checksum);
    run->verdicts = (const uint8_t *)record + layout->verdicts;
    run->row = (Row){
        .run = run->row.run,
        .parameters = (double *)record,
        .measures = (double *)(record + layout->measures),
        .results = (const double *)(record + layout->results),
        .searches = layout->tail > layout->searches
                        ? (const SearchResult *)(record + layout->searches)
                        : NULL,
        .outcome = tail->outcome,
        .solved = tail->solved != 0,
        .note = reader->note,
        .steps = tail->steps,
        .stiff_steps = tail->stiff_steps,
    };
    return true;
}

static bool judge_archive(ArchiveReader *reader, const char *path, Diagnostics *diag) {
    Job *job = reader->job;
    restore_overrides(job, reader->heading);
    if (!job_load(job, path, diag)) return false;
    const Premises old = stored_premises(reader->heading, &job->arena);
    const Premises new = study_premises(job->study, &job->arena);
    const char *difference = premises_difference(&old, &new, &job->arena);
    if (difference) return refuse_stored_runs(job, diag, "%s", difference);
    if (!find_records(reader)) return damaged(reader, diag);
    StoredRuns stored = match_columns(reader, new.hasher);
    stored.next = read_record;
    stored.context = reader;
    if (!judge_stored_runs(job, &stored, diag)) return false;
    forget_unknown_sides(job->study, &stored);
    job->execution.solver.arithmetic =
        arena_printf(&job->arena, "%s", member_text(reader->heading, "arithmetic"));
    const ArchiveEnd *end = &reader->end;
    return end->checksum == hash_bytes(end, sizeof end->without_results, reader->checksum) ||
           damaged(reader, diag);
}

static void close_archive(ArchiveReader *reader) {
    if (reader->records) fclose(reader->records);
    if (reader->notes) fclose(reader->notes);
    cJSON_Delete(reader->heading);
}

const char *stored_study_difference(const char *folder, const Study *study, Arena *arena) {
    Diagnostics unheard = {0};
    ArchiveReader *reader = ARENA_NEW(arena, ArchiveReader, 1);
    reader->path = arena_printf(arena, "%s/" ARCHIVE_NAME, folder);
    const char *difference = NULL;
    if (read_heading(reader, &unheard)) {
        const Premises old = stored_premises(reader->heading, arena);
        const Premises new = study_premises(study, arena);
        difference = premises_difference(&old, &new, arena);
    } else {
        cJSON *summary = saved_summary_read(folder, &unheard);
        if (summary && saved_fingerprint(summary) != study->fingerprint)
            difference = "its files, --set or --cases have changed";
        cJSON_Delete(summary);
    }
    close_archive(reader);
    diag_free(&unheard);
    return difference;
}

bool job_judge_archive(Job *job, const char *path, Diagnostics *diag) {
    ArchiveReader *reader = ARENA_NEW(&job->arena, ArchiveReader, 1);
    reader->job = job;
    reader->path = folder_path_of(job->folder, ARCHIVE_NAME);
    const bool judged = read_heading(reader, diag) && judge_archive(reader, path, diag);
    // It stays as it is, so that a check that is taken out can be put back.
    job->folder->kept = ARCHIVE_NAME;
    close_archive(reader);
    return judged;
}
