#include "syntax/unit.h"

#include "base/names.h"
#include "base/number.h"
#include "syntax/characters.h"

#include <math.h>
#include <string.h>

enum { MAX_UNIT_DEPTH = 8, MAX_UNIT_POWER = 24 };

typedef struct KnownUnit {
    const char *name;
    double factor;
    Dimension dimension; // kg, m, s, A, K, mol
    bool prefixed;
    Turning turning;
    double offset;
} KnownUnit;

#define POUND 0.45359237
#define POUND_FORCE (POUND * 9.80665)
#define INCH 0.0254
#define UNIT(text, size, may_prefix, ...)                                                          \
    {                                                                                              \
        .name = (text), .factor = (size), .prefixed = (may_prefix), .dimension = { {__VA_ARGS__} } \
    }
#define TURN(text, size, may_prefix, kind, seconds)                                                \
    { (text), (size), {{0, 0, (seconds)}}, (may_prefix), (kind), 0 }
#define SCALE(text, size, zero)                                                                    \
    { (text), (size), {{0, 0, 0, 0, 1}}, false, TURNING_NONE, (zero) }

// Dimensions are shown by the first name here that has a factor of 1.
static const KnownUnit UNITS[] = {
    UNIT("m", 1, true, 0, 1),
    UNIT("s", 1, true, 0, 0, 1),
    UNIT("A", 1, true, 0, 0, 0, 1),
    UNIT("K", 1, true, 0, 0, 0, 0, 1),
    UNIT("mol", 1, true, 0, 0, 0, 0, 0, 1),
    UNIT("N", 1, true, 1, 1, -2),
    UNIT("J", 1, true, 1, 2, -2),
    UNIT("W", 1, true, 1, 2, -3),
    UNIT("Pa", 1, true, 1, -1, -2),
    UNIT("C", 1, true, 0, 0, 1, 1),
    UNIT("V", 1, true, 1, 2, -3, -1),
    UNIT("ohm", 1, true, 1, 2, -3, -2),
    UNIT("F", 1, true, -1, -2, 4, 2),
    UNIT("H", 1, true, 1, 2, -2, -2),
    UNIT("S", 1, true, -1, -2, 3, 2),
    UNIT("Wb", 1, true, 1, 2, -2, -1),
    UNIT("T", 1, true, 1, 0, -2, -1),
    UNIT("Ohm", 1, true, 1, 2, -3, -2),
    UNIT("Ω", 1, true, 1, 2, -3, -2),
    UNIT("Nm", 1, true, 1, 2, -2),
    UNIT("Ns", 1, true, 1, 1, -1),
    UNIT("Nms", 1, true, 1, 2, -1),
    UNIT("Vs", 1, true, 1, 2, -2, -1),
    UNIT("As", 1, true, 0, 0, 1, 1),
    UNIT("g", 1e-3, true, 1),
    UNIT("tonne", 1e3, false, 1),
    UNIT("sec", 1, true, 0, 0, 1),
    UNIT("min", 60, false, 0, 0, 1),
    UNIT("h", 3600, false, 0, 0, 1),
    UNIT("hr", 3600, false, 0, 0, 1),
    UNIT("hour", 3600, false, 0, 0, 1),
    UNIT("d", 86400, false, 0, 0, 1),
    UNIT("day", 86400, false, 0, 0, 1),
    UNIT("year", 31557600, false, 0, 0, 1),
    UNIT("L", 1e-3, true, 0, 3),
    UNIT("l", 1e-3, true, 0, 3),
    UNIT("M", 1e3, true, 0, -3, 0, 0, 0, 1),
    UNIT("Ah", 3600, true, 0, 0, 1, 1),
    UNIT("Wh", 3600, true, 1, 2, -2),
    UNIT("eV", 1.602176634e-19, true, 1, 2, -2),
    UNIT("cal", 4.184, true, 1, 2, -2),
    UNIT("bar", 1e5, true, 1, -1, -2),
    UNIT("atm", 101325, false, 1, -1, -2),
    UNIT("psi", POUND_FORCE / (INCH * INCH), false, 1, -1, -2),
    UNIT("in", INCH, false, 0, 1),
    UNIT("inch", INCH, false, 0, 1),
    UNIT("ft", 0.3048, false, 0, 1),
    UNIT("mi", 1609.344, false, 0, 1),
    UNIT("au", 149597870700.0, false, 0, 1),
    UNIT("mph", 0.44704, false, 0, 1, -1),
    UNIT("knot", 1852.0 / 3600, false, 0, 1, -1),
    UNIT("lb", POUND, false, 1),
    UNIT("lbf", POUND_FORCE, false, 1, 1, -2),
    UNIT("hp", 550 * 0.3048 * POUND_FORCE, false, 1, 2, -3),
    UNIT("%", 0.01, false, 0),
    UNIT("ppm", 1e-6, false, 0),
    TURN("rad", 1, true, TURNING_ANGLE, 0),
    TURN("deg", M_PI / 180, false, TURNING_ANGLE, 0),
    TURN("°", M_PI / 180, false, TURNING_ANGLE, 0),
    TURN("rev", 2 * M_PI, false, TURNING_ANGLE, 0),
    TURN("rpm", M_PI / 30, false, TURNING_ANGLE, -1),
    TURN("Hz", 1, true, TURNING_CYCLES, -1),
    SCALE("degC", 1, 273.15),
    SCALE("°C", 1, 273.15),
    SCALE("℃", 1, 273.15),
    SCALE("degF", 5.0 / 9, 459.67 * 5 / 9),
    SCALE("°F", 5.0 / 9, 459.67 * 5 / 9),
};
enum { UNIT_COUNT = sizeof UNITS / sizeof *UNITS };

