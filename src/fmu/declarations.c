// Exporters break the schema in many small ways, so whatever is not needed is passed over.
#include "fmu/declarations.h"

#include "base/number.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const char PART[] = "modelDescription.xml";
static const char BLANKS[] = " \t\r\n";

enum { ROOT_DEPTH = 1, SECTION_DEPTH, ITEM_DEPTH, DETAIL_DEPTH };

typedef struct DescriptionReader {
    Archive *archive;
    Arena *arena;
    FmuDescription *description;
    Declarations *found;
    int depth;
    const char *section, *item; // the open elements at those depths
    const char *item_name;
} DescriptionReader;

static bool is(const char *text, const char *word) {
    return strcmp(text, word) == 0;
}

double next_listed_number(const char **text) {
    const char *word = *text + strspn(*text, BLANKS);
    const size_t length = strcspn(word, BLANKS);
    *text = word + length;
    double value = NAN;
    if (length > 0 && number_parse(word, length, &value) == length) return value;
    if (strncasecmp(word + (*word == '-' || *word == '+'), "inf", 3) == 0)
        return *word == '-' ? -INFINITY : INFINITY;
    return strncmp(word, "true", 4) == 0 ? 1 : strncmp(word, "false", 5) == 0 ? 0 : NAN;
}

double attribute_number(Attributes attributes, const char *name, double otherwise) {
    const char *text = xml_attribute(attributes, name);
    const double value = next_listed_number(&text);
    return isnan(value) ? otherwise : value;
}

// On one line, and without what a terminal would obey.
static const char *keep_text(Arena *arena, const char *text) {
    char *copy = arena_string(arena, text, strlen(text));
    for (char *at = copy; *at; at++) {
        if ((unsigned char)*at < ' ' || *at == '\x7f') *at = ' ';
    }
    return copy;
}

static Attributes keep_attributes(Arena *arena, Attributes attributes) {
    int count = 0;
    while (attributes[count]) {
        count++;
    }
    Attributes copy = ARENA_NEW(arena, const char *, count + 1);
    for (int i = 0; i < count; i++) {
        copy[i] = keep_text(arena, attributes[i]);
    }
    return copy;
}

static void add_to(DescriptionReader *reader, AttributeList *list, Attributes attributes) {
    *ARENA_PUSH(reader->arena, list->items, list->count) =
        keep_attributes(reader->arena, attributes);
}

static void read_root(DescriptionReader *reader, Attributes attributes) {
    FmuDescription *fmu = reader->description;
    Attributes kept = keep_attributes(reader->arena, attributes);
    const char *version = xml_attribute(kept, "fmiVersion");
    fmu->version = version[0] != '\0' && (version[1] == '.' || !version[1]) ? version[0] - '0' : 0;
    if (fmu->version != 2 && fmu->version != 3) {
        archive_fail(reader->archive,
                     version[0] == '\0'
                         ? "its description names no version of FMI"
                         : arena_printf(reader->arena,
                                        "it follows FMI %.20s; export it as FMI 2 or 3", version));
    }
    fmu->name = xml_attribute(kept, "modelName");
    fmu->description = xml_attribute(kept, "description");
    fmu->tool = xml_attribute(kept, "generationTool");
    fmu->token = xml_attribute(kept, fmu->version == 2 ? "guid" : "instantiationToken");
    const double indicators = attribute_number(kept, "numberOfEventIndicators", 0);
    if (fmu->version == 2)
        fmu->indicator_count = (int)fmin(fmax(indicators, 0), FMU_MOST_INDICATORS + 1);
}

static void read_section(DescriptionReader *reader, const char *name, Attributes attributes) {
    FmuDescription *fmu = reader->description;
    const char *identifier = keep_text(reader->arena, xml_attribute(attributes, "modelIdentifier"));
    if (is(name, "ModelExchange")) {
        fmu->identifiers[FMU_EXCHANGE] = identifier;
        fmu->needs_completed_steps =
            fmu->version == 2
                ? attribute_number(attributes, "completedIntegratorStepNotNeeded", 0) == 0
                : attribute_number(attributes, "needsCompletedIntegratorStep", 0) != 0;
    } else if (is(name, "CoSimulation")) {
        fmu->identifiers[FMU_COSIMULATION] = identifier;
        fmu->allows_any_step =
            attribute_number(attributes, "canHandleVariableCommunicationStepSize", 0) != 0;
    } else if (is(name, "DefaultExperiment")) {
        fmu->start = attribute_number(attributes, "startTime", NAN);
        fmu->stop = attribute_number(attributes, "stopTime", NAN);
        fmu->tolerance = attribute_number(attributes, "tolerance", NAN);
        fmu->step = attribute_number(attributes, "stepSize", NAN);
    }
}

