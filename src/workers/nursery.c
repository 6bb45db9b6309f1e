// The processes: a nursery forks a keeper for each worker, which kills it when it is no longer
// wanted, and reports how it ended.
#include "workers/nursery.h"

#include "base/file.h"
#include "workers/mailbox.h"
#include "workers/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STACK_BYTES = 64 << 20,
    // A worker that has grown by this much since its first run leaks, and makes way for another.
    MOST_GROWTH_KILOBYTES = 128 << 10,
    RUNS_BETWEEN_WEIGHINGS = 4,
};

struct WorkerLine {
    const Nursery *nursery;
    int socket, memory;
    Mailbox *mailbox;
    int next, count; // of the runs in hand
    long answered, first_kilobytes;
};

// Two descriptors, as a socket carries them.
typedef struct Parcel {
    struct msghdr message;
    struct iovec body;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(2 * sizeof(int))];
} Parcel;

static struct cmsghdr *wrap_parcel(Parcel *parcel) {
    memset(parcel, 0, sizeof *parcel);
    parcel->body = (struct iovec){&parcel->byte, 1};
    parcel->message = (struct msghdr){.msg_iov = &parcel->body,
                                      .msg_iovlen = 1,
                                      .msg_control = parcel->control,
                                      .msg_controllen = sizeof parcel->control};
    return (struct cmsghdr *)(void *)parcel->control;
}

static Letter *letter_in_hand(const WorkerLine *line) {
    return mailbox_letter(line->mailbox, line->mailbox->letter_size, line->next);
}

const double *worker_take(WorkerLine *line) {
    if (line->next == line->count) {
        char byte = 0;
        if (line->count > 0 && !file_write_fully(line->socket, &byte, 1)) _exit(0);
        while (read(line->socket, &byte, 1) != 1) {
            if (errno != EINTR) _exit(0);
            errno = 0;
        }
        line->next = 0;
        line->count = line->mailbox->count;
    }
    return letter_in_hand(line)->numbers;
}

static bool leaks(WorkerLine *line) {
    struct rusage usage;
    if (line->answered++ % RUNS_BETWEEN_WEIGHINGS != 0 || getrusage(RUSAGE_SELF, &usage) != 0)
        return false;
    if (line->first_kilobytes == 0) line->first_kilobytes = usage.ru_maxrss;
    return usage.ru_maxrss - line->first_kilobytes > MOST_GROWTH_KILOBYTES;
}

void worker_answer(WorkerLine *line, const Solution *solution, const Text *attachment,
                   bool is_last) {
    const Mailbox *mailbox = line->mailbox;
    Letter *letter = letter_in_hand(line);
    letter->solution = *solution;
    letter->is_last = is_last = is_last || leaks(line);
    letter->note[0] = '\0';
    if (solution->failure) snprintf(letter->note, sizeof letter->note, "%s", solution->failure);
    if (solution->results)
        memcpy(letter->numbers + line->nursery->parameter_count, solution->results,
               (size_t)line->nursery->result_count * sizeof(double));
    letter->attachment_size = attachment ? attachment->length : 0;
    if (attachment &&
        (lseek(line->memory, (off_t)(mailbox->size + mailbox->errand_size), SEEK_SET) < 0 ||
         !file_write_fully(line->memory, attachment->data, attachment->length)))
        _exit(1);
    atomic_store(&line->mailbox->done, ++line->next);
    if (is_last) _exit(0);
}

volatile double *worker_progress(WorkerLine *line) {
    return &line->mailbox->progress;
}

static void *serve_runs(void *context) {
    WorkerLine *line = context;
    const Errand errand = {(const char *)line->mailbox + line->mailbox->size,
                           line->mailbox->errand_size, NULL};
    line->nursery->serve(line->nursery->context, &errand, line);
    return NULL;
}

// The handlers that the process was copied with are not this one's to run.
static void leave_at_once(int status, void *unused) {
    (void)unused;
    _exit(status);
}

