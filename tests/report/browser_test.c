// Starting the browser costs more than all that is done in it, so one test has many parts.
#include "report/browser.h"
#include "report/pages.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#define ASK(expression) browser_ask(browser, expression)
#define EXPECT_ANSWER(expression, expected)                                                        \
    do {                                                                                           \
        const char *answer = ASK(expression);                                                      \
        cr_expect_str_eq(answer, expected, "%s gave \"%s\"", expression, answer);                  \
    } while (false)

static const char PAGE[] = "out/report.html";

// Run 6*i + 2*j + k + 1 has the ith v, the jth g and the kth u. Its apex is v^2/(2*g).
static void write_page(void) {
    report_of("title = <i>Throws</i></script>\n"
              "[sweep]\nv = 2:2:12 m/s\ng = 5, 10, 21 m/s^2\nu = 1, 2 m/s\n"
              "[measure]\ndepth [m] = 1 [m] - apex\n"
              "[check]\nlow = apex < 12 [m] and v > 2.5 [m/s]\n"
              "one = close(apex, v^2/(2*g))\ntwo = close(2*apex, v^2/g)\n"
              "a_check_whose_name_goes_on_so_that_its_command_is_long = close(apex*g, v^2/2)\n"
              "[plot]\nball = path(x, y, pose = circle(x, y, 0.2 [m]), runs = 27)\n",
              1);
}

static void points_at_pictures(Browser *browser) {
    EXPECT_ANSWER("textOf('h1') + all('h1 *').length", "<i>Throws</i></script>0");
    browser_point(browser, "all('#view circle')[0]");
    EXPECT_CONTAINS(ASK("textOf('#tip')"),
                    "run: 2; v [m/s]: 2; g [m/s^2]: 5; u [m/s]: 2; apex [m]: 0.4;");
    ASK("all('#held input')[0].focus()");
    EXPECT_ANSWER("document.activeElement.ariaValueText", "2 m/s");
    browser_press(browser, "ArrowLeft", 37);
    EXPECT_ANSWER("document.activeElement.ariaValueText", "1 m/s");
    EXPECT_CONTAINS(ASK("textOf('#view figcaption')"), "u [m/s] = 1.");
    cr_expect_null(strstr(ASK("textOf('#tip')"), "run: 2;"));

    ASK("[enter('#show', {value: 'flight [s]'}), enter('#map', {checked: true})]");
    // Of 18 throws, three are still in the air at the end.
    EXPECT_ANSWER("all('#view rect').length", "15");
    // Run 1 fails, and has the colour that failures have higher on the page.
    ASK("enter('#show', {value: 'status'})");
    EXPECT_ANSWER("getComputedStyle(all('#view rect')[0]).fill", "rgb(230, 159, 0)");
    EXPECT_CONTAINS(scratch_read("out/status.svg"), "fill=\"#e69f00\"");
}

