#include "syntax/document.h"

#include "syntax/characters.h"

#include <string.h>
#include <strings.h>

static const size_t NOWHERE = (size_t)-1;

// One line of the file. Offsets count from the start of the source.
typedef struct Line {
    size_t first, last; // around its text, without blanks and comment
    size_t comment;     // of the '#' or ';', or `end`
    size_t end;
    size_t equals; // its own '=' outside brackets, or NOWHERE
    int opened;    // brackets opened less brackets closed
    bool indented;
    bool unfinished; // it ends in an operator or a comma
} Line;

typedef struct DocumentReader {
    Arena *arena;
    const Source *source;
    Document *document;
    Diagnostics *diag;
    Section *section;
    Entry *entry; // the one that the next line may continue
    int open_brackets;
    bool unfinished;
} DocumentReader;

static Span span_between(const Source *source, size_t first, size_t last) {
    return (Span){source, first, last > first ? last - first : 0};
}

Span span_join(Span first, Span last) {
    if (!first.source || first.source != last.source) return first;
    return span_between(first.source, first.offset, last.offset + last.length);
}

Span span_of_text(Arena *arena, const char *origin, const char *text) {
    Source *source = ARENA_NEW(arena, Source, 1);
    const size_t length = strlen(text);
    *source = (Source){.path = arena_printf(arena, "%s", origin),
                       .text = arena_string(arena, text, length),
                       .length = length};
    return (Span){source, 0, length};
}

static Span trimmed(const Source *source, size_t first, size_t end) {
    first += blank_length(source->text + first);
    size_t last = first;
    for (size_t at = first; at < end;) {
        const Character c = character_at(source->text + at);
        at += c.size;
        if (c.code != ' ') last = at;
    }
    return span_between(source, first < end ? first : end, last);
}

const char *span_text(Arena *arena, Span span) {
    char *out = ARENA_NEW(arena, char, span.length + 1);
    size_t length = 0;
    bool gap = false;
    for (size_t at = span.offset; at < span.offset + span.length;) {
        const char *text = span.source->text;
        const Character c = character_at(text + at);
        if (comment_starts(text, at)) {
            at += strcspn(text + at, "\n");
            continue;
        }
        if (c.code == ' ' || c.code == '\n') {
            gap = length > 0;
        } else if (length + gap + c.size <= span.length) {
            if (gap) out[length++] = ' ';
            memcpy(out + length, text + at, c.size);
            length += c.size;
            gap = false;
        }
        at += c.size;
    }
    return out;
}

const char *span_unquoted(Arena *arena, Span span) {
    const char *text =
        span.length > 0 && !memchr(span.source->text + span.offset, '\n', span.length)
            ? arena_string(arena, span.source->text + span.offset, span.length)
            : span_text(arena, span);
    const Character opening = character_at(text);
    if (opening.code != '"' && opening.code != '\'') return text;
    for (size_t at = opening.size; text[at] != '\0';) {
        const Character c = character_at(text + at);
        if (c.code == opening.code) {
            if (text[at + c.size] != '\0') break;
            return arena_string(arena, text + opening.size, at - opening.size);
        }
        at += c.size;
    }
    return text;
}

static bool is_word(const char *text, const char *const *words) {
    const size_t length = name_length(text);
    for (; *words; words++) {
        if (strlen(*words) == length && strncmp(text, *words, length) == 0) return true;
    }
    return false;
}

static bool is_assignment_sign(const char *text, size_t at) {
    return text[at] == '=' && text[at + 1] != '=' && (at == 0 || !strchr("<>!=", text[at - 1]));
}

static Line scan_line(const char *text, size_t start) {
    static const char *const JOINING[] = {"and", "or", "not", "when", "then", "where", NULL};
    Line line = {.first = start + blank_length(text + start), .equals = NOWHERE};
    line.indented = line.first > start;
    line.last = line.first;
    line.end = start + strcspn(text + start, "\n");
    size_t at = line.first;
    while (at < line.end && !comment_starts(text, at)) {
        const Character c = character_at(text + at);
        const size_t word = name_length(text + at) + quoted_name_length(text + at);
        line.opened += (c.code == '(' || c.code == '[') - (c.code == ')' || c.code == ']');
        if (line.opened <= 0 && line.equals == NOWHERE && is_assignment_sign(text, at)) {
            line.equals = at;
        }
        if (c.code != ' ') {
            line.unfinished = word > 0 ? is_word(text + at, JOINING)
                                       : c.code < 0x80U && strchr("+-*/^<>=,:", (int)c.code);
            line.last = at + (word > 0 ? word : c.size);
        }
        at += word > 0 ? word : c.size;
    }
    line.comment = at;
    return line;
}

