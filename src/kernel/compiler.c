#include "kernel/compiler.h"

#include "base/file.h"
#include "base/hash.h"
#include "expr/graph.h"
#include "kernel/emit.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { POLL_NANOSECONDS = 2000000 };

static const char FLAGS[] = "-std=c11 -O2 -ffp-contract=off -fno-math-errno -fno-stack-protector "
                            "-fPIC -shared -nostdlib -pipe -w";

CacheKey compiler_key(const Tape *tape, const Target *target) {
    // The source of an empty tape stands for the prelude and the wrapping of every tape.
    Text context = {0};
    emit_kernel(&context, &(Tape){.in_pairs = tape->in_pairs});
    text_printf(&context, "%s %s %s %d", SWEEP_VERSION, FLAGS, target->flags, OP_COUNT);
    CacheKey key;
    for (unsigned i = 0; i < 2; i++) {
        const uint64_t seed = hash_bytes(context.data, context.length, i);
        key.words[i] = hash_bytes(tape->code, (size_t)tape->length * sizeof(Instruction), seed);
    }
    text_free(&context);
    return key;
}

// In a process group of its own, so that it can be stopped with all that it has started.
static bool start(pid_t *process, char *const *arguments) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++) {
        posix_spawn_file_actions_addopen(&files, descriptor, "/dev/null", O_RDWR, 0);
    }
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int error = posix_spawnp(process, arguments[0], &files, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return error == 0;
}

static bool succeeds(pid_t process, const atomic_bool *cancelled) {
    for (;;) {
        int status = 0;
        const pid_t ended = waitpid(process, &status, WNOHANG);
        if (ended == process) return status == 0;
        if (ended < 0 && errno != EINTR) return false;
        if (atomic_load(cancelled)) (void)kill(-process, SIGKILL);
        (void)nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
    }
}

static bool write_source(const char *path, const Tape *tape) {
    Text source = {0};
    Diagnostics ignored = {0};
    emit_kernel(&source, tape);
    const bool written = file_write(path, source.data, source.length, &ignored);
    text_free(&source);
    diag_free(&ignored);
    return written;
}

static char **command_line(const Target *target, char *source, char *library, Arena *arena) {
    const char *chosen = getenv("SWEEP_CC");
    char **words = NULL;
    int count = 0;
    *ARENA_PUSH(arena, words, count) = arena_printf(arena, "%s", chosen && *chosen ? chosen : "cc");
    *ARENA_PUSH(arena, words, count) = source;
    char *rest = arena_printf(arena, "%s %s -o", FLAGS, target->flags);
    for (char *word; (word = strtok_r(NULL, " ", &rest));)
        *ARENA_PUSH(arena, words, count) = word;
    *ARENA_PUSH(arena, words, count) = library;
    *ARENA_PUSH(arena, words, count) = NULL;
    return words;
}

void *compiler_build(const Tape *tape, const Target *target, const atomic_bool *cancelled) {
    Arena arena = {0};
    void *handle = NULL;
    const char *folder = cache_make_build_folder(&arena);
    if (folder) {
        char *source = arena_printf(&arena, "%s/kernel.c", folder);
        char *library = arena_printf(&arena, "%s/kernel.so", folder);
        pid_t process = 0;
        if (write_source(source, tape) &&
            start(&process, command_line(target, source, library, &arena)) &&
            succeeds(process, cancelled))
            handle = cache_adopt(library, compiler_key(tape, target), &arena);
        file_remove_folder(folder);
    }
    arena_free(&arena);
    return handle;
}
