#include "report/chart/svg.h"

#include "report/page/escape.h"

#include <math.h>
#include <string.h>

// A picture has its own paper, so it can be read even where the page's theme is not the system's.
static const char STYLE[] =
    ".chart{font:12px Helvetica,Arial,'Liberation Sans',sans-serif;color:#24292f}"
    ".chart text{fill:currentColor}.chart .muted{fill:#57606a}.chart .paper{fill:#fff}"
    ".chart .mid{text-anchor:middle}.chart .end{text-anchor:end}"
    ".chart .title{font-size:15px;font-weight:bold}"
    ".chart .grid{stroke:#8a929b;stroke-opacity:.22;fill:none}"
    ".chart .frame{stroke:#8a929b;fill:none}"
    ".chart .over{paint-order:stroke;stroke:#fff;stroke-width:3px;stroke-linejoin:round}"
    "@media screen and (prefers-color-scheme:dark){.chart{color:#e6edf3}.chart .muted{fill:#a8b1bb}"
    ".chart .paper{fill:#161b22}.chart .over{stroke:#161b22}"
    ".chart .ordered[stroke]{stroke:var(--dark)}.chart .ordered:not([stroke]){fill:var(--dark)}}";

const char SVG_HATCHING[] =
    "<pattern id=\"missing\" width=\"5\" height=\"5\" patternUnits=\"userSpaceOnUse\" "
    "patternTransform=\"rotate(45)\"><path d=\"M2 0v5\" stroke=\"#8a929b\"/></pattern>";

void svg_begin(Text *out, int width, int height, const char *title) {
    text_printf(out,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"chart\" role=\"img\" "
                "width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" aria-label=\"",
                width, height, width, height);
    escape_xml(out, title);
    text_printf(out,
                "\">\n<style>%s</style>\n%s\n"
                "<rect class=\"paper\" width=\"%d\" height=\"%d\" rx=\"6\"/>\n",
                STYLE, SVG_HATCHING, width, height);
}

void svg_end(Text *out) {
    text_add(out, "</svg>\n");
}

void svg_number(Text *out, double value) {
    char digits[16];
    char *at = digits + sizeof digits;
    long tenths = lrint(fabs(value) < 1e6 ? 10 * fabs(value) : 1e7);
    if (tenths % 10 != 0) {
        *--at = (char)('0' + tenths % 10);
        *--at = '.';
    }
    do {
        tenths /= 10;
        *--at = (char)('0' + tenths % 10);
    } while (tenths >= 10);
    if (value < 0) *--at = '-';
    text_add_bytes(out, at, (size_t)(digits + sizeof digits - at));
}

void svg_path_begin(Text *out) {
    text_add(out, "<path d=\"");
}

void svg_path_to(Text *out, char command, double x, double y) {
    text_add_bytes(out, &command, 1);
    svg_number(out, x);
    text_add_bytes(out, " ", 1);
    svg_number(out, y);
}

void svg_path_box(Text *out, Box box) {
    svg_path_to(out, 'M', box.left, box.top);
    text_add_bytes(out, "H", 1);
    svg_number(out, box.left + box.width);
    text_add_bytes(out, "V", 1);
    svg_number(out, box.top + box.height);
    text_add_bytes(out, "H", 1);
    svg_number(out, box.left);
}

static void end_path(Text *out, const char *painted, Colour colour, const char *attributes) {
    if (colour == COLOUR_INK || colour == COLOUR_MISSING) {
        text_printf(out, "\" %s=\"%s\" %s/>\n", painted,
                    colour == COLOUR_INK ? "currentColor" : "url(#missing)", attributes);
    } else if (colour >= COLOUR_ORDERED) {
        text_printf(out, "\" %s=\"#%06x\" class=\"ordered\" style=\"--dark:#%06x\" %s/>\n", painted,
                    colour_on_page(colour, false), colour_on_page(colour, true), attributes);
    } else {
        text_printf(out, "\" %s=\"#%06x\" %s/>\n", painted, colour, attributes);
    }
}

void svg_path_stroke(Text *out, Colour colour, const char *attributes) {
    end_path(out, "fill=\"none\" stroke", colour, attributes);
}

void svg_path_fill(Text *out, Colour colour, const char *attributes) {
    end_path(out, "fill", colour, attributes);
}

void svg_path_class(Text *out, const char *class_name) {
    text_printf(out, "\" class=\"%s\"/>\n", class_name);
}

static void end_text(Text *out, const char *classes, const char *text) {
    if (*classes) {
        text_add(out, "\" class=\"");
        text_add(out, classes);
    }
    text_add(out, "\">");
    const size_t start = out->length;
    escape_xml(out, text);
    for (size_t i = start; i < out->length; i++) {
        if (out->data[i] == '\n') out->data[i] = ' ';
    }
    text_add(out, "</text>\n");
}

void svg_text(Text *out, double x, double y, const char *classes, const char *text) {
    text_add(out, "<text x=\"");
    svg_number(out, x);
    text_add(out, "\" y=\"");
    svg_number(out, y);
    end_text(out, classes, text);
}

void svg_text_upright(Text *out, double x, double y, const char *text) {
    text_add(out, "<text transform=\"translate");
    svg_path_to(out, '(', x, y);
    text_add(out, ") rotate(-90)");
    end_text(out, "mid", text);
}

void svg_text_slanted(Text *out, double x, double y, const char *text) {
    text_add(out, "<text transform=\"translate");
    svg_path_to(out, '(', x, y);
    text_add(out, ") rotate(-45)");
    end_text(out, "end muted", text);
}

// After DejaVu Sans, the widest of the usual fonts.
static double byte_width(char c) {
    const unsigned char byte = (unsigned char)c;
    if (byte >= 0xE3) return FONT_SIZE; // the scripts of East Asia, and pictographs
    if (byte >= 0x80) return byte >= 0xC0 ? 0.75 * FONT_SIZE : 0;
    if (strchr(" .,:;'ijl/", c)) return 0.33 * FONT_SIZE;
    if (strchr("ftr()[]-", c)) return 0.41 * FONT_SIZE;
    if (strchr("mMW%@", c)) return FONT_SIZE;
    if (strchr("w=+<>^#&~", c)) return 0.85 * FONT_SIZE;
    return (c >= 'A' && c <= 'Z' ? 0.76 : 0.64) * FONT_SIZE;
}

double text_width(const char *text) {
    double width = 0;
    for (; *text; text++) {
        width += byte_width(*text);
    }
    return width;
}

const char *text_fitted(const char *text, double width, Arena *arena) {
    if (text_width(text) <= width) return text;
    int length = 0;
    double used = FONT_SIZE;
    while (text[length] && (used + byte_width(text[length]) <= width)) {
        used += byte_width(text[length++]);
    }
    // A number that is cut short would be another number, so a list ends after a whole item.
    for (int end = length; end > length / 2; end--) {
        if (text[end - 1] == ',' && text[end] == ' ')
            return arena_printf(arena, "%.*s …", end, text);
    }
    return arena_printf(arena, "%.*s…", length, text);
}