// How units are often spelt in headings.
static const char *const ALIASES[][2] = {
    {"secs", "s"},      {"second", "s"}, {"seconds", "s"}, {"mins", "min"},   {"minute", "min"},
    {"minutes", "min"}, {"hrs", "h"},    {"hours", "h"},   {"days", "d"},     {"years", "year"},
    {"RPM", "rpm"},     {"MPH", "mph"},  {"PSI", "psi"},   {"degree", "deg"}, {"degrees", "deg"},
    {"inches", "in"},   {"feet", "ft"},  {"volts", "V"},   {"Volts", "V"},    {"Volt", "V"},
    {"amps", "A"},      {"Amps", "A"},   {"ohms", "ohm"},  {"Ohms", "ohm"}};

static const struct {
    const char *name;
    int decade;
} PREFIXES[] = {{"", 0},   {"k", 3},  {"m", -3},  {"c", -2},  {"M", 6}, {"G", 9},  {"u", -6},
                {"μ", -6}, {"n", -9}, {"p", -12}, {"f", -15}, {"h", 2}, {"d", -1}, {"T", 12}};

const Unit UNIT_NONE = {.text = "", .factor = 1};
const Unit UNIT_SECOND = {.text = "s", .factor = 1, .dimension = {{0, 0, 1}}};
const Unit UNIT_HERTZ = {"Hz", 1, 0, {{0, 0, -1}}, TURNING_CYCLES};
const Unit UNIT_RADIAN_PER_SECOND = {"rad/s", 1, 0, {{0, 0, -1}}, TURNING_ANGLE};

// Dividing by 1000 makes 9 mm the double nearest to 0.009; multiplying by 0.001 does not.
static double whole_divisor(const Unit *unit) {
    const double inverse = 1 / unit->factor;
    const double whole = (double)(long long)(inverse < 1e15 ? inverse + 0.5 : 0);
    return whole > 1 && 1 / whole == unit->factor ? whole : 0;
}

double unit_to_si(const Unit *unit, double value) {
    const double divisor = unit->factor < 1 ? whole_divisor(unit) : 0;
    const double scaled = divisor > 0 ? value / divisor : value * unit->factor;
    return unit->offset != 0 ? scaled + unit->offset : scaled;
}

double unit_from_si(const Unit *unit, double value) {
    const double divisor = unit->factor < 1 ? whole_divisor(unit) : 0;
    return divisor > 0 ? (value - unit->offset) * divisor : (value - unit->offset) / unit->factor;
}

bool unit_is_scaled(const Unit *unit) {
    return unit->factor != 1 || unit->offset != 0;
}

