#include "fmu/package.h"

#include "base/file.h"
#include "base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <minizip/unzip.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MOST_MEMBERS = 100000, LONGEST_MEMBER = 1024, MOST_FOLDER_DEPTH = 32, MOST_NAMED = 200 };
static const size_t LARGEST_FMU = (size_t)2 << 30;

// The folder of this platform's binaries, in FMI 2 and 3.
#ifdef __aarch64__
static const char *const PLATFORMS[] = {"aarch64-linux", "aarch64-linux"};
#else
static const char *const PLATFORMS[] = {"linux64", "x86_64-linux"};
#endif

static bool ends_in(const char *text, const char *ending) {
    const size_t length = strlen(text);
    return length > strlen(ending) && strcasecmp(text + length - strlen(ending), ending) == 0;
}

bool is_fmu_path(const char *path) {
    return ends_in(path, ".fmu");
}

static bool open_archive(const Fmu *fmu, Archive *archive, Diagnostics *diag) {
    return archive_open(archive, "FMU", fmu->path, fmu->bytes, fmu->length, diag);
}

// The current member's, with slashes where tools on Windows write backslashes. NULL after an error.
static const char *member_name(Archive *archive, char name[LONGEST_MEMBER]) {
    unz_file_info64 facts = {0};
    memset(name, 0, LONGEST_MEMBER);
    if (unzGetCurrentFileInfo64(archive->zip, &facts, name, LONGEST_MEMBER - 1, NULL, 0, NULL, 0) !=
        UNZ_OK) {
        archive_fail(archive, "the FMU is damaged");
        return NULL;
    }
    int depth = 0;
    for (char *at = name; *at; at++) {
        if (*at == '\\') *at = '/';
        if ((unsigned char)*at < ' ') *at = '?';
        depth += *at == '/';
    }
    if (facts.size_filename >= LONGEST_MEMBER || depth > MOST_FOLDER_DEPTH)
        archive_fail(archive, "a path in it is over 1,000 bytes long, or over 32 folders deep");
    return archive->failed ? NULL : name + (strncmp(name, "./", 2) == 0 ? 2 : 0);
}

static bool leaves_the_folder(const char *name) {
    for (const char *at = strstr(name, ".."); at; at = strstr(at + 1, "..")) {
        if ((at == name || at[-1] == '/') && (at[2] == '/' || at[2] == '\0')) return true;
    }
    return name[0] == '/';
}

// Some exporters name the binary "a.b.so" where its identifier is "a_b".
static bool is_binary_of(const char *file, const char *identifier) {
    for (; *identifier; file++, identifier++) {
        if (*file != *identifier && !(*file == '.' && *identifier == '_')) return false;
    }
    return strcmp(file, ".so") == 0;
}

static void note_binary(Fmu *fmu, Arena *arena, const char *name, Text *contents) {
    const bool is_binary = strncmp(name, "binaries/", strlen("binaries/")) == 0;
    const char *folder = is_binary ? name + strlen("binaries/") : name;
    const size_t length = strcspn(folder, "/");
    if ((!is_binary && strncmp(name, "sources/", strlen("sources/")) != 0) || !folder[length])
        return;
    const char *platform = arena_string(arena, folder, length);
    const char *file = folder + length + 1;
    if (*file && contents->length < MOST_NAMED && !strstr(text_string(contents), platform))
        text_printf(contents, "%s%s", contents->length > 0 ? ", " : "", platform);
    if (strcmp(platform, PLATFORMS[fmu->description.version - 2]) != 0) return;
    for (int i = 0; i < FMU_INTERFACES; i++) {
        const char *identifier = fmu->description.identifiers[i];
        if (identifier && is_binary_of(file, identifier))
            fmu->binaries[i] = arena_printf(arena, "%s", name);
    }
}

static bool list_members(Fmu *fmu, Archive *archive, Arena *arena) {
    Text contents = {0};
    int count = 0;
    for (int at = unzGoToFirstFile(archive->zip); at == UNZ_OK && !archive->failed;
         at = unzGoToNextFile(archive->zip)) {
        char buffer[LONGEST_MEMBER];
        const char *name = member_name(archive, buffer);
        if (++count > MOST_MEMBERS) archive_fail(archive, "it has over 100,000 files");
        if (name && leaves_the_folder(name))
            archive_fail(archive, arena_printf(arena, "its path '%s' leads outside it", name));
        if (name) note_binary(fmu, arena, name, &contents);
    }
    fmu->contents = text_keep(&contents, arena);
    return !archive->failed;
}

