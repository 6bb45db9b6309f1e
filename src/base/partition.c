#include "base/partition.h"

int *partition_new(Arena *arena, int count) {
    int *partition = ARENA_NEW(arena, int, count);
    for (int i = 0; i < count; i++) {
        partition[i] = i;
    }
    return partition;
}

int partition_leader(int *partition, int member) {
    while (partition[member] != member) {
        member = partition[member] = partition[partition[member]];
    }
    return member;
}

void partition_join(int *partition, int host, int guest) {
    const int leader = partition_leader(partition, host);
    partition[partition_leader(partition, guest)] = leader;
}
