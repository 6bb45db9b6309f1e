#include "report/chart/heading.h"

#include "report/chart/marks.h"

#include <string.h>

enum { LINE = 17, SWATCH = 23, TITLE_LINES = 3, SUBTITLE_LINES = 8 };
// A title's letters are larger, and bold.
static const double TITLE_SHARE = 0.76;

double draw_wrapped(Text *out, const char *text, const char *classes, int lines, Box room,
                    Arena *arena) {
    double top = room.top;
    for (int line = 1; line <= lines && *text; line++) {
        const char *whole = arena_string(arena, text, strcspn(text, "\n"));
        const char *shown = text_fitted(whole, room.width, arena);
        const char *space = shown != whole && line < lines ? strrchr(shown, ' ') : NULL;
        const size_t length = space ? (size_t)(space - shown) : strlen(shown);
        top += LINE;
        svg_text(out, room.left, top - 4, classes, arena_string(arena, shown, length));
        text += space ? length : strlen(whole);
        text += *text != '\0';
    }
    return top;
}

static double draw_legend(Text *out, const Chart *chart, Box room) {
    double x = room.left, y = room.top + 13;
    if (chart->legend_title) {
        const char *title = text_fitted(chart->legend_title, room.width, chart->arena);
        svg_text(out, x, y + 4, "", title);
        x += text_width(title) + 10;
    }
    for (int i = 0; i < chart->legend_count; i++) {
        const char *label = text_fitted(chart->legend[i].label, room.width - SWATCH, chart->arena);
        const double width = SWATCH + text_width(label);
        if (x + width > room.left + room.width) {
            x = room.left;
            y += LINE;
        }
        draw_swatch(out, &chart->legend[i], x, y);
        svg_text(out, x + SWATCH, y + 4, "", label);
        x += width + 14;
    }
    return y + 8;
}

double draw_heading(Text *out, const Chart *chart, Box room) {
    const Box title = {room.left, room.top, room.width * TITLE_SHARE, 0};
    room.top = draw_wrapped(out, chart->title, "title", TITLE_LINES, title, chart->arena) + 2;
    if (chart->subtitle)
        room.top = draw_wrapped(out, chart->subtitle, "muted", SUBTITLE_LINES, room, chart->arena);
    if (chart->legend_count > 0) room.top = draw_legend(out, chart, room);
    return room.top + 10;
}
