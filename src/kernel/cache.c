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

bool cache_join(CachePath *path, const char *folder, const char *name) {
    const int length = snprintf(path->text, sizeof path->text, "%s/%s", folder, name);
    return length > 0 && (size_t)length < sizeof path->text;
}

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

static bool name_folder(CachePath *folder) {
    if (setting("SWEEP_CACHE")) return cache_join(folder, setting("SWEEP_CACHE"), "");
    if (setting("XDG_CACHE_HOME")) return cache_join(folder, setting("XDG_CACHE_HOME"), "sweep/");
    return setting("HOME") && cache_join(folder, setting("HOME"), ".cache/sweep/");
}

static bool find_folder(CachePath *folder, bool create) {
    if (!name_folder(folder)) return false;
    for (char *slash = strchr(folder->text + 1, '/'); create && slash;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(folder->text, S_IRWXU);
        *slash = '/';
    }
    return is_private(folder->text);
}

static bool find_entry(CachePath *folder, CachePath *entry, CacheKey key) {
    char name[64];
    (void)snprintf(name, sizeof name, "%s%016" PRIx64 "%016" PRIx64 ".so", ENTRY_PREFIX,
                   key.words[0], key.words[1]);
    return find_folder(folder, false) && cache_join(entry, folder->text, name);
}

// The checksum of all but the last `trailer` bytes, and whether those bytes are that checksum.
static bool read_checksum(const char *path, CacheKey key, size_t trailer, uint64_t *checksum) {
    Arena arena = {0};
    Diagnostics ignored = {0};
    size_t length = 0;
    const char *bytes = file_read(&arena, path, CACHE_LIMIT_BYTES, &length, (Span){0}, &ignored);
    bool sound = bytes && length > trailer;
    if (sound) {
        *checksum = hash_bytes(bytes, length - trailer, key.words[0]);
        sound = memcmp(bytes + length - trailer, checksum, trailer) == 0;
    }
    diag_free(&ignored);
    arena_free(&arena);
    return sound;
}

void *cache_open(CacheKey key) {
    CachePath folder;
    CachePath entry;
    uint64_t checksum = 0;
    if (!find_entry(&folder, &entry, key) || !is_private(entry.text)) return NULL;
    if (!read_checksum(entry.text, key, sizeof checksum, &checksum)) return NULL;
    (void)utimensat(AT_FDCWD, entry.text, NULL, 0); // the least recently used go first
    return dlopen(entry.text, RTLD_NOW | RTLD_LOCAL);
}

static bool make_build_folder_in(CachePath *build_folder, const char *folder) {
    char name[sizeof BUILD_FOLDER_PREFIX + 8];
    (void)snprintf(name, sizeof name, "%sXXXXXX", BUILD_FOLDER_PREFIX);
    return cache_join(build_folder, folder, name) && mkdtemp(build_folder->text);
}

bool cache_make_build_folder(CachePath *build_folder) {
    CachePath folder;
    return (find_folder(&folder, true) && make_build_folder_in(build_folder, folder.text)) ||
           make_build_folder_in(build_folder, setting("TMPDIR") ? setting("TMPDIR") : "/tmp");
}

void cache_remove_build_folder(const CachePath *build_folder) {
    DIR *listing = opendir(build_folder->text);
    if (!listing) return;
    for (const struct dirent *item = readdir(listing); item; item = readdir(listing)) {
        (void)unlinkat(dirfd(listing), item->d_name, 0);
    }
    (void)closedir(listing);
    (void)rmdir(build_folder->text);
}

static bool starts_with(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

// Clears abandoned build folders, and removes the oldest entry if the cache is over its limit.
// Gives whether it removed one.
static bool evict_one(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing) return false;
    CachePath oldest = {{0}};
    time_t oldest_time = 0;
    off_t total = 0;
    for (const struct dirent *item = readdir(listing); item; item = readdir(listing)) {
        CachePath path;
        struct stat status;
        if (!cache_join(&path, folder, item->d_name) || lstat(path.text, &status) != 0) continue;
        if (starts_with(item->d_name, BUILD_FOLDER_PREFIX) && S_ISDIR(status.st_mode) &&
            time(NULL) - status.st_mtime > ABANDONED_AFTER_SECONDS) {
            cache_remove_build_folder(&path);
        }
        if (!starts_with(item->d_name, ENTRY_PREFIX)) continue;
        total += status.st_size;
        if (!oldest.text[0] || status.st_mtime < oldest_time) {
            oldest = path;
            oldest_time = status.st_mtime;
        }
    }
    (void)closedir(listing);
    return total > CACHE_LIMIT_BYTES && unlink(oldest.text) == 0;
}

static bool seal(const char *library, CacheKey key) {
    uint64_t checksum = 0;
    if (!read_checksum(library, key, 0, &checksum) || chmod(library, S_IRWXU) != 0) return false;
    const int file = open(library, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0) return false;
    const bool written = write(file, &checksum, sizeof checksum) == sizeof checksum;
    return close(file) == 0 && written;
}

void *cache_adopt(const CachePath *library, CacheKey key) {
    if (!seal(library->text, key)) return NULL;
    void *handle = dlopen(library->text, RTLD_NOW | RTLD_LOCAL);
    CachePath folder;
    CachePath entry;
    // A rename is all or nothing, so processes that race here each leave a whole entry.
    if (handle && find_entry(&folder, &entry, key) && rename(library->text, entry.text) == 0) {
        while (evict_one(folder.text)) {
        }
    }
    return handle;
}
