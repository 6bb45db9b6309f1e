#include "report/pages.h"

#include <criterion/criterion.h>

// The page as browser_visit.js leaves it. The browser can look up no host.
static const char *visit_page(void) {
    const char *page = scratch_write(
        "visit.html", test_printf("%s<script>%s</script>", scratch_read("out/report.html"),
                                  scratch_read(source_path("tests/report/browser_visit.js"))));
    const Finished finished = RUN(
        test_printf("HOME=%s", scratch_path("")), "chromium", "--headless", "--no-sandbox",
        "--disable-gpu", "--disable-dev-shm-usage", "--disable-background-networking",
        "--disable-component-update", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND",
        "--window-size=1100,900", test_printf("--user-data-dir=%s", scratch_path("profile")),
        "--dump-dom", test_printf("file://%s", page));
    ASSERT_STATUS(finished, 0);
    return finished.out;
}

Test(browser, hovers_slices_sorts_and_filters) {
    report_of("title = <i>Throws</i></script>\n"
              "[sweep]\nv = 2:2:12 m/s\ng = 5, 10, 20 m/s^2\nu = 1, 2 m/s\n"
              "[check]\nlow = apex < 12 [m]\n",
              1);
    const char *seen = visit_page();
    EXPECT_CONTAINS(seen, "\ntitle: &lt;i&gt;Throws&lt;/i&gt;&lt;/script&gt;\nmarkup: 0\n");
    EXPECT_CONTAINS(seen,
                    "\npicture: run: 31; v [m/s]: 12; g [m/s^2]: 5; u [m/s]: 1; apex [m]: 14.4;");
    EXPECT_CONTAINS(seen, "\ncurves: run: 2; v [m/s]: 2; g [m/s^2]: 5; u [m/s]: 2; apex [m]: 0.4;");
    EXPECT_CONTAINS(seen, "\nslice: run: 1; ");
    // Of 18 throws, three are still in the air at the end.
    EXPECT_CONTAINS(seen, "\ncells: 15\n");
    // These reach 10, 14.4 and 7.2 m.
    EXPECT_CONTAINS(seen, "\nfiltered: 25 26 31 32 33 34\nsorted: 33 34 25 26 31 32\n");
    EXPECT_CONTAINS(seen, "\nrequests: 0\n");
}
