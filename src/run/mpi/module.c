// The transport over MPI, built as sweep-mpi.so. MPI itself ends the job on an error.
#include "run/mpi/transport.h"

#include <mpi.h>

static bool start(int *rank, int *size) {
    int provided = MPI_THREAD_SINGLE;
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided) != MPI_SUCCESS) return false;
    MPI_Comm_rank(MPI_COMM_WORLD, rank);
    MPI_Comm_size(MPI_COMM_WORLD, size);
    if (provided < MPI_THREAD_SERIALIZED) MPI_Finalize();
    return provided >= MPI_THREAD_SERIALIZED;
}

static void finish(void) {
    MPI_Finalize();
}

static void send_message(Envelope to, const void *bytes) {
    MPI_Send(bytes, (int)to.length, MPI_BYTE, to.rank, to.kind, MPI_COMM_WORLD);
}

static bool peek(int rank, Envelope *from) {
    int waiting = 0;
    MPI_Status status;
    const int source = rank == TRANSPORT_ANY ? MPI_ANY_SOURCE : rank;
    // Open MPI looks before it makes progress, so the first probe misses what has just come.
    for (int attempt = 0; attempt < 2 && !waiting; attempt++) {
        MPI_Iprobe(source, MPI_ANY_TAG, MPI_COMM_WORLD, &waiting, &status);
    }
    if (!waiting) return false;
    int length = 0;
    MPI_Get_count(&status, MPI_BYTE, &length);
    *from = (Envelope){status.MPI_SOURCE, status.MPI_TAG, (size_t)length};
    return true;
}

static void receive(Envelope from, void *bytes) {
    MPI_Recv(bytes, (int)from.length, MPI_BYTE, from.rank, from.kind, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
}

const Transport SWEEP_TRANSPORT = {TRANSPORT_VERSION, start, finish, send_message, peek, receive};