static void fill_entry(Arena *arena, const Source *source, Line line, Entry *entry) {
    entry->key = trimmed(source, line.first, line.equals);
    entry->value = trimmed(source, line.equals + 1, line.last);
    entry->comment = "";
    const char *key = span_text(arena, entry->key);
    size_t length = strcspn(key, "[(");
    while (length > 0 && key[length - 1] == ' ') {
        length--;
    }
    const size_t quoted = quoted_name_length(key);
    entry->name = quoted > 0 ? plain_spelling(arena, key + 1, quoted - 2)
                             : plain_spelling(arena, key, length > 0 ? length : strlen(key));
}

bool entry_split(Arena *arena, Span line, Entry *entry) {
    const Line scanned = scan_line(line.source->text, line.offset);
    if (scanned.equals == NOWHERE) return false;
    *entry = (Entry){0};
    fill_entry(arena, line.source, scanned, entry);
    return true;
}

static bool reads_like_an_item(const char *text) {
    size_t at = blank_length(text);
    const size_t number = strspn(text + at, "0123456789.-");
    if (number > 0) return strchr("\n;", text[at + number + blank_length(text + at + number)]);
    const size_t name = name_length(text + at);
    const bool stop = name == 4 && strncmp(text + at, "stop", 4) == 0;
    at += name;
    for (Character c = character_at(text + at); c.code == '\'' || c.code == '"' || c.code == ' ';
         c = character_at(text + at)) {
        at += c.size;
    }
    return name > 0 && (is_assignment_sign(text, at) || (stop && strchr("\n;#", text[at])));
}

// "x = 1 ; y = 2" is two entries in other languages.
static void warn_of_lost_entry(const DocumentReader *reader, Span comment) {
    const char *text = comment.source->text;
    const Line inner = scan_line(text, comment.offset + 1);
    if (inner.equals == NOWHERE || strcmp(reader->section->name, "events") == 0) return;
    const size_t value = inner.equals + 1 + blank_length(text + inner.equals + 1);
    if (!character_is_digit((uint32_t)text[value + (text[value] == '-')])) return;
    diag_warning(reader->diag, comment,
                 "';' starts a comment, so this is no entry; give it a line of its own, or start "
                 "the comment with #");
}

static void take_line_end(DocumentReader *reader, Line line) {
    reader->open_brackets += line.opened;
    reader->unfinished = line.unfinished;
    if (line.comment >= line.end) return;
    const char *text = reader->source->text;
    const Span comment = trimmed(reader->source, line.comment + 1, line.end);
    if (reader->entry->comment[0] == '\0') {
        reader->entry->comment = arena_string(reader->arena, text + comment.offset, comment.length);
    }
    if (text[line.comment] == ';' && reads_like_an_item(text + line.comment + 1)) {
        reader->entry->semicolon = span_between(reader->source, line.comment, line.end);
        warn_of_lost_entry(reader, reader->entry->semicolon);
    }
}

static bool is_title(const DocumentReader *reader) {
    return strcmp(reader->section->name, "study") == 0 &&
           strcasecmp(reader->entry->name, "title") == 0;
}

static bool continues(const DocumentReader *reader, Line line) {
    static const char *const CONTINUING[] = {"then", "where", NULL};
    const char *text = reader->source->text + line.first;
    if (!reader->entry) return false;
    const bool pending = reader->open_brackets > 0 || reader->unfinished;
    if (text[0] == '[' && reader->source->text[line.last - 1] == ']')
        return pending && line.indented;
    const bool is_key =
        line.equals == line.first + name_length(text) + blank_length(text + name_length(text));
    return pending || (is_word(text, CONTINUING) && !is_key) ||
           (line.indented && line.equals == NOWHERE);
}

