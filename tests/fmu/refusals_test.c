#include "fmu/common.h"

Test(permission, is_needed_to_run_but_not_to_look) {
    ZipMember *members = sample_fmu_members(3);
    members[SAMPLE_BINARY].length = 10;
    zip_write("plant.fmu", members, SAMPLE_MEMBERS);
    const Finished shown = RUN_SWEEP("show", "plant.fmu");
    ASSERT_STATUS(shown, 0);
    EXPECT_CONTAINS(shown.out, "  k        4 N/m         Stiffness (from 0 N/m)\n");
    EXPECT_CONTAINS(shown.out, "  `w[3]`   3\n");
    EXPECT_CONTAINS(shown.out, "States\n  x       1 m    Height\n  body.v  0 m/s\n");
    EXPECT_CONTAINS(RUN_SWEEP("show", "plant.fmu", "--json").out, "\"unit\": \"N*s/m\"");

    ASSERT_STATUS(RUN_SWEEP("new", "studies/first", "--from", "plant.fmu"), 0);
    ASSERT_STATUS(RUN_SWEEP("show", "studies/first.ini"), 0);
    sample_fmu_write("plant.fmu", 3);
    const Finished refused = RUN("SWEEP_ALLOW_FMU=0", sweep_binary(), "studies/first.ini");
    ASSERT_STATUS(refused, 2);
    EXPECT_CONTAINS(refused.err, "--allow-fmu");
    ASSERT_STATUS(RUN("SWEEP_ALLOW_FMU=1", sweep_binary(), "studies/first.ini"), 0);
    EXPECT_CONTAINS(RUN_SWEEP("plant.fmu").err, "sweep new NAME --from plant.fmu");
}

Test(studies, name_what_an_fmu_cannot_do) {
    static const char *const CASES[][2] = {
        {"[parameters]\nomega = 3", "in the FMU it is a calculated parameter"},
        {"[sweep]\nx = 1, 2", "can be given in [initial]"},
        {"[initial]\nstored = 1", "works out the initial value of 'stored' itself"},
        {"[parameters]\nbody.n = 2", "did you mean 'body.m'"},
        {"[parameters]\nperiot = 2", "the FMU has no parameter 'periot'"},
        {"[inputs]\nforce = 1", "the FMU has no input 'force'"},
        {"[define]\nk = t", "is set once before each run"},
        {"[sweep]\nbody.m = 1, 200", "body.m <= 100 kg"},
        {"[sweep]\nfault = 0, 0.5", "fault is a whole number"},
        {"[parameters]\ntilt = 45", "45 [deg]"},
        {"[parameters]\nk = 1 s", "N/m"},
        {"[inputs]\nF = 1 [kg]*`der(body.v)`", "may depend on the inputs"},
        {"[inputs]\ngear = if(t > 1 [s], x/(1 [m]), 0)", "'gear' is discrete"},
        {"[events]\nkick = when t > 1 then x = 0", "only the FMU can change its 'x'"},
        {"[measure]\nm = mode(1)", "mode() needs the model's formulas"},
        {"[measure]\nm = floquet(1)", "floquet() needs the model's formulas"},
        {"[measure]\nm = max(stored')", "needs the model's formulas"},
        {"interface = cosimulation\n[measure]\nm = max(x')", "needs the model's formulas"},
        {"interface = cosimulation\n[equations]\ny' = x", "use interface = exchange"},
        {"[inputs]\nF = -friction(body.v, 1 [N])", "friction() needs the model's formulas"},
        {"method = taylor", "taylor needs the model's formulas"},
        {"time_limit = 0", "above zero"},
        {"[parts]\nother = plant.fmu", "an FMU cannot be a part"},
    };
    sample_fmu_write("plant.fmu", 2);
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        expect_refusal(test_printf(OF_PLANT "%s\n", CASES[i][0]), CASES[i][1]);
    }
    expect_refusal("[study]\nstop = 1\ninterface = exchange\n", "is for a model that is an FMU");
}

static void expect_refused_change(int version, int member, const char *old, const char *fresh,
                                  const char *message) {
    ZipMember *members = sample_fmu_members(version);
    member_replace(&members[member], old, fresh);
    zip_write("plant.fmu", members, SAMPLE_MEMBERS);
    expect_refusal(OF_PLANT "interface = exchange\n", message);
}

Test(archives, name_what_is_wrong_with_them) {
    expect_refused_change(2, SAMPLE_DESCRIPTION, "'2.0'", "'1.0'", "it follows FMI 1.0");
    expect_refused_change(2, SAMPLE_DESCRIPTION, "<ModelExchange", "<Other",
                          "offers only co-simulation");
    expect_refused_change(2, SAMPLE_DESCRIPTION, "</ModelVariables>", "", "not well formed");
    expect_refused_change(2, SAMPLE_DESCRIPTION, "<fmi", "<!DOCTYPE a []><fmi", "document type");
    expect_refused_change(3, SAMPLE_DESCRIPTION, "start='3'/>", "start='1e9'/>",
                          "1,000,000 variables");
    expect_refused_change(2, SAMPLE_BINARY, "libc.so.6", "libq.so.6", "libq.so.6: cannot open");
    expect_refused_change(3, SAMPLE_BINARY, "fmi3SetTime", "fmi3SetTame",
                          "lacks the function fmi3SetTime");

    ZipMember *members = sample_fmu_members(2);
    members[SAMPLE_BINARY].name = "binaries/win64/plant.dll";
    zip_write("plant.fmu", members, SAMPLE_MEMBERS);
    expect_refusal(OF_PLANT, "plant.so; it has win64");
    scratch_write("plant.fmu", "no archive");
    expect_refusal(OF_PLANT, "the FMU is damaged");
}

Test(archives, are_not_trusted) {
    enum { HUGE_BYTES = 28 << 20 };
    const char *const paths[] = {"../escaped", "resources\\..\\..\\escaped",
                                 scratch_path("escaped")};
    ZipMember *members = sample_fmu_members(2);
    for (int i = 0; i < 3; i++) {
        members[SAMPLE_MEMBERS] = (ZipMember){paths[i], "x", 1};
        zip_write("plant.fmu", members, SAMPLE_MEMBERS + 1);
        expect_refusal(OF_PLANT, "leads outside it");
    }
    cr_expect_not(scratch_exists("escaped"));
    members[SAMPLE_MEMBERS] =
        (ZipMember){"resources/zeros", arena_alloc(test_arena(), HUGE_BYTES, 1), HUGE_BYTES};
    zip_write("plant.fmu", members, SAMPLE_MEMBERS + 1);
    expect_refusal(OF_PLANT, "unpacks to over 200 times its size");
}
