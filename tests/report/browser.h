// Chromium, driven through its DevTools protocol, so that pointers, fingers, keys and the printer
// are the browser's own. It can look up no host. Any failure fails the test.
#ifndef SWEEP_TESTS_REPORT_BROWSER_H
#define SWEEP_TESTS_REPORT_BROWSER_H

#include "support/process.h"

#include <stdio.h>

typedef struct Browser {
    Process process;
    FILE *commands, *answers;
    const char *session;
    int sent;
} Browser;

typedef enum Device { DEVICE_DESKTOP, DEVICE_PHONE } Device;

Browser browser_start(void);
void browser_stop(Browser *browser);

// Opens a file of the scratch folder, with the functions of browser_visit.js at hand.
void browser_open(Browser *browser, const char *name, Device device);
// The value of a JavaScript expression, as text. It may be a promise.
const char *browser_ask(Browser *browser, const char *expression);

// Each of these acts on the middle of the element that an expression gives.
void browser_point(Browser *browser, const char *element);
void browser_click(Browser *browser, const char *element);
void browser_tap(Browser *browser, const char *element);
// `key` is as in a KeyboardEvent, with its key code.
void browser_press(Browser *browser, const char *key, int code);

// The text of the page as printed on A4, in reading order.
const char *browser_print(Browser *browser);

#endif
