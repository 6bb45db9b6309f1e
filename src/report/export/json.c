#include "report/export/json.h"

#include "base/number.h"
#include "report/page/escape.h"

#include <inttypes.h>
#include <math.h>

static void begin_item(Json *json, const char *key) {
    if (json->depth > 0) {
        text_printf(json->out, "%s\n%*s", json->has_items ? "," : "", 2 * json->depth, "");
    }
    json->has_items = true;
    if (!key) return;
    escape_json(json->out, key);
    text_add(json->out, ": ");
}

void json_open(Json *json, const char *key, char bracket) {
    begin_item(json, key);
    text_add_bytes(json->out, &bracket, 1);
    json->depth++;
    json->has_items = false;
}

void json_close(Json *json, char bracket) {
    json->depth--;
    if (json->has_items) text_printf(json->out, "\n%*s", 2 * json->depth, "");
    text_printf(json->out, "%c%s", bracket, json->depth == 0 ? "\n" : "");
    json->has_items = true;
}

void json_text(Json *json, const char *key, const char *text) {
    begin_item(json, key);
    if (text) {
        escape_json(json->out, text);
    } else {
        text_add(json->out, "null");
    }
}

void json_number(Json *json, const char *key, double value) {
    if (!isfinite(value)) {
        json_text(json, key, NULL);
        return;
    }
    char digits[NUMBER_TEXT_SIZE];
    begin_item(json, key);
    text_add_bytes(json->out, digits, number_format(value, digits));
}

void json_count(Json *json, const char *key, uint64_t count) {
    begin_item(json, key);
    text_printf(json->out, "%" PRIu64, count);
}

void json_truth(Json *json, const char *key, bool truth) {
    begin_item(json, key);
    text_add(json->out, truth ? "true" : "false");
}

void json_texts(Json *json, const char *key, const char *const *texts, int count) {
    json_open(json, key, '[');
    for (int i = 0; i < count; i++)
        json_text(json, NULL, texts[i]);
    json_close(json, ']');
}
