// Rank 0 sends ROLL_CALL and each other rank answers READY. After the ORDER, a rank sends CLAIM
// (answered by RUNS) and BLOCK as its threads need, and then DONE.
#include "run/mpi/ranks.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROLL_CALL, READY, ORDER, CLAIM, RUNS, BLOCK, DONE };

// MPI's own waiting would spin, and take a processor from the workers.
enum { SHORT_NAP_NS = 50000, LONG_NAP_NS = 2000000, SHORT_NAPS = 400 };

#define ALONE "set SWEEP_MPI=0 if each rank has a study of its own"

typedef struct Readiness {
    Identity identity;
    Shard shard;
    int threads; // 0 if the study could not be loaded
} Readiness;

static int number_in_environment(const char *name) {
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

// Gives -1 unless this is one of several processes of an MPI launcher.
static int launcher_rank(void) {
    static const struct {
        const char *rank, *size;
    } LAUNCHERS[] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"PMI_RANK", "PMI_SIZE"},
        {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
    };
    for (size_t i = 0; i < sizeof LAUNCHERS / sizeof *LAUNCHERS; i++) {
        if (getenv(LAUNCHERS[i].rank) && number_in_environment(LAUNCHERS[i].size) > 1) {
            return number_in_environment(LAUNCHERS[i].rank);
        }
    }
    return -1;
}

// The module lies beside the program where it was built, and under lib where it was installed.
static const Transport *load_transport(const char **problem) {
    static const char *const PLACES[] = {"sweep-mpi.so", "../lib/sweep/sweep-mpi.so"};
    char program[PATH_MAX] = "";
    *problem = "this sweep was built without it";
    if (readlink("/proc/self/exe", program, sizeof program - 1) <= 0) return NULL;
    void *module = NULL;
    for (size_t i = 0; !module && i < sizeof PLACES / sizeof *PLACES; i++) {
        Text path = {0};
        text_printf(&path, "%.*s/%s", (int)(strrchr(program, '/') - program), program, PLACES[i]);
        if (access(path.data, F_OK) == 0) {
            module = dlopen(path.data, RTLD_NOW | RTLD_GLOBAL);
            *problem = module ? "its module is of another version" : dlerror();
        }
        text_free(&path);
    }
    const Transport *transport = module ? dlsym(module, "SWEEP_TRANSPORT") : NULL;
    return transport && transport->version == TRANSPORT_VERSION ? transport : NULL;
}

Ranks ranks_join(Diagnostics *diag) {
    const int rank = launcher_rank();
    const char *setting = getenv("SWEEP_MPI");
    if (rank < 0 || (setting && strcmp(setting, "0") == 0)) return (Ranks){.size = 1};
    const char *problem = NULL;
    Ranks ranks = {.transport = load_transport(&problem)};
    if (ranks.transport) {
        if (ranks.transport->start(&ranks.rank, &ranks.size) && ranks.size > 1) return ranks;
        problem = "the library does not suit this launcher, or does not allow threads";
    }
    // Without MPI there is no telling whether the ranks were given one study or one each.
    diag_fault(diag, "MPI cannot be used (%s); start one process, or " ALONE, problem);
    return (Ranks){.rank = -1};
}

void ranks_leave(const Ranks *ranks) {
    if (ranks->transport) ranks->transport->finish();
}

int ranks_default_threads(const Ranks *ranks) {
    const int threads = default_thread_count();
    int neighbours = number_in_environment("OMPI_COMM_WORLD_LOCAL_SIZE");
    if (neighbours == 0) neighbours = number_in_environment("MPI_LOCALNRANKS"); // MPICH
    if (!ranks->transport || neighbours < 2 || getenv("OMP_NUM_THREADS")) return threads;
    const int part = (int)sysconf(_SC_NPROCESSORS_ONLN) / neighbours;
    if (part < 1) return 1;
    return part < threads ? part : threads;
}

static void nap(int naps_so_far) {
    const struct timespec span = {.tv_nsec = naps_so_far < SHORT_NAPS ? SHORT_NAP_NS : LONG_NAP_NS};
    nanosleep(&span, NULL);
}

static void post(const Ranks *ranks, int rank, int kind, const void *bytes, size_t length) {
    ranks->transport->send((Envelope){rank, kind, length}, bytes);
}

// For a message whose kind and size follow from the protocol.
static void await(const Ranks *ranks, int rank, void *bytes, size_t length) {
    Envelope from;
    for (int naps = 0; !ranks->transport->peek(rank, &from); naps += naps < SHORT_NAPS)
        nap(naps);
    from.length = length;
    ranks->transport->receive(from, bytes);
}

static Readiness readiness_of(const Assignment *assignment) {
    if (!assignment->design) return (Readiness){0};
    const char *arithmetic = solver_facts(assignment->solver).arithmetic;
    return (Readiness){identity_of(assignment->design, arithmetic), assignment->shard,
                       assignment->threads};
}

