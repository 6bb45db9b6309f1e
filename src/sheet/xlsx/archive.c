#include "sheet/xlsx/archive.h"

#include <expat.h>
#include <minizip/unzip.h>
#include <stdio.h>
#include <string.h>

// Real workbooks unpack to 5 to 30 times their size, and nest about ten deep.
enum {
    FREE_BYTES = 16 * 1024 * 1024,
    MAX_EXPANSION = 200,
    MAX_DEPTH = 100,
    CHUNK_BYTES = 256 * 1024,
    MAX_TOKEN_BYTES = 4 * CHUNK_BYTES,
    LONGEST_NAME = 1024,
};
static const size_t MAX_UNPACKED_BYTES = (size_t)4 << 30;

typedef struct Parse {
    Archive *archive;
    XmlHandlers handlers;
    int depth;
    size_t bytes_since_tag;
} Parse;

bool archive_fail(Archive *archive, const char *cause) {
    if (!archive->failed) {
        diag_error(archive->diag, (Span){0}, "cannot read '%s': %s", archive->path, cause);
    }
    archive->failed = true;
    return false;
}

static bool fail_as_damaged(Archive *archive, const char *how) {
    char cause[100];
    snprintf(cause, sizeof cause, "the %s is damaged%s", archive->kind, how);
    return archive_fail(archive, cause);
}

bool archive_spend(Archive *archive, size_t bytes) {
    if (bytes > archive->budget) {
        const bool is_workbook = strcmp(archive->kind, "workbook") == 0;
        char cause[100];
        snprintf(cause, sizeof cause, "it unpacks to over 200 times its size, or to over 4 GB%s",
                 is_workbook ? "; save the sheet as CSV" : "");
        return archive_fail(archive, cause);
    }
    archive->budget -= bytes;
    return true;
}

// minizip-ng has no functions of its own to read a stream with.
static void *stream_open(void *stream, const void *name, int mode) {
    (void)name, (void)mode;
    return stream;
}

static unsigned long stream_read(void *stream, void *file, void *bytes, unsigned long count) {
    (void)file;
    return fread(bytes, 1, count, stream);
}

static ZPOS64_T stream_tell(void *stream, void *file) {
    (void)file;
    return (ZPOS64_T)ftello(stream);
}

// minizip numbers the origins as C does.
static long stream_seek(void *stream, void *file, ZPOS64_T offset, int origin) {
    (void)file;
    return fseeko(stream, (off_t)offset, origin);
}

static int stream_close(void *stream, void *file) {
    (void)file;
    return fclose(stream);
}

static int stream_error(void *stream, void *file) {
    (void)file;
    return ferror(stream);
}

bool archive_open(Archive *archive, const char *kind, const char *path, char *bytes, size_t length,
                  Diagnostics *diag) {
    *archive = (Archive){
        .kind = kind, .path = path, .diag = diag, .budget = FREE_BYTES + MAX_EXPANSION * length};
    if (archive->budget > MAX_UNPACKED_BYTES) archive->budget = MAX_UNPACKED_BYTES;
    zlib_filefunc64_def functions = {
        .zopen64_file = stream_open,
        .zread_file = stream_read,
        .ztell64_file = stream_tell,
        .zseek64_file = stream_seek,
        .zclose_file = stream_close,
        .zerror_file = stream_error,
        .opaque = fmemopen(bytes, length, "rb"), // minizip closes it, on failure too
    };
    archive->zip = unzOpen2_64(path, &functions);
    // minizip-ng opens an archive that has lost its end, with what entries it can find.
    return (archive->zip && memmem(bytes, length, "PK\x05\x06", 4)) ||
           fail_as_damaged(archive, " or cut short");
}

void archive_close(Archive *archive) {
    if (archive->zip) unzClose(archive->zip);
    text_free(&archive->text);
}

// Without "." and "..", and with slashes where some tools on Windows write backslashes.
static void normalise(const char *name, char plain[LONGEST_NAME]) {
    size_t length = 0;
    for (size_t size = 0; *name; name += size + (name[size] != '\0')) {
        size = strcspn(name, "/\\");
        if (size == 2 && strncmp(name, "..", 2) == 0) {
            while (length > 0 && plain[--length] != '/') {
            }
        } else if (size > (*name == '.') && length + size + 1 < LONGEST_NAME) {
            plain[length++] = '/';
            memcpy(plain + length, name, size);
            length += size;
        }
    }
    plain[length] = '\0';
}

