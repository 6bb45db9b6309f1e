#include "kernel/compiler.h"

#include "base/hash.h"
#include "kernel/emit.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_ARGUMENTS = 32, POLL_NANOSECONDS = 2000000 };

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

static bool write_source(const char *path, const Tape *tape) {
    FILE *file = fopen(path, "we");
    if (!file) return false;
    Text source = {0};
    emit_kernel(&source, tape);
    const bool written = fwrite(source.data, 1, source.length, file) == source.length;
    text_free(&source);
    return fclose(file) == 0 && written;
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

static bool compile(const Target *target, char *source, char *library,
                    const atomic_bool *cancelled) {
    char program[] = "cc";
    char *chosen = getenv("SWEEP_CC");
    char *arguments[MOST_ARGUMENTS] = {chosen && *chosen ? chosen : program, source};
    int count = 2;
    Text flags = {0};
    text_printf(&flags, "%s %s -o", FLAGS, target->flags);
    char *rest = NULL;
    for (char *flag = strtok_r(flags.data, " ", &rest); flag; flag = strtok_r(NULL, " ", &rest)) {
        arguments[count++] = flag;
    }
    arguments[count] = library;
    pid_t process = 0;
    const bool compiled = start(&process, arguments) && succeeds(process, cancelled);
    text_free(&flags);
    return compiled;
}

void *compiler_build(const Tape *tape, const Target *target, const atomic_bool *cancelled) {
    CachePath build_folder;
    CachePath source;
    CachePath library;
    if (!cache_make_build_folder(&build_folder)) return NULL;
    void *handle = NULL;
    if (cache_join(&source, build_folder.text, "kernel.c") &&
        cache_join(&library, build_folder.text, "kernel.so") && write_source(source.text, tape) &&
        compile(target, source.text, library.text, cancelled)) {
        handle = cache_adopt(&library, compiler_key(tape, target));
    }
    cache_remove_build_folder(&build_folder);
    return handle;
}
