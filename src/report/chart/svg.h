// The few kinds of SVG element that charts are made of. Lengths are in pixels.
#ifndef SWEEP_REPORT_CHART_SVG_H
#define SWEEP_REPORT_CHART_SVG_H

#include "base/arena.h"
#include "base/text.h"
#include "report/chart/colour.h"

typedef struct Box {
    double left, top, width, height;
} Box;

enum { FONT_SIZE = 12 };

// What COLOUR_MISSING refers to. Every picture holds it.
extern const char SVG_HATCHING[];

void svg_begin(Text *out, int width, int height, const char *title);
void svg_end(Text *out);

// A length, to a tenth of a pixel.
void svg_number(Text *out, double value);
// A path is begun, given its commands, and ended with the attributes that are not its colour.
void svg_path_begin(Text *out);
void svg_path_to(Text *out, char command, double x, double y);
void svg_path_box(Text *out, Box box);
void svg_path_stroke(Text *out, Colour colour, const char *attributes);
void svg_path_fill(Text *out, Colour colour, const char *attributes);
void svg_path_class(Text *out, const char *class_name);

// `classes` may hold: mid, end (the anchor); muted, title, over (other marks). `y` is the baseline.
void svg_text(Text *out, double x, double y, const char *classes, const char *text);
// Reading upwards, centred on the place.
void svg_text_upright(Text *out, double x, double y, const char *text);
// Rising to the place.
void svg_text_slanted(Text *out, double x, double y, const char *text);

// An estimate that errs on the wide side, since the reader's font is not known.
double text_width(const char *text);
// The text, or as much as fits with an ellipsis.
const char *text_fitted(const char *text, double width, Arena *arena);

#endif
