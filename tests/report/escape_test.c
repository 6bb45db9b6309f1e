#include "report/page/escape.h"
#include "report/page/number_text.h"
#include "support/files.h"

#include <criterion/criterion.h>
#include <math.h>

static const char *escaped(void (*escape)(Text *, const char *), const char *text) {
    Text out = {0};
    escape(&out, text);
    const char *copy = test_printf("%s", text_string(&out));
    text_free(&out);
    return copy;
}

Test(escape, xml_keeps_markup_and_control_characters_out) {
    cr_expect_str_eq(escaped(escape_xml, "<b a=\"1\">&\x01θ"), "&lt;b a=&quot;1&quot;&gt;&amp; θ");
}

Test(escape, json_cannot_end_its_script_element) {
    cr_expect_str_eq(escaped(escape_json, "</script>\"\\\n"), "\"\\u003c/script>\\\"\\\\\\u000a\"");
}

Test(escape, bytes_that_are_not_utf8_are_replaced) {
    // A stray byte, an overlong slash, a surrogate, and a character cut short.
    cr_expect_str_eq(escaped(escape_xml, "\xFF|\xC0\xAF|\xED\xA0\x80|\xE2\x82"), "�|��|���|��");
}

Test(escape, markdown_escapes_what_would_be_markup) {
    static const char *const CASES[][2] = {
        {"a|b *c* _d_ `e` $f$", "a\\|b \\*c\\* \\_d\\_ \\`e\\` \\$f\\$"},
        {"[x](y) ![z](w)", "\\[x]\\(y) !\\[z]\\(w)"},
        {"<img> &amp;", "&lt;img&gt; &amp;amp;"},
        {"# one\n- two", "\\# one - two"},
        {"- item", "\\- item"},
        {"12. item", "12\\. item"},
        {"a://b www.c", "a\\://b www\\.c"},
        {"ramp_height [m] = -1.5", "ramp_height [m] = -1.5"},
    };
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        cr_expect_str_eq(escaped(escape_markdown, CASES[i][0]), CASES[i][1]);
    }
}

Test(figures, are_rounded_and_short) {
    Arena *arena = test_arena();
    cr_expect_str_eq(figure(arena, M_PI, 5), "3.1416");
    cr_expect_str_eq(figure(arena, 0.1 + 0.2, 5), "0.3");
    cr_expect_str_eq(figure(arena, -2.54e-9, 2), "-2.5e-9");
    cr_expect_str_eq(figure(arena, 1.23456e-200, 3), "1.23e-200");
    cr_expect_str_eq(figure(arena, 9.9999e40, 3), "1e41");
    cr_expect_str_eq(figure(arena, -0.0, 5), "0");
    cr_expect_str_eq(count_text(arena, 1002003), "1,002,003");
}

Test(figures, one_failure_in_a_million_is_not_a_hundred_percent) {
    cr_expect_str_eq(figure_percent(test_arena(), 1 - 1e-6), "99.9999 %");
    cr_expect_str_eq(figure_percent(test_arena(), 1e-6), "0.0001 %");
    cr_expect_str_eq(figure_percent(test_arena(), 1), "100 %");
    cr_expect_str_eq(figure_percent(test_arena(), NAN), "–");
}
