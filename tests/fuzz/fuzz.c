#include "fuzz/fuzz.h"

#include "base/file.h"
#include "fmu/package.h"
#include "sheet/sheet.h"
#include "study/study.h"

#include <assert.h>
#include <math.h>
#include <string.h>

// The linker sends file_read here, so that a mutated path reaches only the shipped studies.
__typeof__(file_read) confined_read __asm__("__wrap_file_read");
__typeof__(file_read) unconfined_read __asm__("__real_file_read");

// The wrapped function takes no argument for it.
static Text given_fmu; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

char *confined_read(Arena *arena, const char *path, size_t limit, size_t *length, Span named_at,
                    Diagnostics *diag) {
    if (given_fmu.data && is_fmu_path(path)) {
        *length = given_fmu.length;
        return given_fmu.data;
    }
    if (strncmp(path, STUDIES_FOLDER, strlen(STUDIES_FOLDER)) != 0 || strstr(path, "..")) {
        path = STUDIES_FOLDER "absent";
    }
    return unconfined_read(arena, path, limit, length, named_at, diag);
}

void fuzz_study(const char *text, size_t length) {
    Diagnostics diag = {0};
    Study *study = study_parse(STUDIES_FOLDER "fuzz.ini", text, length, NULL, &diag);
    assert((study != NULL) == (diag.errors == 0));
    if (study) study_free(study);
    diag_free(&diag);
}

void fuzz_study_of_fmu(const char *text, size_t length, char *fmu, size_t fmu_length) {
    given_fmu.data = fmu;
    given_fmu.length = fmu_length;
    fuzz_study(text, length);
    given_fmu = (Text){0};
}

void fuzz_sheet(const void *bytes, size_t length) {
    Arena arena = {0};
    Diagnostics diag = {0};
    const Sheet *sheet =
        sheet_decode(&arena, "fuzz", bytes, length, (const char *[]){"case", NULL}, &diag);
    assert((sheet != NULL) == (diag.errors == 0));
    for (int i = 0; sheet && i < sheet->column_count; i++) {
        const SheetColumn *column = &sheet->columns[i];
        assert(column->name && column->unit);
        for (size_t row = 0; row < sheet->row_count; row++) {
            assert(!isinf(column->numbers[row]));
            assert(!column->text || isnan(column->numbers[row]) || column->text[row][0] != '\0');
        }
    }
    diag_free(&diag);
    arena_free(&arena);
}
