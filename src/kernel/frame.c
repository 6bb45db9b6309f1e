#include "kernel/frame.h"

Frame frame_new(Arena *arena, int mode_count) {
    Frame frame = {.arena = arena};
    frame_reserve(&frame, mode_count);
    return frame;
}

static int append(Frame *frame, ExprId id) {
    *ARENA_PUSH(frame->arena, frame->contents, frame->size) = id;
    return frame->size - 1;
}

int frame_reserve(Frame *frame, int count) {
    for (int i = 0; i < count; i++) {
        append(frame, EXPR_ZERO);
    }
    return frame->size - count;
}

int frame_constant(Frame *frame, ExprId id) {
    int *slot = index_table_entry(&frame->slot_by_node, frame->arena, id);
    if (*slot == 0) *slot = append(frame, id) + 1;
    return *slot - 1;
}

int frame_column(Frame *frame, const Graph *graph, int column) {
    int *slot = index_table_entry(&frame->slot_by_column, frame->arena, column);
    if (*slot == 0) {
        *slot = frame->size + 1;
        for (int i = 0; i < graph->columns[column].count; i++) {
            append(frame, graph->columns[column].cells[i]);
        }
    }
    return *slot - 1;
}
