// The input is an FMU's modelDescription.xml, which is zipped here. One that is understood is also
// listed, and made the model of the study that `sweep new` writes for it. No code is run.
#include "fuzz/fuzz.h"
#include "report/fmu/listing.h"

#include <assert.h>
#include <minizip/zip.h>
#include <sys/mman.h>
#include <unistd.h>

static char *zip_description(Arena *arena, const uint8_t *data, size_t size, size_t *length) {
    const int file = memfd_create("fmu", 0);
    zipFile zip = zipOpen(arena_printf(arena, "/proc/self/fd/%d", file), APPEND_STATUS_CREATE);
    assert(zip);
    zipOpenNewFileInZip(zip, "modelDescription.xml", NULL, NULL, 0, NULL, 0, NULL, 0, 0);
    zipWriteInFileInZip(zip, data, (unsigned)size);
    zipCloseFileInZip(zip);
    zipClose(zip, NULL);
    *length = (size_t)lseek(file, 0, SEEK_END);
    char *bytes = arena_alloc(arena, *length + 1, 1);
    const ssize_t count = pread(file, bytes, *length, 0);
    assert(count > 0);
    close(file);
    return bytes;
}

int fuzz_one(const uint8_t *data, size_t size) {
    enum { MOST_VARIABLES_USED = 2000 };
    Arena arena = {0};
    Diagnostics diag = {0};
    size_t length = 0;
    char *bytes = zip_description(&arena, data, size, &length);
    const Fmu *fmu = fmu_parse(&arena, "fuzz.fmu", bytes, length, &diag);
    assert((fmu != NULL) == (diag.errors == 0));
    if (fmu && fmu->description.variable_count <= MOST_VARIABLES_USED) {
        Text text = {0};
        fmu_list(fmu, &text);
        fmu_list_json(fmu, &text);
        text_clear(&text);
        fmu_write_study(fmu, "fuzz.fmu", &text);
        fuzz_study_of_fmu(text.data, text.length, bytes, length);
        text_free(&text);
    }
    diag_free(&diag);
    arena_free(&arena);
    return 0;
}
