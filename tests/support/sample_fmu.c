#include "support/sample_fmu.h"

#include "base/file.h"
#include "support/files.h"

#include <criterion/criterion.h>
#include <minizip/zip.h>
#include <string.h>

typedef enum SampleType { SAMPLE_REAL, SAMPLE_WHOLE, SAMPLE_TRUTH } SampleType;

typedef struct SampleVariable {
    const char *name;
    SampleType type;
    const char *role;  // the attributes that FMI 2 gives the variable
    const char *typed; // and those that it gives its type
    int derivative_of;
} SampleVariable;

#define PARAMETER "causality='parameter' variability='fixed'"
#define COUNTER "causality='output' variability='discrete'"

// By value reference.
static const SampleVariable VARIABLES[] = {
    {"time", SAMPLE_REAL, "causality='independent'", "", 0},
    {"x", SAMPLE_REAL, "causality='output' initial='exact' description='Height'",
     "declaredType='Length' start='1'", 0},
    {"der(x)", SAMPLE_REAL, "", "unit='m/s'", 1},
    {"body.v", SAMPLE_REAL, "initial='exact'", "unit='m/s' start='0'", 0},
    {"der(body.v)", SAMPLE_REAL, "", "unit='m/s2'", 3},
    {"k", SAMPLE_REAL, PARAMETER " description='Stiffness'", "unit='N/m' start='4' min='0'", 0},
    {"body.m", SAMPLE_REAL, PARAMETER, "unit='kg' start='1' min='0.01' max='100'", 0},
    {"c", SAMPLE_REAL, PARAMETER, "unit='N.s/m' start='0'", 0},
    {"g", SAMPLE_REAL, PARAMETER, "unit='m/s2' start='0'", 0},
    {"floor", SAMPLE_REAL, PARAMETER, "declaredType='Length' start='-10'", 0},
    {"F", SAMPLE_REAL, "causality='input'", "unit='N' start='0'", 0},
    {"stored", SAMPLE_REAL, "causality='output'", "unit='J'", 0},
    {"omega", SAMPLE_REAL, "causality='calculatedParameter' variability='fixed'", "", 0},
    {"ignored", SAMPLE_REAL, PARAMETER, "start='1'", 0},
    {"tilt", SAMPLE_REAL, PARAMETER, "unit='deg' start='30'", 0},
    {"slope", SAMPLE_REAL, "", "unit='deg'", 0},
    {"period", SAMPLE_REAL, PARAMETER, "unit='s' start='0'", 0},
    {"end_at", SAMPLE_REAL, PARAMETER, "unit='s' start='1e9'", 0},
    {"resource", SAMPLE_REAL, "variability='discrete'", "", 0},
    {"fault", SAMPLE_WHOLE, PARAMETER, "start='0'", 0},
    {"bounces", SAMPLE_WHOLE, COUNTER, "", 0},
    {"ticks", SAMPLE_WHOLE, COUNTER, "", 0},
    {"gear", SAMPLE_WHOLE, "causality='input' variability='discrete'", "start='0'", 0},
    {"shifts", SAMPLE_WHOLE, "variability='discrete'", "", 0},
    {"doubled", SAMPLE_TRUTH, PARAMETER, "start='false'", 0},
    {"clearance", SAMPLE_REAL, "", "declaredType='Length'", 0},
    {"weighted", SAMPLE_REAL, "", "", 0},
    {"hum", SAMPLE_REAL, PARAMETER, "start='0'", 0},
    {"level", SAMPLE_REAL, PARAMETER, "start='2'", 0},
    {"squared", SAMPLE_TRUTH, PARAMETER, "start='false'", 0},
    {"mains", SAMPLE_REAL, "", "", 0},
    {"cycles", SAMPLE_WHOLE, "variability='discrete'", "", 0},
    {"habit", SAMPLE_WHOLE, PARAMETER, "start='0'", 0},
};
enum { VARIABLE_COUNT = sizeof VARIABLES / sizeof *VARIABLES };

static const char COMMON[] =
    "<ModelExchange modelIdentifier='plant' needsCompletedIntegratorStep='true'/>"
    "<CoSimulation modelIdentifier='plant' canHandleVariableCommunicationStepSize='true'/>"
    "<UnitDefinitions><Unit name='deg'><BaseUnit rad='1' factor='0.0174532925199433'/></Unit>"
    "<Unit name='N.s/m'><BaseUnit kg='1' s='-1'/></Unit></UnitDefinitions>"
    "<DefaultExperiment startTime='0' stopTime='2' stepSize='0.01'/>\n";

