// Messages between the processes of a launcher. The MPI module provides this, so that the program
// itself neither links nor loads MPI. Calls may come from any thread, but one at a time.
#ifndef SWEEP_RUN_MPI_TRANSPORT_H
#define SWEEP_RUN_MPI_TRANSPORT_H

#include <stdbool.h>
#include <stddef.h>

enum { TRANSPORT_VERSION = 1, TRANSPORT_ANY = -1 };

typedef struct Envelope {
    int rank;
    int kind;
    size_t length;
} Envelope;

typedef struct Transport {
    int version;
    bool (*start)(int *rank, int *size);
    void (*finish)(void);
    void (*send)(Envelope to, const void *bytes);
    // Whether a message is waiting, from one rank or from TRANSPORT_ANY.
    bool (*peek)(int rank, Envelope *from);
    void (*receive)(Envelope from, void *bytes);
} Transport;

// The module's one symbol.
extern const Transport SWEEP_TRANSPORT;

#endif