// On a new thread, since the OpenMP team of the copied one is gone, and an FMU may want a team.
static _Noreturn void be_worker(WorkerLine *line) {
    static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    setpgid(0, 0);
    prctl(PR_SET_NAME, "fmu-worker");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    const int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (score >= 0 && file_write_fully(score, "1000", 4)) close(score);
    for (size_t i = 0; i < sizeof FAULTS / sizeof *FAULTS; i++) {
        signal(FAULTS[i], SIG_DFL);
    }
    on_exit(leave_at_once, NULL);
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, serve_runs, line) == 0) pthread_join(thread, NULL);
    _exit(1);
}

// Killing the group also ends whatever the FMU has started.
static _Noreturn void be_keeper(WorkerLine *line) {
    struct stat file;
    if (fstat(line->memory, &file) != 0) _exit(1);
    line->mailbox =
        mmap(NULL, (size_t)file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, line->memory, 0);
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGCHLD);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP}, NULL);
    sigprocmask(SIG_BLOCK, &ending, NULL);
    const pid_t worker = line->mailbox == MAP_FAILED ? -1 : helper_copy();
    if (worker == 0) be_worker(line);
    if (worker < 0) _exit(1);
    struct pollfd watched[] = {{line->socket, POLLRDHUP, 0}, {signalfd(-1, &ending, 0), POLLIN, 0}};
    while (poll(watched, 2, -1) < 0 && errno == EINTR) {
    }
    kill(-worker, SIGKILL);
    kill(worker, SIGKILL);
    waitpid(worker, &line->mailbox->ending, 0);
    helper_unregister(worker);
    shutdown(line->socket, SHUT_RDWR);
    _exit(0);
}

static _Noreturn void be_nursery(const Nursery *nursery, int socket) {
    signal(SIGCHLD, SIG_IGN);
    for (;;) {
        Parcel parcel;
        const struct cmsghdr *header = wrap_parcel(&parcel);
        const ssize_t got = recvmsg(socket, &parcel.message, MSG_CMSG_CLOEXEC);
        if (got < 0 && errno == EINTR) continue;
        if (got <= 0 || header->cmsg_len != CMSG_LEN(2 * sizeof(int))) break;
        int files[2];
        memcpy(files, CMSG_DATA(header), sizeof files);
        if (helper_copy() == 0) {
            close(socket);
            be_keeper(&(WorkerLine){.nursery = nursery, .socket = files[0], .memory = files[1]});
        }
        close(files[0]);
        close(files[1]);
    }
    wait(NULL); // for all keepers, as SIGCHLD is ignored
    _exit(0);
}

bool nursery_open(Nursery *nursery, Diagnostics *diag) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return diag_fault(diag, "cannot start a process: %s", strerror(errno));
    nursery->socket = ends[0];
    nursery->process = helper_fork("fmu-nursery", ends[1]);
    if (nursery->process == 0) be_nursery(nursery, ends[1]);
    if (nursery->process < 0) diag_fault(diag, "cannot start a process: %s", strerror(errno));
    close(ends[1]);
    if (nursery->process < 0) close(ends[0]);
    return nursery->process > 0;
}

void nursery_close(Nursery *nursery) {
    if (nursery->process <= 0) return;
    shutdown(nursery->socket, SHUT_RDWR);
    close(nursery->socket);
    helper_await(nursery->process);
    nursery->process = 0;
}

int nursery_start_worker(const Nursery *nursery, int memory) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return -1;
    Parcel parcel;
    struct cmsghdr *header = wrap_parcel(&parcel);
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(2 * sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), (int[]){ends[1], memory}, 2 * sizeof(int));
    ssize_t sent = 0;
    do {
        sent = sendmsg(nursery->socket, &parcel.message, MSG_NOSIGNAL);
    } while (sent < 0 && errno == EINTR);
    close(ends[1]);
    if (sent < 0) close(ends[0]);
    return sent < 0 ? -1 : ends[0];
}
