#include "run/folder.h"

#include "base/file.h"
#include "base/names.h"
#include "study/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LIST_LIMIT = 1 << 16 };
static const char RESULTS_NAME[] = "results.csv";
static const char LIST_NAME[] = ".sweep-files";
static const char LIST_HEADING[] = "# Files that sweep wrote here and may replace. Version 1.\n";

static bool fail(const char *action, const char *path, Diagnostics *diag) {
    return diag_fault(diag, "cannot %s '%s': %s", action, path, strerror(errno));
}

const char *folder_path_of(Folder *folder, const char *name) {
    return arena_printf(&folder->arena, "%s/%s", folder->path, name);
}

// The system drops the lock when its process dies. Shard I takes byte I, and a whole study all.
static bool lock(Folder *folder, Diagnostics *diag) {
    folder->list =
        open(folder_path_of(folder, LIST_NAME), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (folder->list < 0) return fail("write in", folder->path, diag);
    const struct flock part = {.l_type = F_WRLCK,
                               .l_whence = SEEK_SET,
                               .l_start = folder->shard.index,
                               .l_len = folder->shard.count > 0};
    if (fcntl(folder->list, F_SETLK, &part) == 0) return true;
    if (errno == EAGAIN || errno == EACCES) {
        return diag_fault(diag,
                          "'%s' is in use by another sweep; wait for that, or choose another "
                          "folder with --out",
                          folder->path);
    }
    diag_warning(diag, (Span){0}, "cannot lock '%s' (%s); aim no other study at it meanwhile",
                 folder->path, strerror(errno));
    return true;
}

Folder *folder_open(const char *path, Shard shard, Diagnostics *diag) {
    Folder *folder = heap_resize(NULL, 1, sizeof *folder);
    *folder = (Folder){.path = path, .shard = shard, .list = -1};
    if (file_make_folders(path, diag) && lock(folder, diag)) {
        folder->staging =
            arena_printf(&folder->arena, "%s/.sweep-staging-%" PRIu32, path, shard.index);
        file_remove_folder(folder->staging);
        if (mkdir(folder->staging, 0777) == 0) return folder;
        fail("write in", path, diag);
    }
    folder_close(folder);
    return NULL;
}

void folder_close(Folder *folder) {
    if (!folder) return;
    if (folder->staging) file_remove_folder(folder->staging);
    if (folder->list >= 0) close(folder->list);
    arena_free(&folder->arena);
    free(folder);
}

// The ending keeps what a killed study leaves from being taken for its results.
static const char *staged_path(Folder *folder, const char *name) {
    return arena_printf(&folder->arena, "%s/%s.part", folder->staging, name);
}

const char *folder_stage(Folder *folder, const char *name) {
    Arena *arena = &folder->arena;
    *ARENA_PUSH(arena, folder->staged, folder->staged_count) =
        arena_string(arena, name, strlen(name));
    return staged_path(folder, name);
}

bool folder_stage_text(Folder *folder, const char *name, const Text *content, Diagnostics *diag) {
    const int file =
        open(folder_stage(folder, name), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    const bool written = (file >= 0 && file_write_fully(file, content->data, content->length)) ||
                         fail("write", folder_path_of(folder, name), diag);
    if (file >= 0 && close(file) != 0 && written) {
        return fail("write", folder_path_of(folder, name), diag);
    }
    return written;
}

static bool sync_staged(Folder *folder, Diagnostics *diag) {
    for (int i = 0; i < folder->staged_count; i++) {
        const int file = open(staged_path(folder, folder->staged[i]), O_RDONLY | O_CLOEXEC);
        const bool synced = (file >= 0 && (fsync(file) == 0 || errno == EINVAL)) ||
                            fail("write", folder_path_of(folder, folder->staged[i]), diag);
        if (file >= 0) close(file);
        if (!synced) return false;
    }
    return true;
}

typedef struct Names {
    const char **names;
    int count;
} Names;

static bool has_name(Names list, const char *name) {
    for (int i = 0; i < list.count; i++) {
        if (strcmp(list.names[i], name) == 0) return true;
    }
    return false;
}

static Names read_list(Folder *folder) {
    Names list = {0};
    char text[LIST_LIMIT];
    const ssize_t length = pread(folder->list, text, sizeof text - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    if (strncmp(text, LIST_HEADING, sizeof LIST_HEADING - 1) != 0) return list;
    const char *name = text + sizeof LIST_HEADING - 1;
    for (const char *end; (end = strchr(name, '\n')); name = end + 1) {
        const size_t size = (size_t)(end - name);
        if (size == 0 || *name == '.' || memchr(name, '/', size)) continue;
        *ARENA_PUSH(&folder->arena, list.names, list.count) =
            arena_string(&folder->arena, name, size);
    }
    return list;
}

static bool spares_inputs(Folder *folder, Names list, const Study *study, Diagnostics *diag) {
    for (int i = 0; i < list.count; i++) {
        if (!study_allows_output(study, folder_path_of(folder, list.names[i]), diag)) return false;
    }
    return true;
}

bool folder_spares_inputs(Folder *folder, const Study *study, Diagnostics *diag) {
    if (!spares_inputs(folder, (Names){folder->staged, folder->staged_count}, study, diag))
        return false;
    return folder->shard.count > 0 ||
           (study_allows_output(study, folder_path_of(folder, RESULTS_NAME), diag) &&
            spares_inputs(folder, read_list(folder), study, diag));
}

static bool write_list(Folder *folder, Names first, Names second, Diagnostics *diag) {
    Text text = {0};
    text_add(&text, LIST_HEADING);
    for (int i = 0; i < first.count; i++)
        text_printf(&text, "%s\n", first.names[i]);
    for (int i = 0; i < second.count; i++) {
        if (!has_name(first, second.names[i])) text_printf(&text, "%s\n", second.names[i]);
    }
    const bool written = (lseek(folder->list, 0, SEEK_SET) == 0 &&
                          file_write_fully(folder->list, text.data, text.length) &&
                          ftruncate(folder->list, (off_t)text.length) == 0) ||
                         fail("write in", folder->path, diag);
    text_free(&text);
    return written;
}

static bool make_way(Folder *folder, const char *name, Names own, Diagnostics *diag) {
    const char *path = folder_path_of(folder, name);
    struct stat status;
    if (lstat(path, &status) != 0) return true;
    if (S_ISDIR(status.st_mode)) return diag_fault(diag, "cannot write '%s': it is a folder", path);
    const bool spared = folder->spared && names_index(folder->spared, name) >= 0;
    if (has_name(own, name) && !spared) return true;
    const char *aside = arena_printf(&folder->arena, "%s.bak", path);
    for (int i = 2; lstat(aside, &status) == 0; i++) {
        aside = arena_printf(&folder->arena, "%s.bak%d", path, i);
    }
    if (rename(path, aside) != 0) return fail("rename", path, diag);
    diag_warning(diag, (Span){0}, "'%s' %s, so it is kept as '%s'", path,
                 spared ? folder->why_spared : "is not known to be sweep's own", aside);
    return true;
}

// Renaming over a file makes ext4 start writing the new one out, and wait for the old one if that
// is still being written. Exchanging them is just as atomic, and the old one goes with the staging.
static bool move_staged(Folder *folder, Diagnostics *diag) {
    for (int i = 0; i < folder->staged_count; i++) {
        const char *from = staged_path(folder, folder->staged[i]);
        const char *to = folder_path_of(folder, folder->staged[i]);
        const bool exchanged = folder->shard.count == 0 &&
                               renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_EXCHANGE) == 0;
        if (!exchanged && rename(from, to) != 0) return fail("write", to, diag);
    }
    return true;
}

// The list names the old and the new files while both may be there.
static bool replace_output(Folder *folder, Diagnostics *diag) {
    const Names old = read_list(folder);
    Names new = {0};
    if (folder->kept) *ARENA_PUSH(&folder->arena, new.names, new.count) = folder->kept;
    for (int i = 0; i < folder->staged_count; i++) {
        if (!make_way(folder, folder->staged[i], old, diag)) return false;
        *ARENA_PUSH(&folder->arena, new.names, new.count) = folder->staged[i];
    }
    if (!write_list(folder, old, new, diag) || !move_staged(folder, diag)) return false;
    for (int i = 0; i < old.count; i++) {
        if (!has_name(new, old.names[i])) unlink(folder_path_of(folder, old.names[i]));
    }
    return write_list(folder, new, (Names){0}, diag);
}

bool folder_publish(Folder *folder, bool durably, Diagnostics *diag) {
    if (durably && !sync_staged(folder, diag)) return false;
    // Shards may share a folder, and so leave its list alone.
    return folder->shard.count > 0 ? move_staged(folder, diag) : replace_output(folder, diag);
}
