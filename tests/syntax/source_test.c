#include "support/files.h"
#include "syntax/source.h"

#include <criterion/criterion.h>

#define DECODED(literal) decoded((literal), sizeof(literal) - 1)

static const char *decoded(const char *bytes, size_t length) {
    Diagnostics diag = {0};
    const Source *source = source_decode(test_arena(), "a.ini", bytes, length, &diag);
    const char *text = source ? source->text : test_printf("%s", text_string(&diag.text));
    diag_free(&diag);
    return text;
}

Test(source, encodings_and_line_ends_come_to_one_form) {
    cr_expect_str_eq(DECODED("µ€\r\nx\ry\r\r\n\x1A"), "µ€\nx\ny\n");
    cr_expect_str_eq(DECODED("\xEF\xBB\xBFµ€\nx"), "µ€\nx");
    cr_expect_str_eq(DECODED("\xB5\x80\r\nx"), "µ€\nx");
    cr_expect_str_eq(DECODED("\xFF\xFE\xB5\0\xAC\x20\r\0\n\0x\0"), "µ€\nx");
    cr_expect_str_eq(DECODED("\xFE\xFF\0\xB5\x20\xAC\0\n\0x"), "µ€\nx");
    cr_expect_str_eq(DECODED("\xB5\0\xAC\x20\n\0x\0"), "µ€\nx");
    cr_expect_str_eq(DECODED(""), "");
}

Test(source, what_is_not_text_is_refused_at_its_place) {
    EXPECT_CONTAINS(DECODED("a = 1\nb\0 = 2\n"), "a.ini:2:2: error: a zero byte");
    EXPECT_CONTAINS(DECODED("\xEF\xBB\xBFx\ny\xB5"),
                    "2:2: error: the next character is not valid UTF-8");
    EXPECT_CONTAINS(DECODED("\xFF\xFEx\0y"), "not valid UTF-16LE");
    EXPECT_CONTAINS(DECODED("{\\rtf1 x}"), "rich text");
}