static void filters(Browser *browser) {
    static const char HIGH[] = "25 26 31 32 33 34"; // 10, 14.4 and 7.2 m
    static const char *const CASES[][3] = {
        {"apex [m]", "> 7", HIGH},
        {"apex [m]", "> 7 m", HIGH},
        {"apex [m]", ">7,1[m]", HIGH},
        {"apex [m]", "≥ 7.2", HIGH},
        {"apex [m]", "7..", HIGH},
        {"apex [m]", "7 m to 15 m", HIGH},
        {"apex [m]", ">7 <12", "25 26 33 34"},
        {"apex [m]", "> 7 and != 10", "31 32 33 34"},
        {"apex [m]", "10 or > 14", "25 26 31 32"},
        {"apex [m]", "..0.1", "5 6"},
        {"apex [m]", "0.095238", "5 6"}, // 2/21, as the report and results.csv have it
        {"apex [m]", "0.09523809523809523", "5 6"},
        {"apex [m]", "0.0952", ""},
        {"depth [m]", "−1.. > 0.7", "3 4 5 6"},
        {"g [m/s^2]", "< 1e1 m/s^2 > 6", ""},
        {"flight [s]", "missing", "19 20 25 26 31 32"},
        {"outcome", "!= landed", "19 20 25 26 31 32"},
        {"note", "!= missing", "1 2 3 4 5 6 31 32"},
        {"note", "\"missing\"", ""},
        {"outcome", "missing", ""},
        {"status", "FA", "1 2 3 4 5 6 31 32"},
        {"status", "= fa", ""},
    };
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        EXPECT_ANSWER(test_printf("filtered('%s', '%s')", CASES[i][0], CASES[i][1]), CASES[i][2]);
    }
    static const char *const REFUSED[][3] = {
        {"apex [m]", "> 700 cm", "Numbers are in m."},
        {"apex [m]", "> 1,500", "Write 1500 or 1.500."},
        {"apex [m]", "3..1", "lower end first"},
        {"apex [m]", "1-3", "1..3"},
        {"apex [m]", "1 000", "1..3"},
        {"apex [m]", "high", "1..3"},
        {"status", "> 2", "holds text"},
    };
    for (size_t i = 0; i < sizeof REFUSED / sizeof *REFUSED; i++) {
        const char *said = ASK(test_printf("filtered('%s', '%s')", REFUSED[i][0], REFUSED[i][1]));
        EXPECT_CONTAINS(said, "is not understood");
        EXPECT_CONTAINS(said, REFUSED[i][2]);
    }
}

static void replays_a_row_and_remembers(Browser *browser) {
    ASK("enter('[aria-label=\"Filter apex [m]\"]', {value: '> 7'})");
    browser_click(browser, "all('#rows th button').find(b => b.textContent === 'apex [m]')");
    EXPECT_ANSWER("rowsListed()", "33 34 25 26 31 32");
    browser_click(browser, "all('#rows tbody tr')[2].cells[2]");
    EXPECT_CONTAINS(ASK("textOf('#chosen :is(h3, dt, dd)')"),
                    "Run 25 v [m/s] 10 g [m/s^2] 5 u [m/s] 1 apex [m] 10 flight [s] missing");
    const char *command = ASK("textOf('#command')");
    browser_click(browser, "all('#copy')[0]");
    EXPECT_ANSWER("String(getSelection()).trim()", command);
    ASSERT_STATUS(RUN("sh", "-c", test_printf("PATH=$(dirname \"$0\"):$PATH; cd /; %s", command),
                      sweep_binary()),
                  0);
    cr_expect(scratch_exists("out/trace-25.csv"));

    browser_open(browser, PAGE, DEVICE_DESKTOP);
    EXPECT_ANSWER("[rowsListed(), all('#show')[0].value, textOf('#held output'), textOf('h3')]",
                  "33 34 25 26 31 32,status,1,Run 25");
    EXPECT_ANSWER("performance.getEntriesByType('resource').length", "0");
    ASK("sessionStorage.clear()");
}

// The ball rises for 1 s to 5 m, and is 0.4 m wide.
static void plays(Browser *browser) {
    const char *height = "(({y, height}) => y/height)(all('.pose')[0].getBBox())";
    ASK("enter('.player input', {value: 0})");
    const double start = strtod(ASK(height), NULL);
    ASK("enter('.player input', {value: 500})");
    EXPECT_ANSWER("textOf('.player output')", "t = 1.00 s");
    cr_expect_float_eq((start - strtod(ASK(height), NULL)) * 0.4, 5, 0.05);
    ASK("enter('.player input', {value: 980})");
    browser_click(browser, "all('.play')[0]");
    EXPECT_ANSWER("new Promise(function wait(done) {"
                  "  if (textOf('.play') === 'Play') done(textOf('.player output'));"
                  "  else requestAnimationFrame(() => wait(done)); })",
                  "t = 2.00 s");
}

