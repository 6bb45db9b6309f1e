#include "report/browser.h"

#include "report/page/escape.h"
#include "support/files.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Messages are JSON, and each ends in a NUL. Gives the first that begins so.
static const char *await_message(Browser *browser, const char *beginning) {
    char *message = NULL;
    size_t room = 0;
    const char *found = NULL;
    while (!found && getdelim(&message, &room, '\0', browser->answers) > 0) {
        if (strncmp(message, beginning, strlen(beginning)) == 0) found = test_printf("%s", message);
    }
    free(message);
    cr_assert(found, "Chromium has ended:\n%.2000s", scratch_read(browser->process.err_path));
    return found;
}

static const char *send_command(Browser *browser, const char *method, const char *parameters) {
    const char *beginning = test_printf("{\"id\":%d,", ++browser->sent);
    fprintf(browser->commands, "%s%s\"method\":\"%s\",\"params\":{%s}}%c", beginning,
            browser->session, method, parameters, '\0');
    fflush(browser->commands);
    const char *answer = await_message(browser, beginning);
    cr_assert(strstr(answer, "\"result\":") && !strstr(answer, "\"exceptionDetails\":"),
              "%s %.300s: %.1000s", method, parameters, answer);
    return answer;
}

// Only for texts without escapes.
static const char *member(const char *message, const char *key) {
    const char *lead = test_printf("\"%s\":\"", key);
    const char *at = strstr(message, lead);
    cr_assert(at, "no %s in %.1000s", key, message);
    at += strlen(lead);
    return test_printf("%.*s", (int)strcspn(at, "\""), at);
}

static const char *quoted(const char *text) {
    Text json = {0};
    escape_json(&json, text);
    const char *kept = test_printf("%s", json.data);
    text_free(&json);
    return kept;
}

Browser browser_start(void) {
    cr_assert(mkfifo(scratch_path("commands"), 0600) == 0 &&
              mkfifo(scratch_path("answers"), 0600) == 0);
    Browser browser = {.session = ""};
    // Chromium's sandbox cannot start as root.
    browser.process = process_start(COMMAND(
        test_printf("HOME=%s", scratch_path("")), "sh", "-c", "exec \"$@\" 3<commands 4>answers",
        "sh", "chromium", "--headless", "--remote-debugging-pipe", "--disable-gpu",
        "--no-first-run", "--disable-dev-shm-usage", "--disable-background-networking",
        "--disable-component-update", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND",
        test_printf("--user-data-dir=%s", scratch_path("profile")),
        geteuid() == 0 ? "--no-sandbox" : NULL));
    browser.commands = fopen(scratch_path("commands"), "we");
    browser.answers = fopen(scratch_path("answers"), "re");
    cr_assert(browser.commands && browser.answers);
    const char *target = member(
        send_command(&browser, "Target.createTarget", "\"url\":\"about:blank\""), "targetId");
    const char *attached =
        send_command(&browser, "Target.attachToTarget",
                     test_printf("\"targetId\":\"%s\",\"flatten\":true", target));
    browser.session = test_printf("\"sessionId\":\"%s\",", member(attached, "sessionId"));
    send_command(&browser, "Page.enable", "");
    const char *helpers = scratch_read(source_path("tests/report/browser_visit.js"));
    send_command(&browser, "Page.addScriptToEvaluateOnNewDocument",
                 test_printf("\"source\":%s", quoted(helpers)));
    return browser;
}

void browser_stop(Browser *browser) {
    browser->session = "";
    send_command(browser, "Browser.close", "");
    fclose(browser->commands);
    process_wait(browser->process);
    fclose(browser->answers);
}

void browser_open(Browser *browser, const char *name, Device device) {
    const char *is_phone = device == DEVICE_PHONE ? "true" : "false";
    send_command(browser, "Emulation.setDeviceMetricsOverride",
                 test_printf("\"width\":%d,\"height\":844,\"deviceScaleFactor\":1,\"mobile\":%s",
                             device == DEVICE_PHONE ? 390 : 1100, is_phone));
    send_command(browser, "Emulation.setTouchEmulationEnabled",
                 test_printf("\"enabled\":%s", is_phone));
    send_command(browser, "Page.navigate",
                 test_printf("\"url\":%s", quoted(test_printf("file://%s", scratch_path(name)))));
    browser_ask(browser, "loaded");
}

const char *browser_ask(Browser *browser, const char *expression) {
    const char *encoded = test_printf("Promise.resolve(%s).then(encodeURIComponent)", expression);
    const char *at = member(
        send_command(browser, "Runtime.evaluate",
                     test_printf("\"expression\":%s,\"awaitPromise\":true", quoted(encoded))),
        "value");
    char *text = ARENA_NEW(test_arena(), char, strlen(at) + 1);
    for (char *end = text; *at; at += *at == '%' ? 3 : 1) {
        *end++ = (char)(*at == '%' ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at);
    }
    return text;
}

static const char *place_of(Browser *browser, const char *element) {
    return browser_ask(browser, test_printf("placeOf(%s)", element));
}

static void move_mouse(Browser *browser, const char *action, const char *place) {
    send_command(browser, "Input.dispatchMouseEvent", test_printf("\"type\":%s,%s", action, place));
}

void browser_point(Browser *browser, const char *element) {
    move_mouse(browser, "\"mouseMoved\"", place_of(browser, element));
}

void browser_click(Browser *browser, const char *element) {
    const char *place = place_of(browser, element);
    move_mouse(browser, "\"mousePressed\",\"button\":\"left\",\"clickCount\":1", place);
    move_mouse(browser, "\"mouseReleased\",\"button\":\"left\",\"clickCount\":1", place);
}

void browser_tap(Browser *browser, const char *element) {
    const char *place = place_of(browser, element);
    send_command(browser, "Input.dispatchTouchEvent",
                 test_printf("\"type\":\"touchStart\",\"touchPoints\":[{%s}]", place));
    send_command(browser, "Input.dispatchTouchEvent", "\"type\":\"touchEnd\",\"touchPoints\":[]");
    browser_ask(browser, "clicked");
}

void browser_press(Browser *browser, const char *key, int code) {
    send_command(
        browser, "Input.dispatchKeyEvent",
        test_printf("\"type\":\"keyDown\",\"key\":\"%s\",\"windowsVirtualKeyCode\":%d", key, code));
}

const char *browser_print(Browser *browser) {
    const char *answer =
        send_command(browser, "Page.printToPDF", "\"paperWidth\":8.27,\"paperHeight\":11.69");
    scratch_write("printed.base64", member(answer, "data"));
    const Finished read =
        RUN("sh", "-c", "base64 -d printed.base64 | pdftotext -raw - - | tr '\\n' ' '");
    cr_assert(*read.out, "%s", read.err);
    return read.out;
}