bool archive_has(Archive *archive, const char *part) {
    char wanted[LONGEST_NAME];
    normalise(part, wanted);
    for (int at = unzGoToFirstFile(archive->zip); at == UNZ_OK;
         at = unzGoToNextFile(archive->zip)) {
        char name[LONGEST_NAME] = "";
        char plain[LONGEST_NAME];
        unz_file_info64 facts;
        unzGetCurrentFileInfo64(archive->zip, &facts, name, sizeof name - 1, NULL, 0, NULL, 0);
        normalise(name, plain);
        if (strcasecmp(plain, wanted) == 0) return true;
    }
    return false;
}

static const char *local_name(const char *name) {
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

const char *xml_attribute(const char **attributes, const char *name) {
    for (; attributes[0]; attributes += 2) {
        if (strcmp(local_name(attributes[0]), name) == 0 &&
            strncmp(attributes[0], "xmlns", 5) != 0) {
            return attributes[1];
        }
    }
    return "";
}

static bool stopped(const Archive *archive) {
    return archive->failed || archive->enough;
}

static void on_open(void *context, const char *name, const char **attributes) {
    Parse *parse = context;
    parse->bytes_since_tag = 0;
    text_clear(&parse->archive->text);
    if (++parse->depth > MAX_DEPTH) archive_fail(parse->archive, "its XML is nested too deeply");
    if (stopped(parse->archive)) return;
    parse->handlers.open(parse->handlers.context, local_name(name), attributes);
}

static void on_close(void *context, const char *name) {
    Parse *parse = context;
    parse->depth--;
    if (stopped(parse->archive) || !parse->handlers.close) return;
    parse->handlers.close(parse->handlers.context, local_name(name), &parse->archive->text);
}

static void on_text(void *context, const char *text, int length) {
    const Parse *parse = context;
    if (!stopped(parse->archive)) text_add_bytes(&parse->archive->text, text, (size_t)length);
}

// Entities can expand without end, and no spreadsheet or FMU declares any.
static void on_doctype(void *context, const char *name, const char *system, const char *public,
                       int has_subset) {
    (void)name, (void)system, (void)public, (void)has_subset;
    const Parse *parse = context;
    archive_fail(parse->archive, "it declares a document type, which could expand without end");
}

static void feed(Parse *parse, XML_Parser parser) {
    Archive *archive = parse->archive;
    for (int count = 1; count > 0 && !stopped(archive);) {
        void *buffer = XML_GetBuffer(parser, CHUNK_BYTES);
        count = buffer ? unzReadCurrentFile(archive->zip, buffer, CHUNK_BYTES) : -1;
        if (count < 0) {
            fail_as_damaged(archive, "");
        } else if ((parse->bytes_since_tag += (size_t)count) > MAX_TOKEN_BYTES) {
            archive_fail(archive, "it has a cell or a tag of over 1 MB");
        } else if (archive_spend(archive, (size_t)count) &&
                   XML_ParseBuffer(parser, count, count == 0) != XML_STATUS_OK) {
            fail_as_damaged(archive, ": its XML is not well formed");
        }
    }
}

bool archive_parse(Archive *archive, const char *part, XmlHandlers handlers) {
    if (archive->failed) return false;
    if (!archive_has(archive, part) || unzOpenCurrentFile(archive->zip) != UNZ_OK) {
        return fail_as_damaged(archive, ": a part of it is missing");
    }
    XML_Parser parser = XML_ParserCreate(NULL);
    if (!parser) return archive_fail(archive, "out of memory");
    Parse parse = {.archive = archive, .handlers = handlers};
    XML_SetUserData(parser, &parse);
    XML_SetElementHandler(parser, on_open, on_close);
    XML_SetCharacterDataHandler(parser, on_text);
    XML_SetStartDoctypeDeclHandler(parser, on_doctype);
    archive->enough = false;
    feed(&parse, parser);
    XML_ParserFree(parser);
    if (unzCloseCurrentFile(archive->zip) != UNZ_OK) {
        fail_as_damaged(archive, ": a checksum is wrong");
    }
    return !archive->failed;
}