static void prints_everything(Browser *browser) {
    const char *printed = browser_print(browser);
    // A picture and a table from within folds, the end of a long command, and a last column.
    EXPECT_CONTAINS(printed, "Check a_check_whose_name_goes_on_so_that_its_command_is_long");
    EXPECT_CONTAINS(printed, "close(2*apex, v^2/g)");
    EXPECT_CONTAINS(printed, "# a_check_whose_name_goes_on_so_that_its_command_is_long");
    EXPECT_CONTAINS(printed, "Worst run");
    int pictures = 0;
    for (const char *at = printed; (at = strstr(at, "Measured (dots)")); at++)
        pictures++;
    cr_expect_eq(pictures, 3);
    cr_expect_null(strstr(printed, "Previous"));
    EXPECT_ANSWER("all('details[open]').length", "0");
}

static void fits_a_phone(Browser *browser) {
    browser_open(browser, PAGE, DEVICE_PHONE);
    ASK("all('details').forEach(fold => fold.open = true)");
    cr_expect_geq(strtod(ASK("smallestChartText()"), NULL), 11.5);
    cr_expect_leq(strtod(ASK("widestThing()"), NULL), 390);
    EXPECT_ANSWER("document.documentElement.scrollWidth", "390");
    cr_expect_lt(strtod(ASK("Math.max(...all('tr').map(row => row.offsetHeight))"), NULL), 150);

    browser_tap(browser, "all('[aria-label=\"Which runs pass\"] > svg')[0]");
    EXPECT_CONTAINS(ASK("textOf('#tip')"), "status: pass");
    browser_tap(browser, "all('#view circle').pop()");
    EXPECT_CONTAINS(ASK("textOf('#tip')"), "run: 36; ");
    browser_tap(browser, "all('#rows tbody tr')[2].cells[1]");
    EXPECT_ANSWER("textOf('#tip') + textOf('h3')", "Run 3");
    ASK("all('#table .scrolls')[0].scrollLeft = 500");
    EXPECT_ANSWER("all('#rows td')[0].getBoundingClientRect().left", "15");
}

// Pictures keep 4,096 of these runs, and a tip has no room for all measures.
static void lists_every_failure(Browser *browser) {
    const char *measures = "";
    for (int m = 0; m < 32; m++)
        measures = test_printf("%sm%d = a + %d\n", measures, m, m);
    scratch_write("many.ini", test_printf("[parameters]\na = 1\n[equations]\nx' = 1\n"
                                          "[study]\nstop = 1\nmethod = rk4\nstep = 1\naudit = 0\n"
                                          "[sweep]\na = 1:1:25000\n[measure]\n%s"
                                          "[check]\naway = abs(a - 1003.4) > 3\n",
                                          measures));
    ASSERT_STATUS(RUN_SWEEP("many.ini", "--out", scratch_path("it's many")), 1);
    browser_open(browser, "it's many/report.html", DEVICE_DESKTOP);
    EXPECT_ANSWER("filtered('status', 'fail')", "1001 1002 1003 1004 1005 1006");
    EXPECT_CONTAINS(ASK("textOf('#table p')"), "of the 25,000 runs, with all 6 that do not pass.");
    ASK("enter('#show', {value: 'm20'})");
    browser_point(browser, "all('#view circle')[0]");
    EXPECT_CONTAINS(ASK("textOf('#tip')"), "m20: ");
    browser_click(browser, "all('#rows td')[0]");
    ASSERT_STATUS(
        RUN("sh", "-c",
            test_printf("PATH=$(dirname \"$0\"):$PATH; cd /; %s", ASK("textOf('#command')")),
            sweep_binary()),
        0);
    cr_expect(scratch_exists("it's many/trace-1.csv"));
}

Test(browser, the_page_serves_a_desk_a_printer_and_a_phone) {
    write_page();
    Browser browser = browser_start();
    browser_open(&browser, PAGE, DEVICE_DESKTOP);
    points_at_pictures(&browser);
    filters(&browser);
    plays(&browser);
    prints_everything(&browser);
    replays_a_row_and_remembers(&browser);
    lists_every_failure(&browser);
    fits_a_phone(&browser);
    browser_stop(&browser);
}
