#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MEGABYTE = 1024 * 1024, PIPE_CHUNK = 64 * 1024, DRAFT_ATTEMPTS = 1000 };

// Sets errno on failure. The size is only a first guess: pipes have none, and files can grow.
static char *read_to_end(Arena *arena, FILE *file, size_t limit, size_t *length) {
    struct stat status;
    if (fstat(fileno(file), &status) != 0) return NULL;
    size_t room = S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    char *bytes = NULL;
    for (*length = 0; room <= limit; room = 2 * room + PIPE_CHUNK) {
        if (room > limit / 2 && *length > 0) room = limit;
        char *larger = arena_alloc(arena, room + 1, 1);
        bytes = bytes ? memcpy(larger, bytes, *length) : larger;
        *length += fread(bytes + *length, 1, room + 1 - *length, file);
        if (*length <= room) return ferror(file) ? NULL : bytes;
    }
    errno = EFBIG;
    return NULL;
}

char *file_read(Arena *arena, const char *path, size_t limit, size_t *length, Span named_at,
                Diagnostics *diag) {
    FILE *file = fopen(path, "re");
    char *bytes = file ? read_to_end(arena, file, limit, length) : NULL;
    const int cause = errno;
    if (file) (void)fclose(file);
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

int file_make_folders_as(const char *path, mode_t mode) {
    Arena scratch = {0};
    char *folder = arena_printf(&scratch, "%s/", path);
    int cause = *path ? 0 : ENOENT;
    for (char *end = strchr(folder + 1, '/'); end && cause == 0; end = strchr(end + 1, '/')) {
        struct stat status;
        *end = '\0';
        if (mkdir(folder, mode) != 0) cause = errno;
        if (cause != 0 && stat(folder, &status) == 0) cause = S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
        *end = '/';
    }
    arena_free(&scratch);
    return cause;
}

bool file_make_folders(const char *path, Diagnostics *diag) {
    const int cause = file_make_folders_as(path, 0777);
    return cause == 0 || diag_fault(diag, "cannot make the folder '%s': %s", path, strerror(cause));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

void file_remove_folder(const char *path) {
    enum { OPEN_FOLDERS = 8 };
    (void)nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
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
