// Linear-scan allocation, which keeps the interpreter's registers in the cache.
#include "kernel/tape.h"

typedef struct Life {
    int first, last; // instructions, counted from 1
    int assigned;
    int next_dying; // one more than the next register whose life ends with this one's
} Life;

static Place *place_at(Instruction *instruction, int k) {
    return k == 3 ? &instruction->to : &instruction->in[k];
}

static void measure_lives(Tape *tape, Life *lives) {
    int loop_top = 0;
    int loop_end = 0;
    for (int i = 1; i <= tape->length; i++) {
        Instruction *instruction = &tape->code[i - 1];
        if (instruction->op == TAPE_LOOP) {
            loop_top = i;
            loop_end = instruction->index + 1;
        }
        for (int k = 0; k < 4; k++) {
            const Place *place = place_at(instruction, k);
            if (place->space != SPACE_REGISTER) continue;
            Life *life = &lives[place->index];
            if (life->first == 0) life->first = i;
            // A value from before a loop is needed again on its next round.
            life->last = i <= loop_end && life->first < loop_top ? loop_end : i;
        }
    }
}

void tape_share_registers(Tape *tape) {
    Arena arena = {0};
    Life *lives = ARENA_NEW(&arena, Life, tape->register_count);
    int *dying = ARENA_NEW(&arena, int, tape->length + 1);
    int *unused = ARENA_NEW(&arena, int, tape->register_count);
    measure_lives(tape, lives);
    for (int r = 0; r < tape->register_count; r++) {
        lives[r].next_dying = dying[lives[r].last];
        dying[lives[r].last] = r + 1;
        lives[r].assigned = -1;
    }
    int unused_count = 0;
    tape->register_count = 0;
    for (int i = 1; i <= tape->length; i++) {
        for (int k = 0; k < 4; k++) {
            Place *place = place_at(&tape->code[i - 1], k);
            if (place->space != SPACE_REGISTER) continue;
            int *assigned = &lives[place->index].assigned;
            if (*assigned < 0)
                *assigned = unused_count > 0 ? unused[--unused_count] : tape->register_count++;
            place->index = *assigned;
        }
        for (int r = dying[i]; r != 0; r = lives[r - 1].next_dying) {
            unused[unused_count++] = lives[r - 1].assigned;
        }
    }
    arena_free(&arena);
}
