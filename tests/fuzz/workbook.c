// Mutating a zip file mostly breaks its checksums. So the input is the parts of a workbook, each
// ended by a form feed, which are zipped here. What follows them damages the archive itself.
#include "base/file.h"
#include "fuzz/fuzz.h"

#include <assert.h>
#include <minizip/zip.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *const PARTS[] = {
    "_rels/.rels",   "xl/workbook.xml",      "xl/_rels/workbook.xml.rels",
    "xl/styles.xml", "xl/sharedStrings.xml", "xl/1.xml"};

// Gives the rest of the input.
static const uint8_t *zip_parts(const char *path, const uint8_t *data, const uint8_t *end) {
    zipFile zip = zipOpen(path, APPEND_STATUS_CREATE);
    assert(zip);
    for (size_t i = 0; i < sizeof PARTS / sizeof *PARTS; i++) {
        const uint8_t *feed = memchr(data, '\f', (size_t)(end - data));
        if (!feed) break;
        const int method = i == 0 ? Z_DEFLATED : 0;
        zipOpenNewFileInZip(zip, PARTS[i], NULL, NULL, 0, NULL, 0, NULL, method, 1);
        zipWriteInFileInZip(zip, data, (unsigned)(feed - data));
        zipCloseFileInZip(zip);
        data = feed + 1;
    }
    zipClose(zip, NULL);
    return data;
}

int fuzz_one(const uint8_t *data, size_t size) {
    Arena arena = {0};
    const int file = memfd_create("workbook", 0);
    const uint8_t *end = data + size;
    const uint8_t *damage = zip_parts(arena_printf(&arena, "/proc/self/fd/%d", file), data, end);
    const size_t length = (size_t)lseek(file, 0, SEEK_END);
    uint8_t *bytes = arena_alloc(&arena, length, 1);
    const ssize_t count = pread(file, bytes, length, 0);
    assert(count > 0);
    close(file);
    for (; end - damage >= 3; damage += 3) {
        bytes[(damage[0] * 256U + damage[1]) % (size_t)count] = damage[2];
    }
    fuzz_sheet(bytes, length);
    arena_free(&arena);
    return 0;
}
