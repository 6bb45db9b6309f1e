#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MEGABYTE = 1024 * 1024, PIPE_CHUNK = 64 * 1024, DRAFT_ATTEMPTS = 1000 };

// The bytes read, which are fewer than `size` only at the end of the file; -1 after an error.
static ssize_t read_fully(int file, char *buffer, size_t size) {
    size_t done = 0;
    while (done < size) {
        const ssize_t count = read(file, buffer + done, size - done);
        if (count == 0) break;
        if (count < 0 && errno != EINTR) return -1;
        if (count > 0) done += (size_t)count;
    }
    return (ssize_t)done;
}

// Sets errno on failure. The size is only a first guess: pipes have none, and files can grow.
static char *read_to_end(Arena *arena, int file, size_t limit, size_t *length) {
    struct stat status;
    if (fstat(file, &status) != 0) return NULL;
    size_t room = S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    char *bytes = NULL;
    for (*length = 0; room <= limit; room = 2 * room + PIPE_CHUNK) {
        if (room > limit / 2 && *length > 0) room = limit;
        char *larger = arena_alloc(arena, room + 1, 1);
        if (bytes) memcpy(larger, bytes, *length);
        bytes = larger;
        const ssize_t count = read_fully(file, bytes + *length, room + 1 - *length);
        if (count < 0) return NULL;
        *length += (size_t)count;
        if (*length <= room) return bytes;
    }
    errno = EFBIG;
    return NULL;
}

char *file_read(Arena *arena, const char *path, size_t limit, size_t *length, Span named_at,
                Diagnostics *diag) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    char *bytes = file < 0 ? NULL : read_to_end(arena, file, limit, length);
    const int cause = errno;
    if (file >= 0) close(file);
    if (bytes) return bytes;
    if (cause == EFBIG) {
        diag_error(diag, named_at, "'%s' is larger than the limit of %g MB", path,
                   (double)limit / MEGABYTE);
    } else {
        diag_error(diag, named_at, "cannot read '%s': %s", path, strerror(cause));
    }
    return NULL;
}

bool file_write_fully(int file, const void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        const ssize_t count = write(file, (const char *)bytes + done, length - done);
        if (count < 0 && errno != EINTR) return false;
        if (count > 0) done += (size_t)count;
    }
    return true;
}

// mkstemp would ignore the umask, and leave the file readable by its owner alone.
static int open_draft(Arena *arena, const char *path, const char **draft) {
    int file = -1;
    for (int attempt = 0; attempt < DRAFT_ATTEMPTS; attempt++) {
        *draft = arena_printf(arena, "%s.%ld-%d.tmp", path, (long)getpid(), attempt);
        file = open(*draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file >= 0 || errno != EEXIST) break;
    }
    return file;
}

bool file_write(const char *path, const void *bytes, size_t length, Diagnostics *diag) {
    Arena scratch = {0};
    const char *draft = NULL;
    const int file = open_draft(&scratch, path, &draft);
    int cause = file >= 0 && file_write_fully(file, bytes, length) ? 0 : errno;
    if (file >= 0) {
        if (close(file) != 0 && cause == 0) cause = errno;
        if (cause == 0 && rename(draft, path) != 0) cause = errno;
        if (cause != 0) unlink(draft);
    }
    arena_free(&scratch);
    return cause == 0 || diag_fault(diag, "cannot write '%s': %s", path, strerror(cause));
}

// 0, or the cause of failure.
static int make_folder(const char *path) {
    if (mkdir(path, 0777) == 0) return 0;
    const int cause = errno;
    struct stat status;
    if (stat(path, &status) != 0) return cause;
    return S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
}

bool file_make_folders(const char *path, Diagnostics *diag) {
    int cause = make_folder(path);
    if (cause == ENOENT && path[0] != '\0') {
        Arena scratch = {0};
        char *parent = arena_string(&scratch, path, strlen(path));
        cause = 0;
        for (char *end = strchr(parent + 1, '/'); end && cause == 0; end = strchr(end + 1, '/')) {
            *end = '\0';
            cause = make_folder(parent);
            *end = '/';
        }
        arena_free(&scratch);
        if (cause == 0) cause = make_folder(path);
    }
    return cause == 0 || diag_fault(diag, "cannot make the folder '%s': %s", path, strerror(cause));
}

const char *path_beside(Arena *arena, const char *stated_in, const char *path) {
    const char *slash = path[0] == '/' ? NULL : strrchr(stated_in, '/');
    const int folder_length = slash ? (int)(slash - stated_in) + 1 : 0;
    char *joined = arena_printf(arena, "%.*s%s", folder_length, stated_in, path);
    // A study written on Windows separates its folders with backslashes.
    if (strchr(path, '\\') && access(joined, F_OK) != 0) {
        for (char *at = strchr(joined + folder_length, '\\'); at; at = strchr(at, '\\')) {
            *at = '/';
        }
    }
    return joined;
}
