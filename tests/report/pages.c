#include "report/pages.h"

#include <criterion/criterion.h>
#include <expat.h>
#include <glob.h>
#include <string.h>

void write_throw(const char *rest) {
    scratch_write("s.ini", test_printf("[parameters]\n"
                                       "v = 10 m/s\n"
                                       "g = 10 m/s^2\n"
                                       "u = 1 m/s\n"
                                       "[equations]\n"
                                       "y'' = -g\n"
                                       "x' = u\n"
                                       "[initial]\n"
                                       "y' = v\n"
                                       "[events]\n"
                                       "landed = when y < 0 then stop\n"
                                       "top = when y' < 0\n"
                                       "[measure]\n"
                                       "apex [m] = max(y)\n"
                                       "flight [s] = time(landed)\n"
                                       "[study]\n"
                                       "stop = 3 s\n"
                                       "%s",
                                       rest));
}

const char *report_of(const char *rest, int status) {
    write_throw(rest);
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "out"), status);
    return scratch_read("out/report.md");
}

int check_pictures(void) {
    const char *report = scratch_read("out/report.md");
    glob_t found = {0};
    (void)glob(scratch_path("out/*.svg"), 0, NULL, &found);
    const int count = (int)found.gl_pathc;
    for (int i = 0; i < count; i++) {
        const char *name = strrchr(found.gl_pathv[i], '/') + 1;
        const char *svg = scratch_read(found.gl_pathv[i]);
        cr_expect_lt(strlen(svg), 500000, "%s has %zu bytes", name, strlen(svg));
        EXPECT_CONTAINS(report, test_printf("](%s)", name));
        XML_Parser parser = XML_ParserCreate(NULL);
        cr_expect_eq(XML_Parse(parser, svg, (int)strlen(svg), true), XML_STATUS_OK, "%s", name);
        XML_ParserFree(parser);
    }
    globfree(&found);
    return count;
}
