// Indented JSON. A key is NULL for an item of an array, and for the outermost value.
#ifndef SWEEP_REPORT_EXPORT_JSON_H
#define SWEEP_REPORT_EXPORT_JSON_H

#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>

// Start it as {.out = text}.
typedef struct Json {
    Text *out;
    int depth;
    bool has_items;
} Json;

// `bracket` is one of { and [, or of } and ].
void json_open(Json *json, const char *key, char bracket);
void json_close(Json *json, char bracket);

// A NULL text and a number that is not finite become null.
void json_text(Json *json, const char *key, const char *text);
void json_number(Json *json, const char *key, double value);
void json_count(Json *json, const char *key, uint64_t count);
void json_truth(Json *json, const char *key, bool truth);
void json_texts(Json *json, const char *key, const char *const *texts, int count);

#endif
