#include "sheet/unit_words.h"

#include "syntax/unit.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_UNIT = 64 };

bool is_among(const char *words, const char *text) {
    const size_t length = strlen(text);
    for (const char *end = strchr(words, ' '); end; words = end + 1, end = strchr(words, ' ')) {
        if ((size_t)(end - words) == length && strncasecmp(words, text, length) == 0) return true;
    }
    return false;
}

static bool parse(const char *text, Unit *unit) {
    if (text[0] == '\0' || strlen(text) > LONGEST_UNIT) return false;
    Arena scratch = {0};
    const bool known = unit_parse(&scratch, text, unit) == NULL;
    arena_free(&scratch);
    return known;
}

bool is_unit(const char *text) {
    Unit unit;
    return parse(text, &unit);
}

bool is_scaled_unit(const char *text) {
    Unit unit;
    return parse(text, &unit) && unit_is_scaled(&unit);
}

bool is_same_unit(const char *unit, const char *other) {
    Unit a;
    Unit b;
    if (strcmp(unit, other) == 0) return true;
    if (!parse(unit, &a)) return false;
    if (!parse(other, &b)) return strcasecmp(unit, other) == 0;
    return a.factor == b.factor && a.offset == b.offset && a.turning == b.turning &&
           dimension_equal(a.dimension, b.dimension);
}

// Units in the wrong letter case, and those that cannot be read.
static const char WORDS[] =
    "kg km mm cm kn kw mw kwh wh ah mah ma mv kv nm knm hz khz mhz ghz pa kpa mpa gpa hpa bar mbar "
    "ms us sec min hr deg degc degf degk rad rpm rps mph kph kmh kmph psi ft lb lbf hp ml mol "
    "psig psia psid barg bara kpag ksi torr mmhg inhg lbm lbft ftlb inlb oz kgf kip ton tonne slug "
    "gal gallon gpm lpm cfm cc btu bhp db dbm yd mile mil thou kt kn knot fps ppb mpg "
    "percent pct celsius centigrade fahrenheit kelvin radian degree second minute hour day week "
    "month year meter metre gram gramme liter litre newton pascal joule watt volt amp ampere ohm "
    "hertz farad henry pound ounce foot inch micron "
    "dan ncm nmm kgm kgcm ozin kva mva kvar kohm mohm yard ltr gon arcmin arcsec µε με ";

static bool is_unit_word(char *word) {
    static const char *const PREFIXES[] = {"kilo", "milli", "centi", "micro", "mega", "nano"};
    for (size_t i = 0; i < sizeof PREFIXES / sizeof *PREFIXES; i++) {
        if (strncasecmp(word, PREFIXES[i], strlen(PREFIXES[i])) == 0) word += strlen(PREFIXES[i]);
    }
    if (is_unit(word) || is_among(WORDS, word)) return true;
    const size_t length = strlen(word);
    if (length < 3 || tolower((unsigned char)word[length - 1]) != 's') return false;
    word[length - 1] = '\0';
    return is_among(WORDS, word);
}

static bool is_letter(char byte) {
    return isalpha((unsigned char)byte) || (unsigned char)byte >= 0x80;
}

bool resembles_unit(const char *text) {
    if (strlen(text) < 2 || strlen(text) > LONGEST_UNIT || is_unit(text)) return false;
    if (strchr(text, '%') || strstr(text, "°") || strstr(text, "‰") || strstr(text, "⁻") ||
        strstr(text, "mH2O") || strstr(text, "inH2O") || strcmp(text, "oC") == 0 ||
        strcmp(text, "Grad") == 0)
        return true;
    bool has_unit = false;
    for (const char *at = text; *at; at += *at != '\0') {
        char word[LONGEST_UNIT + 1] = "";
        for (size_t length = 0; is_letter(*at);) {
            word[length++] = *at++;
        }
        if (word[0] == '\0' || is_among("per sq cu x abs gauge rms pk pp peak ac dc ", word))
            continue;
        const bool is_single = word[1] == '\0';
        if (!is_single && !is_unit_word(word)) return false;
        // A letter with a number, as in A1, is a name.
        has_unit |= !is_single || (is_unit(word) && !isdigit((unsigned char)*at));
    }
    return has_unit;
}