static bool counts_revolutions(const Unit *unit) {
    return unit->turning == TURNING_ANGLE &&
           (strcasestr(unit->text, "rpm") || strstr(unit->text, "rev"));
}

// On a motor's plate, 1/min counts revolutions. In SI it would count radians.
static bool hides_revolutions(const Unit *plain, const Unit *angular) {
    return plain->turning == TURNING_NONE && angular->turning == TURNING_ANGLE &&
           plain->dimension.power[BASE_S] < 0 && unit_is_scaled(plain) &&
           (plain->text[0] == '1' || strstr(plain->text, "min"));
}

const char *unit_clash(const Unit *a, const Unit *b) {
    if (hides_revolutions(a, b) || hides_revolutions(b, a))
        return "a rate such as 1/min may count revolutions or radians; write rpm or rad/min";
    if (a->turning == b->turning || a->turning == TURNING_NONE || b->turning == TURNING_NONE)
        return NULL;
    return "one counts cycles and the other an angle: 1 Hz is 2*pi rad/s, or 60 rpm. Use the same "
           "kind for both, or multiply by 2*pi";
}

const char *unit_clash_given(const Unit *given, const Unit *declared) {
    if (given->turning == TURNING_NONE && !unit_is_scaled(given) &&
        given->dimension.power[BASE_S] < 0 && counts_revolutions(declared))
        return "a rate such as 1/s may count revolutions or radians; write rev/s or rad/s";
    return unit_clash(given, declared);
}

Dimension dimension_product(Dimension a, Dimension b, double power) {
    for (int i = 0; i < BASE_COUNT; i++) {
        a.power[i] += (float)(b.power[i] * power);
    }
    return a;
}

bool dimension_equal(Dimension a, Dimension b) {
    for (int i = 0; i < BASE_COUNT; i++) {
        if (fabsf(a.power[i] - b.power[i]) > 1e-3F) return false;
    }
    return true;
}

bool dimension_is_pure(Dimension dimension) {
    return dimension_equal(dimension, (Dimension){0});
}

// The base units whose powers have this sign, multiplied.
static const char *factors_text(Arena *arena, Dimension dimension, float sign, int *count) {
    static const char *const NAMES[BASE_COUNT] = {"kg", "m", "s", "A", "K", "mol"};
    const char *text = "1";
    *count = 0;
    for (int i = 0; i < BASE_COUNT; i++) {
        const float power = sign * dimension.power[i];
        if (power < 1e-3F) continue;
        const char *factor =
            power == 1 ? NAMES[i] : arena_printf(arena, "%s^%.4g", NAMES[i], (double)power);
        text = (*count)++ > 0 ? arena_printf(arena, "%s*%s", text, factor) : factor;
    }
    return text;
}

const char *dimension_text(Arena *arena, Dimension dimension) {
    for (int i = 0; i < UNIT_COUNT && UNITS[i].factor == 1; i++) {
        if (dimension_equal(UNITS[i].dimension, dimension)) return UNITS[i].name;
    }
    int count = 0;
    const char *above = factors_text(arena, dimension, 1, &count);
    const char *below = factors_text(arena, dimension, -1, &count);
    if (count == 0) return above;
    return arena_printf(arena, count > 1 ? "%s/(%s)" : "%s/%s", above, below);
}

Unit unit_coherent(Arena *arena, const Unit *unit) {
    Unit coherent = {dimension_text(arena, unit->dimension), 1, 0, unit->dimension, unit->turning};
    if (unit->turning == TURNING_ANGLE && coherent.text[0] == '1') {
        coherent.text = arena_printf(arena, "rad%s", coherent.text + 1);
    }
    if (unit->turning == TURNING_CYCLES && strcmp(coherent.text, "1/s") == 0) coherent.text = "Hz";
    return coherent;
}

// Powers of ten are counted apart, so that kg and mAh get exact factors.
typedef struct UnitProduct {
    Unit unit;
    double decade;
} UnitProduct;

typedef struct UnitReader {
    Arena *arena;
    const char *at;
    const char *problem;
    int names, depth;
    double offset; // of the last name, unless it had a power
} UnitReader;

