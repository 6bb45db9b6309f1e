// Only square brackets are taken on trust. Elsewhere a word is a unit if it can be read as one and
// cannot well be anything else. What lies between leaves a doubt.
#include "sheet/heading.h"

#include "sheet/layout.h"
#include "sheet/unit_words.h"
#include "syntax/unit.h"

#include <string.h>

// A shorter name is a symbol, which may well have another for an argument or a subscript.
enum { SHORTEST_WORD = 4 };

static const char *trimmed_copy(Arena *arena, const char *text, size_t length) {
    text = trim_spaces(text, &length);
    return arena_string(arena, text, length);
}

// "(m/s)" is wrapped, and "(kg m)/(s K)" is not.
static bool is_wrapped(const char *text, size_t length, char opening, char closing) {
    int depth = 0;
    size_t end = 0;
    do {
        depth += (text[end] == opening) - (text[end] == closing);
    } while (depth > 0 && ++end < length);
    return end > 0 && end + 1 == length;
}

const char *heading_unit(Arena *arena, const char *text) {
    const size_t length = strlen(text);
    const bool wrapped = is_wrapped(text, length, '[', ']') || is_wrapped(text, length, '(', ')');
    const char *unit = trimmed_copy(arena, text + wrapped, wrapped ? length - 2 : length);
    return is_no_unit(unit) ? "" : unit;
}

void heading_set_unit(Arena *arena, SheetColumn *column, const char *written) {
    const char *unit = column->unit = heading_unit(arena, written);
    column->is_pure = unit[0] == '\0' && strchr(written, '1');
    const bool is_two_units =
        written[0] != '[' && (strcmp(unit, "C") == 0 || strcmp(unit, "F") == 0);
    const bool is_gravity =
        written[0] != '[' && strcmp(unit, "g") == 0 &&
        (is_among("a ax ay az acc ", column->name) || strcasestr(column->name, "accel"));
    column->doubt = is_two_units || is_gravity ? DOUBT_UNIT : DOUBT_NONE;
    if (is_gravity) {
        column->doubt_text = arena_printf(
            arena,
            "the unit g of column '%s' may be grams or gravities; write '%s [g]' for grams, "
            "or '%s [1]' and multiply by 9.80665 [m/s^2]",
            column->name, column->name, column->name);
    }
    if (!is_two_units) return;
    column->doubt_text = arena_printf(
        arena, "the unit %s of column '%s' may be %s; write '%s [deg%s]' or '%s [%s]'", unit,
        column->name,
        unit[0] == 'C' ? "degrees Celsius or coulombs" : "degrees Fahrenheit or farads",
        column->name, unit, column->name, unit);
}

static void doubt(Arena *arena, SheetColumn *column, UnitDoubt level, const char *word) {
    if (level <= column->doubt) return;
    Unit unit;
    const char *problem = unit_parse(arena, word, &unit);
    const char *cause = level == DOUBT_REMARK ? "is not read as a unit"
                        : problem ? arena_printf(arena, "cannot be read as a unit: %s", problem)
                                  : "may be a unit, or a part of the name";
    column->doubt = level;
    column->doubt_text =
        arena_printf(arena,
                     "'%s' in the heading '%s' %s%s End the heading with its unit in square "
                     "brackets, or with [1] for none",
                     word, column->name, cause, cause[strlen(cause) - 1] == '?' ? "" : ".");
}

// In A(h), x/L and T_in the last part is a variable or a subscript. In t/h and time_min it is not.
static bool is_symbol(const char *name, const char *word) {
    static const char *const USUAL[][2] = {
        {"t time duration ", "h d min "},
        {"m mass ", "g "},
        {"v volume ", "l "},
        {"length distance position displacement stroke ", "in "}};
    for (size_t i = 0; i < sizeof USUAL / sizeof *USUAL; i++) {
        if (is_among(USUAL[i][0], name) && is_among(USUAL[i][1], word)) return false;
    }
    return (word[1] == '\0' && word[0] != '%') || is_among("in min ds dg dm ", word);
}

// Circuit simulators write V(in) for the voltage at the node called in.
static bool is_node(Arena *arena, const char *name, const char *word) {
    Unit unit;
    if (!is_among("v i ", name) || unit_parse(arena, word, &unit)) return false;
    return dimension_equal(unit.dimension, UNIT_SECOND.dimension) ||
           dimension_equal(unit.dimension, (Dimension){{[BASE_M] = 1}});
}

typedef struct Form {
    const char *opening;
    size_t skipped;
    bool is_last; // the last such opening counts, not the first
} Form;

// As in an FMU's A[1,2]. A lone x[1] is a pure number, so that element is headed "x[1] [1]".
static bool is_index(const char *text, const char *at) {
    const size_t digits = strspn(at + 1, "0123456789,");
    return at[0] == '[' && at > text && at[-1] != ' ' && digits > 0 && at[digits + 1] == ']' &&
           strcmp(at, "[1]") != 0;
}

static const char *find_opening(const char *text, Form form) {
    const char *at = strstr(text, form.opening);
    while (at && is_index(text, at)) {
        at = strstr(at + 1, form.opening);
    }
    for (const char *next = at; form.is_last && next; next = strstr(next + 1, form.opening)) {
        at = next;
    }
    return at;
}

