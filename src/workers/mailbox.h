// The memory that a worker shares with the thread that supervises it. It outlives a crash, and so
// tells which run was in flight. A byte on their socket says when to look.
#ifndef SWEEP_WORKERS_MAILBOX_H
#define SWEEP_WORKERS_MAILBOX_H

#include "system/feed.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum { LONGEST_NOTE = 1000 };

// A run, and then its solution.
typedef struct Letter {
    Solution solution; // without its pointers
    size_t attachment_size;
    bool is_last; // the worker takes no more
    char note[LONGEST_NOTE];
    double numbers[]; // the parameters, then the results
} Letter;

// The letters follow. After them, the file holds the errand, and then the latest attachment.
typedef struct Mailbox {
    size_t size, letter_size, errand_size;
    int count;       // of runs to solve
    atomic_int done; // of those
    int ending;      // the worker's status, as wait gives it
    volatile double progress;
} Mailbox;

static inline Letter *mailbox_letter(Mailbox *mailbox, size_t letter_size, int index) {
    return (Letter *)(void *)((char *)(mailbox + 1) + (size_t)index * letter_size);
}

#endif