static void describe_for_fmi2(Text *xml) {
    static const char *const TYPES[] = {"Real", "Integer", "Boolean"};
    text_printf(xml,
                "<fmiModelDescription fmiVersion='2.0' modelName='Plant' guid='{plant}' "
                "numberOfEventIndicators='2'>%s<TypeDefinitions><SimpleType name='Length'><Real "
                "unit='m'/></SimpleType></TypeDefinitions><ModelVariables>",
                COMMON);
    for (int i = 0; i < VARIABLE_COUNT; i++) {
        const SampleVariable *own = &VARIABLES[i];
        text_printf(xml, "<ScalarVariable name='%s' valueReference='%d' %s><%s %s", own->name, i,
                    own->role, TYPES[own->type], own->typed);
        if (own->derivative_of) text_printf(xml, " derivative='%d'", own->derivative_of + 1);
        text_add(xml, "/></ScalarVariable>\n");
    }
    for (int k = 0; k < 3; k++) {
        text_printf(xml,
                    "<ScalarVariable name='w[%d]' valueReference='%d' " PARAMETER
                    "><Real start='%d'/></ScalarVariable>\n",
                    k + 1, VARIABLE_COUNT + k, k + 1);
    }
    text_add(xml, "</ModelVariables><ModelStructure><Outputs><Unknown index='12' "
                  "dependencies='2 4'/></Outputs><Derivatives><Unknown index='3' dependencies='4'/>"
                  "<Unknown index='5'/></Derivatives></ModelStructure></fmiModelDescription>");
}

static void describe_for_fmi3(Text *xml) {
    static const char *const TYPES[] = {"Float64", "Int32", "Boolean"};
    text_printf(
        xml,
        "<fmiModelDescription fmiVersion='3.0' modelName='Plant' instantiationToken='{plant}'>"
        "%s<TypeDefinitions><Float64Type name='Length' unit='m'/></TypeDefinitions>"
        "<ModelVariables>",
        COMMON);
    for (int i = 0; i < VARIABLE_COUNT; i++) {
        const SampleVariable *own = &VARIABLES[i];
        text_printf(xml, "<%s name='%s' valueReference='%d' %s %s", TYPES[own->type], own->name, i,
                    own->role, own->typed);
        if (own->derivative_of) text_printf(xml, " derivative='%d'", own->derivative_of);
        text_add(xml, "/>\n");
    }
    text_printf(
        xml,
        "<Float64 name='w' valueReference='%d' " PARAMETER " start='1 2 3'><Dimension "
        "start='3'/></Float64></ModelVariables><ModelStructure><Output valueReference='11' "
        "dependencies='1 3'/><ContinuousStateDerivative valueReference='2' dependencies='3'/>"
        "<ContinuousStateDerivative valueReference='4'/><EventIndicator valueReference='25'/>"
        "<EventIndicator valueReference='30'/></ModelStructure></fmiModelDescription>",
        VARIABLE_COUNT);
}

ZipMember *sample_fmu_members(int version) {
#ifdef __aarch64__
    const char *platform = "aarch64-linux";
#else
    const char *platform = version == 2 ? "linux64" : "x86_64-linux";
#endif
    Text xml = {0};
    (version == 2 ? describe_for_fmi2 : describe_for_fmi3)(&xml);
    ZipMember *members = ARENA_NEW(test_arena(), ZipMember, SAMPLE_MEMBERS + 1);
    const char *description = text_keep(&xml, test_arena());
    members[SAMPLE_DESCRIPTION] =
        (ZipMember){"modelDescription.xml", description, strlen(description)};
    ZipMember *binary = &members[SAMPLE_BINARY];
    binary->name = test_printf("binaries/%s/plant.so", platform);
    binary->bytes = file_read(test_arena(), PLANT_BINARY, 1 << 24, &binary->length, (Span){0},
                              &(Diagnostics){0});
    cr_assert_not_null(binary->bytes, "cannot read " PLANT_BINARY);
    members[SAMPLE_RESOURCE] = (ZipMember){"resources/number.txt", "42", 2};
    return members;
}

void member_replace(ZipMember *member, const char *old, const char *fresh) {
    const char *at = memmem(member->bytes, member->length, old, strlen(old));
    cr_assert_not_null(at, "%s has no %s", member->name, old);
    Text bytes = {0};
    text_add_bytes(&bytes, member->bytes, (size_t)(at - member->bytes));
    text_add(&bytes, fresh);
    at += strlen(old);
    text_add_bytes(&bytes, at, (size_t)(member->bytes + member->length - at));
    member->length = bytes.length;
    member->bytes = arena_copy(test_arena(), bytes.data, bytes.length, 1);
    text_free(&bytes);
}

void zip_write(const char *name, const ZipMember *members, int count) {
    zipFile zip = zipOpen(scratch_write(name, ""), APPEND_STATUS_CREATE);
    cr_assert_not_null(zip);
    for (int i = 0; i < count; i++) {
        zipOpenNewFileInZip(zip, members[i].name, NULL, NULL, 0, NULL, 0, NULL, Z_DEFLATED,
                            i < SAMPLE_MEMBERS ? 1 : 6);
        zipWriteInFileInZip(zip, members[i].bytes, (unsigned)members[i].length);
        zipCloseFileInZip(zip);
    }
    cr_assert_eq(zipClose(zip, NULL), ZIP_OK);
}

void sample_fmu_write(const char *name, int version) {
    zip_write(name, sample_fmu_members(version), SAMPLE_MEMBERS);
}