static uint32_t peek(UnitReader *reader) {
    reader->at += blank_length(reader->at);
    return character_at(reader->at).code;
}

static bool accept(UnitReader *reader, uint32_t code) {
    if (peek(reader) != code) return false;
    reader->at += character_at(reader->at).size;
    return true;
}

static void refuse(UnitReader *reader, const char *problem) {
    if (!reader->problem) reader->problem = problem;
}

static void multiply(UnitProduct *product, UnitProduct factor, double power) {
    const double size = pow(factor.unit.factor, fabs(power));
    product->unit.factor = power < 0 ? product->unit.factor / size : product->unit.factor * size;
    product->decade += factor.decade * power;
    product->unit.dimension =
        dimension_product(product->unit.dimension, factor.unit.dimension, power);
    if (power > 0 && factor.unit.turning != TURNING_NONE) {
        product->unit.turning = factor.unit.turning;
    }
}

static const char *read_unit_name(UnitReader *reader) {
    const char *start = reader->at;
    for (;;) {
        const Character c = character_at(reader->at);
        const bool sign = reader->at == start && (c.code == '%' || c.code == CODE_DEGREE);
        if (!sign && !character_is_letter(c.code)) break;
        reader->at += c.size;
    }
    return plain_spelling(reader->arena, start, (size_t)(reader->at - start));
}

static UnitProduct look_up(UnitReader *reader, const char *name) {
    for (size_t i = 0; i < sizeof ALIASES / sizeof *ALIASES; i++) {
        if (strcmp(name, ALIASES[i][0]) == 0) name = ALIASES[i][1];
    }
    for (size_t p = 0; p < sizeof PREFIXES / sizeof *PREFIXES; p++) {
        const size_t length = strlen(PREFIXES[p].name);
        if (strncmp(name, PREFIXES[p].name, length) != 0) continue;
        for (const KnownUnit *known = UNITS; known < UNITS + UNIT_COUNT; known++) {
            if ((p > 0 && !known->prefixed) || strcmp(name + length, known->name) != 0) continue;
            reader->offset = known->offset;
            const bool milli = known->factor == 1e-3;
            return (UnitProduct){
                {"", milli ? 1 : known->factor, 0, known->dimension, known->turning},
                PREFIXES[p].decade - (milli ? 3 : 0)};
        }
    }
    static const char *const COMMON[] = {"kg", "mm", "km", "kN", "kW", "kHz", "kPa", "mAh", NULL};
    Spelling spelling = {.typed = name};
    spelling_offer_list(&spelling, COMMON);
    for (int i = 0; i < UNIT_COUNT; i++) {
        spelling_offer(&spelling, UNITS[i].name);
    }
    // A short name is one letter away from too many others.
    if (spelling.distance > 0 && strlen(name) < 3) spelling.best = NULL;
    if (strcmp(name, "t") == 0) spelling.best = "tonne";
    refuse(reader, arena_printf(reader->arena, "unknown unit '%s'%s", name,
                                spelling_hint(reader->arena, &spelling)));
    return (UnitProduct){UNIT_NONE, 0};
}

static double read_unit_number(UnitReader *reader) {
    const double sign = accept(reader, '-') ? -1 : 1;
    double value = 0;
    const size_t used = number_parse(reader->at, strlen(reader->at), &value);
    if (used == 0 || fabs(value) > MAX_UNIT_POWER)
        refuse(reader, "a unit's power must be a small number");
    reader->at += used;
    return sign * value;
}

// As in m2. Not after d or %, since 1d3 is Fortran's 1000 and 7%3 is C's remainder.
static double read_attached_power(UnitReader *reader, const char *name) {
    if (reader->at == name + 1 && (*name == 'd' || *name == '%')) {
        refuse(reader, *name == 'd' ? "a power of ten is written with e, as in 1.5e3"
                                    : "a remainder is written mod(a, b)");
    }
    return read_unit_number(reader);
}

