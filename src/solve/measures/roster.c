#include "solve/measures/roster.h"

static void enlist(ObserverList *list, const Observer *observer, Arena *arena) {
    if (list->count > 0 && list->items[list->count - 1] == observer) return;
    *ARENA_PUSH(arena, list->items, list->count) = observer;
}

Roster roster_new(const System *system, Arena *arena) {
    Roster roster = {.by_event = ARENA_NEW(arena, ObserverList, system->event_count),
                     .by_level = ARENA_NEW(arena, ObserverList, system->samples.level_count)};
    for (int i = 0; i < system->observer_count; i++) {
        const Observer *observer = &system->observers[i];
        if (observer->from.kind == MOMENT_EVENT)
            enlist(&roster.by_event[observer->from.event], observer, arena);
        if (observer->until.kind == MOMENT_EVENT)
            enlist(&roster.by_event[observer->until.event], observer, arena);
        if (observer->kind == REDUCE_COUNT)
            enlist(&roster.by_event[observer->event], observer, arena);
        if (observer->channel.sample >= 0)
            enlist(&roster.by_level[observer->channel.level], observer, arena);
        if (observer->running >= 0) enlist(&roster.running, observer, arena);
        if (observer->kind == REDUCE_AT && observer->from.kind == MOMENT_TIME)
            enlist(&roster.timed, observer, arena);
    }
    return roster;
}
