#include "kernel/cache.h"

#include "base/file.h"
#include "base/hash.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { ABANDONED_AFTER_SECONDS = 3600 };
static const char ENTRY_PREFIX[] = "kernel-";
static const char BUILD_FOLDER_PREFIX[] = "sweep-build-";

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

// Code is loaded from here, so nobody else may be able to put any in.
static bool is_private(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

// "" if there is none. The XDG specification says to ignore a relative path.
static const char *cache_folder(Arena *arena) {
    const char *common = setting("XDG_CACHE_HOME");
    if (setting("SWEEP_CACHE")) return setting("SWEEP_CACHE");
    if (common && *common == '/') return arena_printf(arena, "%s/sweep", common);
    return setting("HOME") ? arena_printf(arena, "%s/.cache/sweep", setting("HOME")) : "";
}

// "" unless the cache is private.
static const char *entry_path(CacheKey key, Arena *arena) {
    const char *folder = cache_folder(arena);
    if (!is_private(folder)) return "";
    return arena_printf(arena, "%s/%s%016" PRIx64 "%016" PRIx64 ".so", folder, ENTRY_PREFIX,
                        key.words[0], key.words[1]);
}

// The checksum of all but the last `trailer` bytes, and whether those bytes are that checksum.
static bool read_checksum(const char *path, CacheKey key, size_t trailer, uint64_t *checksum,
                          Arena *arena) {
    Diagnostics ignored = {0};
    size_t length = 0;
    const char *bytes = file_read(arena, path, CACHE_LIMIT_BYTES, &length, (Span){0}, &ignored);
    diag_free(&ignored);
    if (!bytes || length <= trailer) return false;
    *checksum = hash_bytes(bytes, length - trailer, key.words[0]);
    return memcmp(bytes + length - trailer, checksum, trailer) == 0;
}

void *cache_open(CacheKey key) {
    Arena arena = {0};
    const char *entry = entry_path(key, &arena);
    uint64_t checksum = 0;
    void *handle = NULL;
    if (is_private(entry) && read_checksum(entry, key, sizeof checksum, &checksum, &arena)) {
        (void)utimensat(AT_FDCWD, entry, NULL, 0); // the least recently used go first
        handle = dlopen(entry, RTLD_NOW | RTLD_LOCAL);
    }
    arena_free(&arena);
    return handle;
}

static const char *make_build_folder_in(const char *folder, Arena *arena) {
    return mkdtemp(arena_printf(arena, "%s/%sXXXXXX", folder, BUILD_FOLDER_PREFIX));
}

const char *cache_make_build_folder(Arena *arena) {
    const char *cache = cache_folder(arena);
    const bool usable = file_make_folders_as(cache, S_IRWXU) == 0 && is_private(cache);
    const char *made = usable ? make_build_folder_in(cache, arena) : NULL;
    return made ? made
                : make_build_folder_in(setting("TMPDIR") ? setting("TMPDIR") : "/tmp", arena);
}

static bool starts_with(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

// Clears abandoned build folders, and removes the oldest entry if the cache is over its limit.
// Gives whether it removed one.
static bool evict_one(const char *folder, Arena *arena) {
    DIR *listing = opendir(folder);
    if (!listing) return false;
    const char *oldest = NULL;
    time_t oldest_time = 0;
    off_t total = 0;
    for (const struct dirent *item = readdir(listing); item; item = readdir(listing)) {
        const char *path = arena_printf(arena, "%s/%s", folder, item->d_name);
        struct stat status;
        if (lstat(path, &status) != 0) continue;
        if (starts_with(item->d_name, BUILD_FOLDER_PREFIX) && S_ISDIR(status.st_mode) &&
            time(NULL) - status.st_mtime > ABANDONED_AFTER_SECONDS) {
            file_remove_folder(path);
        }
        if (!starts_with(item->d_name, ENTRY_PREFIX)) continue;
        total += status.st_size;
        if (!oldest || status.st_mtime < oldest_time) {
            oldest = path;
            oldest_time = status.st_mtime;
        }
    }
    (void)closedir(listing);
    return oldest && total > CACHE_LIMIT_BYTES && unlink(oldest) == 0;
}

static bool seal(const char *library, CacheKey key, Arena *arena) {
    uint64_t checksum = 0;
    if (!read_checksum(library, key, 0, &checksum, arena) || chmod(library, S_IRWXU) != 0)
        return false;
    const int file = open(library, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0) return false;
    const bool written = file_write_fully(file, &checksum, sizeof checksum);
    return close(file) == 0 && written;
}

void *cache_adopt(const char *library, CacheKey key, Arena *arena) {
    void *handle = seal(library, key, arena) ? dlopen(library, RTLD_NOW | RTLD_LOCAL) : NULL;
    // A rename is all or nothing, so processes that race here each leave a whole entry.
    if (handle && rename(library, entry_path(key, arena)) == 0) {
        while (evict_one(cache_folder(arena), arena)) {
        }
    }
    return handle;
}
