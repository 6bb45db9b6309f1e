// Study and model files, each read once, and the files that they build on.
#include "base/file.h"
#include "read/expand/spaces.h"
#include "read/fmu/fmu_file.h"
#include "syntax/characters.h"
#include "syntax/source.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MAX_MODEL_CHAIN = 16 };

typedef struct ParsedFile {
    const Source *source;
    Document document;
} ParsedFile;

// The same for every path that leads to the file.
static const char *real_path(Arena *arena, const char *path) {
    char *real = realpath(path, NULL);
    const char *copy = arena_printf(arena, "%s", real ? real : path);
    free(real);
    return copy;
}

static ParsedFile *parse_file(Lowerer *lowerer, Files *files, const Source *source) {
    ParsedFile *file = ARENA_NEW(lowerer->arena, ParsedFile, 1);
    file->source = source;
    if (!source || !document_read(lowerer->arena, source, &file->document, lowerer->diag)) {
        lowerer->failed = true;
        return NULL;
    }
    *ARENA_PUSH(lowerer->arena, files->sources, files->count) = source;
    names_put(lowerer->arena, &files->by_path, source->path, file);
    names_put(lowerer->arena, &files->by_path, real_path(lowerer->arena, source->path), file);
    return file;
}

static const char *path_of(Arena *arena, Span text) {
    return path_beside(arena, text.source->path, span_unquoted(arena, text));
}

const Source *files_read(Lowerer *lowerer, Files *files, Span path) {
    Arena *arena = lowerer->arena;
    if (span_unquoted(arena, path)[0] == '\0')
        lower_error(lowerer, path, "expected the name of a file");
    if (lowerer->failed) return NULL;
    const char *name = path_of(arena, path);
    ParsedFile *file = names_find(&files->by_path, name);
    if (!file) file = names_find(&files->by_path, real_path(arena, name));
    if (!file)
        file = parse_file(lowerer, files,
                          is_fmu_path(name) ? fmu_file_read(lowerer, name, path)
                                            : source_read(arena, name, path, lowerer->diag));
    if (file) names_put(arena, &files->by_path, name, file);
    return file ? file->source : NULL;
}

Span *split_at_commas(Arena *arena, Span text, int *count) {
    const char *bytes = text.source->text;
    const size_t end = text.offset + text.length;
    Span *items = NULL;
    *count = 0;
    Span *item = ARENA_PUSH(arena, items, *count);
    *item = (Span){text.source, text.offset, 0};
    uint32_t quote = 0;
    int depth = 0;
    for (size_t at = text.offset; at < end;) {
        const Character c = character_at(bytes + at);
        if (!quote && comment_starts(bytes, at)) {
            at += strcspn(bytes + at, "\n");
            continue;
        }
        if (quote ? c.code == quote : item->length == 0 && (c.code == '"' || c.code == '\''))
            quote = quote ? 0 : c.code;
        if (!quote) depth += (c.code == '(' || c.code == '[') - (c.code == ')' || c.code == ']');
        if (c.code == ',' && depth == 0 && !quote) {
            item = ARENA_PUSH(arena, items, *count);
            *item = (Span){text.source, at + 1, 0};
        } else if (c.code != ' ' && c.code != '\n') {
            if (item->length == 0) item->offset = at;
            item->length = at + c.size - item->offset;
        }
        at += c.size;
    }
    return items;
}

static const Entry *model_entry(const Document *document) {
    for (int k = 0; k < document->count; k++) {
        const Section *section = &document->sections[k];
        for (int i = 0; strcmp(section->name, "study") == 0 && i < section->entries.count; i++) {
            if (strcasecmp(section->entries.items[i].name, "model") == 0)
                return &section->entries.items[i];
        }
    }
    return NULL;
}

typedef struct Gathering {
    Lowerer *lowerer;
    Files *files;
    Document document;
    NameMap added;
    bool is_of_part;
} Gathering;

// A file that two others build on is added once, so that it does not undo the first of them.
static void add_file(Gathering *gathering, const Source *source, const Entry *model, int depth) {
    Lowerer *lowerer = gathering->lowerer;
    if (!source || names_find(&gathering->added, source->path)) return;
    const ParsedFile *file = names_find(&gathering->files->by_path, source->path);
    if (gathering->is_of_part && is_fmu_path(source->path))
        lower_error(lowerer, lowerer->model->fmu->named_at,
                    "a part cannot build on an FMU; make that the study's model");
    if (!model) model = model_entry(&file->document);
    if (model && depth >= MAX_MODEL_CHAIN) {
        lower_error(lowerer, model->value,
                    "the model files name each other in a circle, or more than %d deep",
                    MAX_MODEL_CHAIN);
    }
    int count = model ? 1 : 0;
    const Span *paths = model ? &model->value : NULL;
    // A file's own name may have a comma in it.
    if (model && access(path_of(lowerer->arena, model->value), F_OK) != 0)
        paths = split_at_commas(lowerer->arena, model->value, &count);
    for (int i = 0; i < count; i++) {
        add_file(gathering, files_read(lowerer, gathering->files, paths[i]), NULL, depth + 1);
    }
    names_put(lowerer->arena, &gathering->added, source->path, gathering);
    for (int i = 0; i < file->document.count; i++) {
        *ARENA_PUSH(lowerer->arena, gathering->document.sections, gathering->document.count) =
            file->document.sections[i];
    }
}

Document files_gather(Lowerer *lowerer, Files *files, const Source *source, const Entry *model) {
    Gathering gathering = {.lowerer = lowerer, .files = files, .is_of_part = files->count > 0};
    if ((source && names_find(&files->by_path, source->path)) || parse_file(lowerer, files, source))
        add_file(&gathering, source, model, 0);
    return gathering.document;
}