static bool read_header(DocumentReader *reader, Line line) {
    const char *text = reader->source->text;
    const Span whole = span_between(reader->source, line.first, line.last);
    const size_t first = line.first + 1 + blank_length(text + line.first + 1);
    const size_t length = name_length(text + first);
    if (length == 0 || text[line.last - 1] != ']') {
        return diag_error(
            reader->diag, whole,
            "a section's name stands in brackets on a line of its own, as in [study]");
    }
    char *name = arena_string(reader->arena, text + first, length);
    for (size_t i = 0; i < length; i++) {
        if (name[i] >= 'A' && name[i] <= 'Z') name[i] = (char)(name[i] - 'A' + 'a');
    }
    reader->section =
        ARENA_PUSH(reader->arena, reader->document->sections, reader->document->count);
    reader->section->name = name;
    reader->section->span = span_between(reader->source, first, first + length);
    reader->section->argument = trimmed(reader->source, first + length, line.last - 1);
    reader->entry = NULL;
    return true;
}

static bool read_entry(DocumentReader *reader, Line line) {
    const Span whole = span_between(reader->source, line.first, line.last);
    if (line.equals == NOWHERE) {
        const bool is_check = reader->section && strcmp(reader->section->name, "check") == 0;
        return diag_error(reader->diag, whole, "expected 'name = %s'%s",
                          is_check ? "CONDITION" : "value",
                          reader->entry ? "; to continue the line above, indent this one" : "");
    }
    if (!reader->section) {
        return diag_error(reader->diag, whole,
                          "this entry stands before any section; put a line such as [study] or "
                          "[parameters] above it");
    }
    if (line.equals == line.first)
        return diag_error(reader->diag, whole, "nothing stands before '='");
    Entries *entries = &reader->section->entries;
    reader->entry = ARENA_PUSH(reader->arena, entries->items, entries->count);
    fill_entry(reader->arena, reader->source, line, reader->entry);
    reader->open_brackets = 0;
    reader->unfinished = false;
    if (is_title(reader)) {
        reader->entry->value = trimmed(reader->source, line.equals + 1, line.end);
    } else {
        take_line_end(reader, line);
    }
    return true;
}

static void continue_entry(DocumentReader *reader, Line line) {
    Span *value = &reader->entry->value;
    const Span more = trimmed(reader->source, line.first, is_title(reader) ? line.end : line.last);
    *value = value->length > 0 ? span_join(*value, more) : more;
    if (!is_title(reader)) take_line_end(reader, line);
}

// A long equation may break before its '='. Gives the line joined with those that it needs.
static Line reach_equals(const Source *source, Line line) {
    for (Line joined = line; joined.end < source->length;) {
        const Line next = scan_line(source->text, joined.end + 1);
        joined.end = next.end;
        if (next.first == next.last) continue;
        const bool pending = joined.opened > 0 || joined.unfinished;
        if (source->text[next.first] == '[') break;
        if (!pending && !(next.indented && (next.equals == NOWHERE || next.equals == next.first)))
            break;
        joined.opened += next.opened;
        joined.unfinished = next.unfinished;
        joined.last = next.last;
        joined.comment = next.comment;
        joined.equals = next.equals;
        if (joined.equals != NOWHERE) return joined;
    }
    return line;
}

bool document_read(Arena *arena, const Source *source, Document *document, Diagnostics *diag) {
    DocumentReader reader = {.arena = arena, .source = source, .document = document, .diag = diag};
    for (size_t start = 0; start < source->length;) {
        Line line = scan_line(source->text, start);
        if (line.first == line.last) {
            // Blank, or only a comment.
        } else if (continues(&reader, line)) {
            continue_entry(&reader, line);
        } else if (source->text[line.first] == '[') {
            if (!read_header(&reader, line)) return false;
        } else {
            if (line.equals == NOWHERE) line = reach_equals(source, line);
            if (!read_entry(&reader, line)) return false;
        }
        start = line.end + 1;
    }
    return true;
}

const Entry *entries_find(Entries entries, const char *name) {
    for (int i = 0; i < entries.count; i++) {
        if (strcmp(entries.items[i].name, name) == 0) return &entries.items[i];
    }
    return NULL;
}