Fmu *fmu_parse(Arena *arena, const char *path, char *bytes, size_t length, Diagnostics *diag) {
    Fmu *fmu = ARENA_NEW(arena, Fmu, 1);
    *fmu = (Fmu){arena, path, .length = length, .hash = hash_bytes(bytes, length, 0)};
    fmu->bytes = bytes;
    Archive archive;
    const bool read = open_archive(fmu, &archive, diag) &&
                      fmu_describe(&archive, arena, &fmu->description) &&
                      list_members(fmu, &archive, arena);
    archive_close(&archive);
    return read ? fmu : NULL;
}

Fmu *fmu_read(Arena *arena, const char *path, Span named_at, Diagnostics *diag) {
    size_t length = 0;
    char *bytes = file_read(arena, path, LARGEST_FMU, &length, named_at, diag);
    return bytes ? fmu_parse(arena, path, bytes, length, diag) : NULL;
}

// Gives false, with errno set, if it cannot be written.
static bool copy_member(Archive *archive, int file) {
    char bytes[1 << 16];
    int count = unzOpenCurrentFile(archive->zip) == UNZ_OK ? 1 : -1;
    while (count > 0) {
        count = unzReadCurrentFile(archive->zip, bytes, sizeof bytes);
        if (count <= 0 || !archive_spend(archive, (size_t)count)) break;
        if (!file_write_fully(file, bytes, (size_t)count)) return false;
    }
    if (unzCloseCurrentFile(archive->zip) != UNZ_OK || count < 0)
        archive_fail(archive, "the FMU is damaged, or encrypted");
    return true;
}

// Every member becomes a plain file, so no link can lead a later one outside the folder.
static void unpack_member(Archive *archive, const char *folder, const char *name) {
    Arena arena = {0};
    const char *path = arena_printf(&arena, "%s/%s", folder, name);
    errno = file_make_folders_as(path_beside(&arena, path, "."), 0700);
    const bool is_folder = name[strlen(name) - 1] == '/';
    const int file =
        errno || is_folder ? -1 : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0700);
    const bool written = file < 0 ? errno == 0 : copy_member(archive, file);
    if (!written && (errno == ENOTDIR || errno == EISDIR || errno == EEXIST)) {
        archive_fail(archive, arena_printf(&arena, "its path '%s' clashes with another", name));
    } else if (!written) {
        archive->failed = !diag_fault(archive->diag, "cannot unpack '%s' into '%s': %s",
                                      archive->path, folder, strerror(errno));
    }
    if (file >= 0) close(file);
    arena_free(&arena);
}

// Sources, documents and the binaries of other platforms stay where they are.
static bool is_needed(const Fmu *fmu, const char *name) {
    static const char *const UNNEEDED[] = {"binaries/", "sources/", "documentation/"};
    const char *platform = PLATFORMS[fmu->description.version - 2];
    for (size_t i = 0; i < sizeof UNNEEDED / sizeof *UNNEEDED; i++) {
        const size_t length = strlen(UNNEEDED[i]);
        if (strncmp(name, UNNEEDED[i], length) == 0)
            return i == 0 && strncmp(name + length, platform, strlen(platform)) == 0;
    }
    return name[0] != '\0';
}

bool fmu_unpack(Fmu *fmu, FmuInterface interface, Diagnostics *diag) {
    if (fmu->folder.path) return true;
    if (!fmu->binaries[interface]) {
        return diag_error(diag, (Span){0},
                          "'%s' has no binary for Linux, binaries/%s/%s.so; it has %s. Export it "
                          "for 64-bit Linux",
                          fmu->path, PLATFORMS[fmu->description.version - 2],
                          fmu->description.identifiers[interface],
                          fmu->contents[0] ? fmu->contents : "no binary at all");
    }
    if (!scratch_folder_open(&fmu->folder, fmu->arena, diag)) return false;
    Archive archive;
    for (int at = open_archive(fmu, &archive, diag) ? unzGoToFirstFile(archive.zip) : UNZ_ERRNO;
         at == UNZ_OK && !archive.failed; at = unzGoToNextFile(archive.zip)) {
        char buffer[LONGEST_MEMBER];
        const char *name = member_name(&archive, buffer);
        if (name && is_needed(fmu, name)) unpack_member(&archive, fmu->folder.path, name);
    }
    archive_close(&archive);
    if (archive.failed) fmu_close(fmu);
    return !archive.failed;
}

void fmu_close(Fmu *fmu) {
    scratch_folder_close(&fmu->folder);
}
