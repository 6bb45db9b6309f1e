// A thread that hands its runs to a worker, and replaces the worker when it fails.
#include "base/missing.h"
#include "workers/mailbox.h"
#include "workers/nursery.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_LETTERS = 256, MAILBOX_BYTES = 1 << 20, WATCH_MILLISECONDS = 20, NOT_STARTED = -1 };

// Short runs go in batches of about this many seconds, which pay for waking the worker.
static const double BATCH_SECONDS = 0.004;

typedef struct Supervisor {
    const Nursery *nursery;
    const Feed *feed;
    const Errand *errand;
    Arena arena;
    // The worker can write all over the mailbox, so whatever is needed again is kept here.
    Mailbox layout;
    Mailbox *mailbox;
    int memory, socket; // the latter is -1 while there is no worker
    bool is_fresh;      // the worker has answered nothing yet
    SolverCounters counters;
    int capacity;
    uint64_t *tags;
    double *parameters, *missing;
    int first, count; // of the runs in the batch: the first that is still open, and all
} Supervisor;

typedef enum Watch { WATCH_DONE, WATCH_ENDED, WATCH_HUNG, WATCH_ABANDONED } Watch;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static size_t numbers_of_a_run(const Supervisor *own) {
    return (size_t)own->nursery->parameter_count + (size_t)own->nursery->result_count;
}

// Its results follow.
static double *parameters_of(const Supervisor *own, int run) {
    return own->parameters + (size_t)run * numbers_of_a_run(own);
}

static void open_mailbox(Supervisor *own) {
    const Nursery *nursery = own->nursery;
    Mailbox *layout = &own->layout;
    layout->letter_size = sizeof(Letter) + numbers_of_a_run(own) * sizeof(double);
    const size_t room = own->errand->attachments ? 0 : MAILBOX_BYTES / layout->letter_size;
    own->capacity = room < MOST_LETTERS ? (int)room + 1 : MOST_LETTERS;
    layout->size = sizeof(Mailbox) + (size_t)own->capacity * layout->letter_size;
    layout->errand_size = own->errand->size;
    const size_t size = layout->size + layout->errand_size;
    own->memory = memfd_create("mailbox", MFD_CLOEXEC);
    own->mailbox = own->memory >= 0 && ftruncate(own->memory, (off_t)size) == 0
                       ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, own->memory, 0)
                       : MAP_FAILED;
    own->tags = ARENA_NEW(&own->arena, uint64_t, own->capacity);
    own->parameters = ARENA_NEW(&own->arena, double, (size_t)own->capacity *numbers_of_a_run(own));
    own->missing = ARENA_NEW(&own->arena, double, nursery->result_count);
    for (int i = 0; i < nursery->result_count; i++) {
        own->missing[i] = missing_value();
    }
}

// Waits until it is gone.
static void dismiss_worker(Supervisor *own) {
    if (own->socket < 0) return;
    shutdown(own->socket, SHUT_WR);
    char byte = 0;
    for (ssize_t got = 1; got > 0 || (got < 0 && errno == EINTR);) {
        got = read(own->socket, &byte, 1);
    }
    close(own->socket);
    own->socket = -1;
}

// Sends the runs that are still open. False if there is no worker to be had.
static bool post_runs(Supervisor *own) {
    if (own->mailbox == MAP_FAILED) return false;
    own->layout.count = own->count - own->first;
    own->layout.ending = NOT_STARTED;
    own->layout.progress = NAN;
    memcpy(own->mailbox, &own->layout, sizeof(Mailbox));
    for (int i = 0; i < own->layout.count; i++) {
        memcpy(mailbox_letter(own->mailbox, own->layout.letter_size, i)->numbers,
               parameters_of(own, own->first + i), numbers_of_a_run(own) * sizeof(double));
    }
    if (own->socket < 0) {
        memcpy((char *)own->mailbox + own->layout.size, own->errand->bytes, own->errand->size);
        own->socket = nursery_start_worker(own->nursery, own->memory);
        own->is_fresh = true;
    }
    if (own->socket >= 0) send(own->socket, "", 1, MSG_NOSIGNAL);
    return own->socket >= 0;
}

// Of the first open run.
static void hand_back(Supervisor *own, Solution solution) {
    solution.tag = own->tags[own->first];
    solution.parameters = parameters_of(own, own->first++);
    if (solution.failure) solution.results = own->missing;
    own->counters.lane_steps = own->counters.offered_steps += solution.steps;
    own->counters.evaluations += solution.evaluations;
    own->feed->done(own->feed->context, &solution);
}

static void take_attachment(Supervisor *own, size_t size) {
    Text *attachment = &own->errand->attachments[own->tags[own->first]];
    const off_t place = (off_t)(own->layout.size + own->layout.errand_size);
    if (size > (size_t)(lseek(own->memory, 0, SEEK_END) - place)) return;
    if (pread(own->memory, text_reserve(attachment, size), size, place) == (ssize_t)size)
        attachment->length = size;
}