// power = "^" number | "^(" number ["/" number] ")" | "²" | "³" | digits
static double read_power(UnitReader *reader, const char *name) {
    if (character_is_digit(character_at(reader->at).code)) return read_attached_power(reader, name);
    if (accept(reader, CODE_SQUARED)) return 2;
    if (accept(reader, CODE_CUBED)) return 3;
    if (strncmp(reader->at, "**", 2) == 0) {
        reader->at += 2;
    } else if (!accept(reader, '^')) {
        return 1;
    }
    if (!accept(reader, '(')) return read_unit_number(reader);
    double power = read_unit_number(reader);
    if (accept(reader, '/')) power /= read_unit_number(reader);
    if (!accept(reader, ')')) refuse(reader, "a ')' is missing in the unit");
    return power;
}

static UnitProduct read_product(UnitReader *reader);

// factor = "1" | name | "(" product ")"
static UnitProduct read_factor(UnitReader *reader) {
    if (accept(reader, '1')) {
        if (character_is_digit(peek(reader))) refuse(reader, "a unit cannot contain a number");
        return (UnitProduct){UNIT_NONE, 0};
    }
    if (reader->depth < MAX_UNIT_DEPTH && accept(reader, '(')) {
        reader->depth++;
        const UnitProduct inner = read_product(reader);
        reader->depth--;
        if (!accept(reader, ')')) refuse(reader, "a ')' is missing in the unit");
        return inner;
    }
    const char *name = read_unit_name(reader);
    if (name[0] == '\0') refuse(reader, "expected a unit such as kg*m^2 or J/(kg*K)");
    const char *next = reader->at + blank_length(reader->at);
    const bool is_degree = strcmp(name, "deg") == 0 || strcmp(name, "°") == 0 ||
                           strncmp(name, "degree", strlen("degree")) == 0;
    if (is_degree && name_length(next) == 1 && strchr("CFK", *next)) {
        refuse(reader, "a temperature's unit has no blank: degC, °C, degF or K");
    }
    // German for degree. Only as a rate, with a factor after it, is it in use for 1e9 rad.
    if (strcmp(name, "Grad") == 0 && (*next == '\0' || strchr(")CF", *next)))
        refuse(reader, "Grad would be 1e9 rad; a degree is written deg");
    return look_up(reader, name);
}

// product = factor [power] {["*" | "/"] factor [power]}
static UnitProduct read_product(UnitReader *reader) {
    static const Dimension PRESSURE = {{1, -1, -2}};
    static const Dimension MASS = {{1}};
    UnitProduct product = {UNIT_NONE, 0};
    for (double sign = 1; !reader->problem;) {
        const char *name = reader->at + blank_length(reader->at);
        const UnitProduct factor = read_factor(reader);
        if (dimension_equal(product.unit.dimension, PRESSURE) && factor.decade == -3 &&
            dimension_equal(factor.unit.dimension, MASS) && sign > 0) {
            refuse(reader,
                   "a 'g' after a pressure means gauge pressure, which is no unit; leave it "
                   "out, and add the ambient pressure in a formula if that is needed");
        }
        const double power = read_power(reader, name);
        reader->names += power == 1 ? 1 : 2;
        multiply(&product, factor, sign * power);
        if (peek(reader) == '\0' || peek(reader) == ')') break;
        const bool divides = accept(reader, '/');
        if (!divides && sign < 0) {
            refuse(reader, "it is unclear how much of the unit stands below the '/'; write it as "
                           "J/(kg*K) or N*s/m");
        }
        if (!divides) accept(reader, '*');
        sign = divides ? -1 : 1;
    }
    return product;
}

const char *unit_parse(Arena *arena, const char *text, Unit *unit) {
    UnitReader reader = {.arena = arena, .at = text};
    *unit = UNIT_NONE;
    if (accept(&reader, '-') && peek(&reader) == '\0') text = "1";
    reader.at = text;
    const UnitProduct product = read_product(&reader);
    if (peek(&reader) != '\0') refuse(&reader, "a '(' is missing in the unit");
    const double scale = pow(10, fabs(product.decade));
    const double factor =
        product.decade < 0 ? product.unit.factor / scale : product.unit.factor * scale;
    if (!isnormal(factor)) refuse(&reader, "the unit is too large or too small");
    if (reader.problem) return reader.problem;
    *unit = (Unit){text, factor, reader.names == 1 ? reader.offset : 0, product.unit.dimension,
                   product.unit.turning};
    return NULL;
}