static const char *disagreement(const Readiness *own, const Readiness *other) {
    if (other->threads == 0) return "it cannot load the study; every rank needs the same files";
    if (own->shard.index != other->shard.index || own->shard.count != other->shard.count) {
        return "it was given another --shard";
    }
    if (memcmp(own->identity.release, other->identity.release, RELEASE_SIZE) != 0) {
        return "the versions of sweep differ";
    }
    return identity_difference(&own->identity, &other->identity);
}

static void post_to_all(const Ranks *ranks, int kind, const void *bytes, size_t length) {
    for (int rank = 1; rank < ranks->size; rank++)
        post(ranks, rank, kind, bytes, length);
}

// Gives the threads of all ranks, or 0 after an error.
static int call_roll(const Ranks *ranks, const Assignment *assignment, Diagnostics *diag) {
    const Readiness own = readiness_of(assignment);
    int workers = own.threads;
    post_to_all(ranks, ROLL_CALL, NULL, 0);
    for (int rank = 1; rank < ranks->size; rank++) {
        Readiness other;
        await(ranks, rank, &other, sizeof other);
        if (workers == 0) continue;
        const char *problem = disagreement(&own, &other);
        if (problem)
            diag_error(diag, (Span){0}, "rank %d cannot join rank 0: %s; " ALONE, rank, problem);
        workers = problem ? 0 : workers + other.threads;
    }
    return workers;
}

typedef struct Server {
    const Ranks *ranks;
    Ledger *ledger;
} Server;

static void *serve(void *context) {
    const Server *server = context;
    const Ranks *ranks = server->ranks;
    const WorkSource source = ledger_source(server->ledger);
    Text message = {0};
    for (int busy = ranks->size - 1, naps = 0; busy > 0;) {
        Envelope from;
        source.keep_going(source.context);
        if (!ranks->transport->peek(TRANSPORT_ANY, &from)) {
            nap(naps);
            naps += naps < SHORT_NAPS;
            continue;
        }
        naps = 0;
        ranks->transport->receive(from, text_reserve(&message, from.length));
        if (from.kind == CLAIM) {
            const RunRange runs = ledger_claim_remote(server->ledger);
            post(ranks, from.rank, RUNS, &runs, sizeof runs);
        } else if (from.kind == BLOCK) {
            source.deliver(source.context, (const BlockHeader *)message.data);
        } else {
            busy--;
        }
    }
    text_free(&message);
    return NULL;
}

bool ranks_lead(const Ranks *ranks, const Assignment *assignment, Ledger *ledger,
                Diagnostics *diag) {
    const int workers = call_roll(ranks, assignment, diag);
    const uint64_t rows_at_once = workers > 0 ? ledger_share(ledger, workers) : 0;
    post_to_all(ranks, ORDER, &rows_at_once, sizeof rows_at_once);
    if (workers == 0) return false;
    const uint64_t rows = ledger->unclaimed;
    Server server = {ranks, ledger};
    pthread_t thread;
    const bool serving = ranks->size > 1 && pthread_create(&thread, NULL, serve, &server) == 0;
    const WorkSource source = ledger_source(ledger);
    if (rows > 0) {
        workers_run(assignment->design, assignment->solver, &source, assignment->threads, rows,
                    rows_at_once);
    }
    if (serving) {
        pthread_join(thread, NULL);
    } else {
        serve(&server);
    }
    return true;
}

void ranks_call_off(const Ranks *ranks) {
    const uint64_t rows_at_once = 0;
    call_roll(ranks, &(Assignment){0}, NULL);
    post_to_all(ranks, ORDER, &rows_at_once, sizeof rows_at_once);
}

typedef struct Follower {
    const Ranks *ranks;
    const Watcher *watcher;
    pthread_mutex_t lock;
} Follower;

static RunRange claim(void *context) {
    Follower *follower = context;
    RunRange runs;
    pthread_mutex_lock(&follower->lock);
    post(follower->ranks, 0, CLAIM, NULL, 0);
    await(follower->ranks, 0, &runs, sizeof runs);
    pthread_mutex_unlock(&follower->lock);
    return runs;
}

static void deliver(void *context, const BlockHeader *block) {
    Follower *follower = context;
    pthread_mutex_lock(&follower->lock);
    post(follower->ranks, 0, BLOCK, block, block_size(block) + block->csv_bytes);
    pthread_mutex_unlock(&follower->lock);
}

static bool keep_going(void *context) {
    const Watcher *watcher = ((const Follower *)context)->watcher;
    return !watcher->wants_stop || !watcher->wants_stop();
}

void ranks_follow(const Ranks *ranks, const Assignment *assignment, const Watcher *watcher) {
    if (!ranks->transport) return;
    const Readiness own = readiness_of(assignment);
    uint64_t rows_at_once = 0;
    await(ranks, 0, NULL, 0);
    post(ranks, 0, READY, &own, sizeof own);
    await(ranks, 0, &rows_at_once, sizeof rows_at_once);
    if (rows_at_once == 0) return;
    Follower follower = {ranks, watcher, PTHREAD_MUTEX_INITIALIZER};
    const WorkSource source = {claim, deliver, keep_going, &follower};
    workers_run(assignment->design, assignment->solver, &source, assignment->threads,
                assignment->design->run_count, rows_at_once);
    post(ranks, 0, DONE, NULL, 0);
}
