#include "kernel/compiler.h"

#include "base/file.h"
#include "base/hash.h"
#include "expr/graph.h"
#include "kernel/emit.h"

#include <dlfcn.h>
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

enum { POLL_NANOSECONDS = 2000000, LONGEST_LOG = 16 << 20, LONGEST_QUOTE = 300 };

// The compiler is the same for all studies and threads, so the process complains of it only once.
static struct {
    atomic_flag claimed;
    atomic_bool unheard;
    char text[2 * LONGEST_QUOTE];
    // NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
} complaint = {.claimed = ATOMIC_FLAG_INIT};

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
// Gives 0, or the errno of the failure.
static int start(pid_t *process, char *const *arguments, const char *log) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log, O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int error = posix_spawnp(process, arguments[0], &files, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return error;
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

static const char *compiler_name(void) {
    const char *chosen = getenv("SWEEP_CC");
    return chosen && *chosen ? chosen : "cc";
}

// The compiler is the path of a program, which may hold blanks, or else words such as "ccache gcc".
static char **command_line(const Target *target, char *source, char *library, Arena *arena) {
    char **words = NULL;
    int count = 0;
    const char *name = compiler_name();
    const bool is_path = strchr(name, '/') && access(name, X_OK) == 0;
    if (is_path) *ARENA_PUSH(arena, words, count) = arena_printf(arena, "%s", name);
    char *rest = arena_printf(arena, "%s %s %s -o", is_path ? "" : name, FLAGS, target->flags);
    for (char *word; (word = strtok_r(NULL, " \t", &rest));)
        *ARENA_PUSH(arena, words, count) = word;
    *ARENA_PUSH(arena, words, count) = library;
    *ARENA_PUSH(arena, words, count) = source;
    *ARENA_PUSH(arena, words, count) = NULL;
    return words;
}

// The line of its first error, or else its first line.
static const char *compiler_words(const char *log, Arena *arena) {
    Diagnostics ignored = {0};
    size_t length = 0;
    const char *text = file_read(arena, log, LONGEST_LOG, &length, (Span){0}, &ignored);
    diag_free(&ignored);
    if (!text || !*text) return "it said nothing";
    const char *line = strstr(text, "error") ? strstr(text, "error") : text;
    while (line > text && line[-1] != '\n')
        line--;
    length = strcspn(line, "\n");
    return arena_string(arena, line, length < LONGEST_QUOTE ? length : LONGEST_QUOTE);
}

static int write_source(const char *path, const Tape *tape) {
    Text source = {0};
    emit_kernel(&source, tape);
    const int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    int error = file >= 0 && file_write_fully(file, source.data, source.length) ? 0 : errno;
    if (file >= 0 && close(file) != 0) error = errno;
    text_free(&source);
    return error;
}

// Gives NULL, or what went wrong.
static const char *build_in(const char *folder, const Tape *tape, const Target *target,
                            const atomic_bool *cancelled, void **handle, Arena *arena) {
    char *source = arena_printf(arena, "%s/kernel.c", folder);
    char *library = arena_printf(arena, "%s/kernel.so", folder);
    const char *log = arena_printf(arena, "%s/log", folder);
    int error = write_source(source, tape);
    if (error) return arena_printf(arena, "cannot write '%s': %s", source, strerror(error));
    pid_t process = 0;
    error = start(&process, command_line(target, source, library, arena), log);
    if (error) return arena_printf(arena, "cannot run '%s': %s", compiler_name(), strerror(error));
    if (!succeeds(process, cancelled))
        return arena_printf(arena, "'%s' failed: %s", compiler_name(), compiler_words(log, arena));
    (void)dlerror();
    *handle = cache_adopt(library, compiler_key(tape, target), arena);
    if (*handle) return NULL;
    const char *refusal = dlerror();
    if (!refusal) return arena_printf(arena, "'%s' made no library", compiler_name());
    return arena_printf(arena,
                        "cannot load %s (is that folder mounted noexec? SWEEP_CACHE names another)",
                        refusal);
}

void *compiler_build(const Tape *tape, const Target *target, const atomic_bool *cancelled) {
    Arena arena = {0};
    void *handle = NULL;
    const char *folder = cache_make_build_folder(&arena);
    const char *problem = folder ? build_in(folder, tape, target, cancelled, &handle, &arena)
                                 : "neither SWEEP_CACHE nor TMPDIR can be written";
    if (folder) file_remove_folder(folder);
    if (problem && !atomic_load(cancelled) && !atomic_flag_test_and_set(&complaint.claimed)) {
        (void)snprintf(complaint.text, sizeof complaint.text, "%s", problem);
        atomic_store(&complaint.unheard, true);
    }
    arena_free(&arena);
    return handle;
}

void compiler_warn(Diagnostics *diag) {
    if (!atomic_exchange(&complaint.unheard, false)) return;
    diag_warning(diag, (Span){0},
                 "the model could not be compiled, so it is interpreted, which is slower and gives "
                 "the same results: %s",
                 complaint.text);
}