// Whether `word`, which follows the opening at `at`, is the unit. Notes a doubt if it may be.
static bool judge(Arena *arena, SheetColumn *column, const char *at, const char *name,
                  const char *word) {
    const bool spaced = at[0] == ' ' || at[0] == ',' || at[-1] == ' ';
    if (word[0] == '\0') return spaced && at[0] != ',';
    if (!is_unit(word)) {
        if (resembles_unit(word)) doubt(arena, column, DOUBT_UNIT, word);
        return false;
    }
    if (at[0] == ',') return !is_scaled_unit(word) || !is_symbol(name, word);
    if (spaced || word[0] == '%') return true;
    if (word[1] != '\0') return !is_node(arena, name, word);
    const bool is_word = strlen(name) >= SHORTEST_WORD;
    if ((is_scaled_unit(word) && (is_word || !is_symbol(name, word))) ||
        (is_word && strchr("CF", word[0])))
        doubt(arena, column, DOUBT_UNIT, word);
    return false;
}

// name [unit] | name (unit) | name / unit | name in unit | name, unit
static bool split_unit(Arena *arena, const char *text, SheetColumn *column) {
    static const Form FORMS[] = {{"[", 0, false},    {"(", 0, false}, {"/", 1, false},
                                 {" in ", 4, false}, {"(", 0, true},  {" in ", 4, true},
                                 {", ", 2, true}};
    for (size_t i = 0; i < sizeof FORMS / sizeof *FORMS; i++) {
        const char *at = find_opening(text, FORMS[i]);
        if (!at || at == text) continue;
        // The '/' of "speed km/h" belongs to a unit that starts before it.
        const char *name = trimmed_copy(arena, text, (size_t)(at - text));
        const char *last = strpbrk(name, " _(") ? name + strlen(name) : NULL;
        while (last && !strchr(" _(", last[-1])) {
            last--;
        }
        if (at[0] == '/' && at[-1] != ' ' && last && is_unit(last)) continue;
        const char *written = at + FORMS[i].skipped;
        const bool bracketed = at[0] == '[' && at[strlen(at) - 1] == ']';
        if (!bracketed && !judge(arena, column, at, name, heading_unit(arena, written))) continue;
        column->name = name;
        heading_set_unit(arena, column, written);
        return true;
    }
    return false;
}

// "[kN] force", "speed (rpm) measured", "force {kN}", "force (left)"
static void doubt_brackets(Arena *arena, const char *text, SheetColumn *column) {
    static const char OPENINGS[] = "([{<";
    static const char CLOSINGS[] = ")]}>";
    for (const char *at = strpbrk(text, OPENINGS); at; at = strpbrk(at + 1, OPENINGS)) {
        const char *end = strchr(at, CLOSINGS[strchr(OPENINGS, *at) - OPENINGS]);
        if (!end) return;
        if (*at == '(' && at > text && at[-1] != ' ' && end[1] == '\0') return;
        if (is_index(text, at)) continue;
        const char *word = trimmed_copy(arena, at + 1, (size_t)(end - at - 1));
        if (is_scaled_unit(word) || resembles_unit(word)) doubt(arena, column, DOUBT_UNIT, word);
        if (!is_unit(word) && !is_no_unit(word)) doubt(arena, column, DOUBT_REMARK, word);
        at = end;
    }
}

// "time_ms", "speed km/h", "rpm"
static void doubt_last_word(Arena *arena, const char *text, SheetColumn *column) {
    const char *word = text + strlen(text);
    while (word > text && !strchr(" _.:,-", word[-1])) {
        word--;
    }
    const char *name = trimmed_copy(arena, text, strcspn(text, " _.:,-"));
    if (word[0] == '\0' || strchr(word, '(') || is_symbol(word > text ? name : "", word)) return;
    // Alone or as a subscript, the likes of x/L, Cd and fL are symbols.
    if (word == text && (strlen(word) < 3 || strchr(word, '/')) &&
        !is_among("mm ms kn mv ma kw % km/h ", word))
        return;
    if (is_scaled_unit(word) || (strlen(word) > 2 && !strchr(word, '/') && resembles_unit(word)))
        doubt(arena, column, DOUBT_IN_NAME, word);
}

// Chinese and Japanese keyboards type wide brackets, which bring their own space.
static const char *with_plain_brackets(Arena *arena, const char *text) {
    static const char *const BRACKETS[][2] = {{"（", " ("}, {"）", ")"},  {"［", " ["},
                                              {"］", "]"},  {"【", " ("}, {"】", ")"}};
    for (size_t i = 0; i < sizeof BRACKETS / sizeof *BRACKETS; i++) {
        const char *at = strstr(text, BRACKETS[i][0]);
        if (!at) continue;
        text = arena_printf(arena, "%.*s%s%s", (int)(at - text), text, BRACKETS[i][1],
                            at + strlen(BRACKETS[i][0]));
    }
    return trimmed_copy(arena, text, strlen(text));
}

SheetColumn heading_split(Arena *arena, const char *text) {
    SheetColumn column = {.name = trimmed_copy(arena, text, strlen(text)), .unit = ""};
    text = with_plain_brackets(arena, text);
    const char *inner = heading_unit(arena, text);
    if (strcmp(inner, text) != 0 && is_unit(inner)) {
        heading_set_unit(arena, &column, text);
    } else if (!split_unit(arena, text, &column)) {
        doubt_brackets(arena, text, &column);
        doubt_last_word(arena, text, &column);
    }
    return column;
}

bool heading_has_unit(const char *text) {
    Arena scratch = {0};
    const SheetColumn column = heading_split(&scratch, text);
    const bool has_unit = column.unit[0] != '\0' || column.doubt > DOUBT_REMARK;
    arena_free(&scratch);
    return has_unit;
}
