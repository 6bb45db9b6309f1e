// The XML parts of a zip archive, streamed within a budget.
#ifndef SWEEP_SHEET_XLSX_ARCHIVE_H
#define SWEEP_SHEET_XLSX_ARCHIVE_H

#include "base/diagnostics.h"

typedef struct Archive {
    const char *kind; // of file, for messages: "workbook"
    const char *path;
    Diagnostics *diag;
    void *zip;
    size_t budget; // bytes that may still be unpacked
    bool failed;
    bool enough; // a handler sets this to skip the rest of a part
    Text text;   // what has followed the last opening tag
} Archive;

// Names come without their namespace prefix. `close` may be NULL.
typedef struct XmlHandlers {
    void (*open)(void *context, const char *name, const char **attributes);
    void (*close)(void *context, const char *name, const Text *text);
    void *context;
} XmlHandlers;

// Needs archive_close even if it fails.
bool archive_open(Archive *archive, const char *kind, const char *path, char *bytes, size_t length,
                  Diagnostics *diag);
void archive_close(Archive *archive);
bool archive_has(Archive *archive, const char *part);
bool archive_parse(Archive *archive, const char *part, XmlHandlers handlers);

// Reports the first failure, and stops the parse. Returns false.
bool archive_fail(Archive *archive, const char *cause);
// Counts bytes against the budget.
bool archive_spend(Archive *archive, size_t bytes);

// "" if there is none.
const char *xml_attribute(const char **attributes, const char *name);

#endif