static void read_item(DescriptionReader *reader, const char *name, Attributes attributes) {
    Arena *arena = reader->arena;
    Declarations *found = reader->found;
    if (is(reader->section, "ModelVariables")) {
        Attributes kept = keep_attributes(arena, attributes);
        *ARENA_PUSH(arena, found->variables, found->variable_count) =
            (DeclaredVariable){.attributes = kept, .typed = kept, .type = reader->item};
    } else if (is(reader->section, "TypeDefinitions")) {
        names_put(arena, &found->types, reader->item_name, keep_attributes(arena, attributes));
    } else if (is(reader->section, "ModelStructure")) {
        if (is(name, "ContinuousStateDerivative")) add_to(reader, &found->derivatives, attributes);
        if (is(name, "Output")) add_to(reader, &found->outputs, attributes);
        if (is(name, "EventIndicator")) add_to(reader, &found->indicators, attributes);
    }
}

static void read_variable_detail(DescriptionReader *reader, const char *name,
                                 Attributes attributes) {
    static const char *const TYPES[] = {"Real",   "Integer",     "Boolean",
                                        "String", "Enumeration", NULL};
    Arena *arena = reader->arena;
    DeclaredVariable *variable = &reader->found->variables[reader->found->variable_count - 1];
    Attributes kept = keep_attributes(arena, attributes);
    if (reader->description->version == 2 && names_index(TYPES, name) >= 0) {
        variable->type = TYPES[names_index(TYPES, name)];
        variable->typed = kept;
    } else if (reader->description->version == 3 && is(name, "Dimension")) {
        *ARENA_PUSH(arena, variable->dimensions, variable->dimension_count) = kept;
    } else if (is(name, "Alias")) {
        *ARENA_PUSH(arena, variable->aliases, variable->alias_count) = kept;
    }
}

static void read_detail(DescriptionReader *reader, const char *name, Attributes attributes) {
    Arena *arena = reader->arena;
    Declarations *found = reader->found;
    if (is(reader->section, "ModelVariables")) {
        read_variable_detail(reader, name, attributes);
    } else if (is(reader->section, "UnitDefinitions") && is(name, "BaseUnit")) {
        names_put(arena, &found->base_units, reader->item_name, keep_attributes(arena, attributes));
    } else if (is(reader->section, "TypeDefinitions") && is(reader->item, "SimpleType")) {
        names_put(arena, &found->types, reader->item_name, keep_attributes(arena, attributes));
    } else if (is(reader->section, "ModelStructure")) {
        if (is(reader->item, "Derivatives")) add_to(reader, &found->derivatives, attributes);
        if (is(reader->item, "Outputs")) add_to(reader, &found->outputs, attributes);
    }
}

static void open_element(void *context, const char *name, Attributes attributes) {
    DescriptionReader *reader = context;
    switch (++reader->depth) {
    case ROOT_DEPTH: read_root(reader, attributes); break;
    case SECTION_DEPTH:
        reader->section = keep_text(reader->arena, name);
        read_section(reader, name, attributes);
        break;
    case ITEM_DEPTH:
        reader->item = keep_text(reader->arena, name);
        reader->item_name = keep_text(reader->arena, xml_attribute(attributes, "name"));
        read_item(reader, name, attributes);
        break;
    case DETAIL_DEPTH: read_detail(reader, name, attributes); break;
    default: break;
    }
    if (reader->found->variable_count > FMU_MOST_VARIABLES)
        archive_fail(reader->archive, "it has more than the limit of 1,000,000 variables");
}

static void close_element(void *context, const char *name, const Text *text) {
    (void)name, (void)text;
    ((DescriptionReader *)context)->depth--;
}

bool fmu_read_declarations(Archive *archive, Arena *arena, FmuDescription *description,
                           Declarations *declarations) {
    *description = (FmuDescription){.start = NAN, .stop = NAN, .tolerance = NAN, .step = NAN};
    if (!archive_has(archive, PART))
        return archive_fail(archive, "it has no modelDescription.xml at its top, so it is no FMU");
    DescriptionReader reader = {archive, arena, description, declarations, .section = ""};
    return archive_parse(archive, PART, (XmlHandlers){open_element, close_element, &reader});
}