// False if it is the worker's last.
static bool take_letter(Supervisor *own, Letter *letter) {
    letter->note[LONGEST_NOTE - 1] = '\0';
    const char *failure = letter->note[0] ? letter->note : NULL;
    if (failure && letter->is_last && !own->is_fresh) return false;
    if (own->errand->attachments) take_attachment(own, letter->attachment_size);
    own->is_fresh = false;
    Solution solution = letter->solution;
    solution.results = letter->numbers + own->nursery->parameter_count;
    solution.failure = failure;
    hand_back(own, solution);
    return !letter->is_last;
}

static Watch watch_worker(Supervisor *own) {
    const Feed *feed = own->feed;
    double heard_at = seconds_now();
    for (int taken = 0;;) {
        char byte = 0;
        const bool stirred =
            poll(&(struct pollfd){own->socket, POLLIN, 0}, 1, WATCH_MILLISECONDS) > 0;
        const bool ended = stirred && read(own->socket, &byte, 1) != 1;
        const double now = seconds_now();
        for (; taken < atomic_load(&own->mailbox->done) && own->first < own->count; taken++) {
            heard_at = now;
            if (take_letter(own, mailbox_letter(own->mailbox, own->layout.letter_size, taken)))
                continue;
            dismiss_worker(own);
            return WATCH_DONE;
        }
        if (ended && own->first == own->count) dismiss_worker(own);
        if (stirred) return own->first == own->count ? WATCH_DONE : WATCH_ENDED;
        if (now - heard_at > own->nursery->time_limit) return WATCH_HUNG;
        if (feed->keep_going && !feed->keep_going(feed->context)) return WATCH_ABANDONED;
    }
}

static void blame_run(Supervisor *own, Watch watch) {
    const int ending = own->mailbox == MAP_FAILED ? NOT_STARTED : own->mailbox->ending;
    Text note = {0};
    if (watch == WATCH_HUNG) {
        text_printf(&note, "the FMU hangs, or is slow: the run was ended at its time_limit of %g s",
                    own->nursery->time_limit);
    } else if (ending == NOT_STARTED) {
        text_add(&note, "no process could be started for the FMU; try fewer threads");
    } else if (WIFSIGNALED(ending)) {
        text_printf(&note, "the FMU %s (%s)",
                    WTERMSIG(ending) == SIGKILL ? "was killed, perhaps for its memory" : "crashed",
                    strsignal(WTERMSIG(ending)));
    } else {
        text_printf(&note, "the FMU ended its process (exit status %d)", WEXITSTATUS(ending));
    }
    if (watch != WATCH_HUNG && ending != NOT_STARTED && isfinite(own->mailbox->progress))
        text_printf(&note, " after t = %.9g", own->mailbox->progress);
    hand_back(own, (Solution){.failure = note.data});
    text_free(&note);
}

// A run is blamed only for what it does to a fresh worker: an earlier one may have done the harm.
// False if the runs are abandoned.
static bool solve_batch(Supervisor *own) {
    while (own->first < own->count) {
        const Watch watch = post_runs(own) ? watch_worker(own) : WATCH_ENDED;
        if (watch == WATCH_ABANDONED) return false;
        if (watch == WATCH_DONE) continue;
        dismiss_worker(own);
        if (own->is_fresh && own->first < own->count) blame_run(own, watch);
    }
    return true;
}

static void gather_batch(Supervisor *own, int wanted) {
    const Feed *feed = own->feed;
    own->first = own->count = 0;
    while (own->count < wanted) {
        double *parameters = parameters_of(own, own->count);
        double *results = parameters + own->nursery->parameter_count;
        if (!feed->next(feed->context, parameters, &own->tags[own->count])) return;
        memcpy(results, own->missing, (size_t)own->nursery->result_count * sizeof(double));
        const char *failure = feed->prepare ? feed->prepare(feed->context, results) : NULL;
        if (failure) {
            feed->done(feed->context, &(Solution){own->tags[own->count], parameters, own->missing,
                                                  .failure = failure});
        } else {
            own->count++;
        }
    }
}

SolverCounters nursery_solve(const Nursery *nursery, const Feed *feed, const Errand *errand) {
    Supervisor own = {
        .nursery = nursery, .feed = feed, .errand = errand, .socket = -1, .is_fresh = true};
    open_mailbox(&own);
    for (int wanted = 1; !feed->keep_going || feed->keep_going(feed->context);) {
        gather_batch(&own, wanted);
        const double begun = seconds_now();
        if (own.count == 0 || !solve_batch(&own)) break;
        const double affordable = own.count * BATCH_SECONDS / (seconds_now() - begun);
        wanted = (int)fmax(fmin(fmin(affordable, 2.0 * wanted), own.capacity), 1);
    }
    dismiss_worker(&own);
    if (own.mailbox != MAP_FAILED) munmap(own.mailbox, own.layout.size + own.layout.errand_size);
    if (own.memory >= 0) close(own.memory);
    arena_free(&own.arena);
    return own.counters;
}
