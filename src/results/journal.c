#include "results/journal.h"

#include "base/file.h"
#include "base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LABEL_TEXT_LIMIT = 1 << 24, FIXED_TEXTS = 3 };
static const char MAGIC[16] = "sweep journal\n";

// Followed by texts that each end in a NUL: directory, study, cases ("" for none), and every --set.
typedef struct StoredLabel {
    char magic[sizeof MAGIC];
    uint32_t version;
    uint32_t text_bytes;
    uint64_t checksum; // with this field zero
    Identity identity;
    uint32_t shard_index, shard_count;
} StoredLabel;

Identity identity_of(const Design *design, const char *arithmetic) {
    Identity identity = {
        .fingerprint = design->study->fingerprint,
        .run_count = design->run_count,
        .row_size = row_layout(design).size,
        .release = SWEEP_VERSION,
    };
    snprintf(identity.arithmetic, sizeof identity.arithmetic, "%s", arithmetic);
    return identity;
}

const char *identity_difference(const Identity *a, const Identity *b) {
    if (a->fingerprint != b->fingerprint || a->run_count != b->run_count ||
        a->row_size != b->row_size) {
        return "the inputs differ (the study, a file that it reads, --set or --cases)";
    }
    if (memcmp(a->arithmetic, b->arithmetic, sizeof a->arithmetic) != 0) {
        return "the processors' arithmetic differs (fused and unfused); SWEEP_ISA=baseline makes "
               "it unfused on all";
    }
    return NULL;
}

static bool fail(const Journal *journal, const char *action, Diagnostics *diag) {
    return diag_fault(diag, "cannot %s '%s': %s", action, journal->path, strerror(errno));
}

static Journal *open_file(const char *path, int flags, Arena *arena, Diagnostics *diag) {
    Journal *journal = ARENA_NEW(arena, Journal, 1);
    journal->path = path;
    journal->file = open(path, flags | O_CLOEXEC | O_NONBLOCK, 0666);
    if (journal->file >= 0) return journal;
    fail(journal, flags & O_CREAT ? "create" : "open", diag);
    return NULL;
}

static uint64_t label_checksum(StoredLabel stored, const char *texts) {
    stored.checksum = 0;
    return hash_bytes(texts, stored.text_bytes, hash_bytes(&stored, sizeof stored, 0));
}

static void add_label(Text *out, const JournalLabel *label) {
    const Overrides *overrides = &label->overrides;
    const char *fixed[FIXED_TEXTS] = {label->directory, label->study_path,
                                      overrides->cases ? overrides->cases : ""};
    Text texts = {0};
    for (int i = 0; i < FIXED_TEXTS + overrides->set_count; i++) {
        const char *text = i < FIXED_TEXTS ? fixed[i] : overrides->sets[i - FIXED_TEXTS];
        text_add_bytes(&texts, text, strlen(text) + 1);
    }
    StoredLabel stored = {
        .version = JOURNAL_VERSION,
        .text_bytes = (uint32_t)texts.length,
        .identity = label->identity,
        .shard_index = label->shard_index,
        .shard_count = label->shard_count,
    };
    memcpy(stored.magic, MAGIC, sizeof MAGIC);
    stored.checksum = label_checksum(stored, texts.data);
    text_add_bytes(out, &stored, sizeof stored);
    text_add_bytes(out, texts.data, texts.length);
    text_free(&texts);
}

Journal *journal_create(const char *path, const JournalLabel *label, Arena *arena,
                        Diagnostics *diag) {
    unlink(path);
    Journal *journal = open_file(path, O_RDWR | O_CREAT | O_EXCL, arena, diag);
    if (!journal) return NULL;
    journal->label = *label;
    memcpy(journal->release, label->identity.release, RELEASE_SIZE);
    add_label(&journal->waiting, label);
    journal->first_block = journal->waiting.length;
    if (journal_flush(journal, diag)) return journal;
    journal_close(journal);
    unlink(path);
    return NULL;
}

// False at the end of the file too, with errno 0.
static bool read_fully(int file, uint64_t offset, void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        errno = 0;
        const ssize_t got =
            pread(file, (char *)bytes + done, length - done, (off_t)(offset + done));
        if (got <= 0 && errno != EINTR) return false;
        if (got > 0) done += (size_t)got;
    }
    return true;
}

static bool split_texts(JournalLabel *label, const char *texts, size_t length, Arena *arena) {
    const char **list = NULL;
    int count = 0;
    for (const char *at = texts; at < texts + length; at += strlen(at) + 1) {
        *ARENA_PUSH(arena, list, count) = at;
    }
    if (count < FIXED_TEXTS) return false;
    label->directory = list[0];
    label->study_path = list[1];
    label->overrides = (Overrides){
        .cases = *list[2] ? list[2] : NULL,
        .sets = list + FIXED_TEXTS,
        .set_count = count - FIXED_TEXTS,
    };
    return true;
}

// Gives NULL, or what is wrong.
static const char *read_label(Journal *journal, Arena *arena) {
    StoredLabel stored;
    if (!read_fully(journal->file, 0, &stored, sizeof stored) ||
        memcmp(stored.magic, MAGIC, sizeof MAGIC) != 0) {
        return "is not a journal of sweep";
    }
    if (stored.version != JOURNAL_VERSION) return "is in a format of a later version of sweep";
    if (stored.text_bytes > LABEL_TEXT_LIMIT) return "is damaged";
    char *texts = ARENA_NEW(arena, char, stored.text_bytes + 1);
    if (!read_fully(journal->file, sizeof stored, texts, stored.text_bytes) ||
        stored.checksum != label_checksum(stored, texts) ||
        !split_texts(&journal->label, texts, stored.text_bytes, arena)) {
        return "is damaged";
    }
    journal->label.identity = stored.identity;
    memcpy(journal->release, stored.identity.release, RELEASE_SIZE);
    journal->label.shard_index = stored.shard_index;
    journal->label.shard_count = stored.shard_count;
    journal->first_block = journal->written = sizeof stored + stored.text_bytes;
    return NULL;
}

Journal *journal_open(const char *path, bool to_append, Arena *arena, Diagnostics *diag) {
    Journal *journal = open_file(path, to_append ? O_RDWR : O_RDONLY, arena, diag);
    const char *problem = journal ? read_label(journal, arena) : NULL;
    if (!problem) return journal;
    diag_error(diag, (Span){0}, "'%s' %s", path, problem);
    journal_close(journal);
    return NULL;
}

void journal_close(Journal *journal) {
    if (!journal || journal->file < 0) return;
    close(journal->file);
    journal->file = -1;
    text_free(&journal->waiting);
}

// NULL at the end, at damage, and (with errno set) after a fault.
static const BlockHeader *read_block(const Journal *journal, uint64_t file_size, Text *buffer) {
    enum { BLOCK_LIMIT = 1 << 26 };
    BlockHeader header;
    errno = 0;
    if (!read_fully(journal->file, journal->written, &header, sizeof header)) return NULL;
    const size_t size = block_size(&header);
    if (size > BLOCK_LIMIT || size > file_size - journal->written) return NULL;
    BlockHeader *block = (BlockHeader *)text_reserve(buffer, size);
    if (!read_fully(journal->file, journal->written, block, size)) return NULL;
    return block_is_intact(block) ? block : NULL;
}

bool journal_scan(Journal *journal, BlockVisitor visit, void *context, Diagnostics *diag) {
    struct stat status;
    if (fstat(journal->file, &status) != 0) return fail(journal, "read", diag);
    Text buffer = {0};
    for (const BlockHeader *block;
         (block = read_block(journal, (uint64_t)status.st_size, &buffer));) {
        if (block->count > 0) {
            visit(context, journal, journal->written, block);
        } else if (block->row_bytes == RELEASE_SIZE) {
            memcpy(journal->release, block + 1, RELEASE_SIZE);
        } else {
            journal->seconds += (double)block->first / 1000;
        }
        journal->written += block_size(block);
    }
    const bool sound = errno == 0 || fail(journal, "read", diag);
    text_free(&buffer);
    if (!sound || (fcntl(journal->file, F_GETFL) & O_ACCMODE) == O_RDONLY) return sound;
    if (strcmp(journal->release, SWEEP_VERSION) != 0) {
        const ReleaseBlock takeover = block_of_this_release();
        journal_append(journal, &takeover.header);
        memcpy(journal->release, takeover.release, RELEASE_SIZE);
    }
    const off_t end = (off_t)journal->written;
    return (ftruncate(journal->file, end) == 0 && lseek(journal->file, end, SEEK_SET) == end) ||
           fail(journal, "write", diag);
}

uint64_t journal_append(Journal *journal, const BlockHeader *block) {
    const uint64_t offset = journal->written + journal->waiting.length;
    text_add_bytes(&journal->waiting, block, block_size(block));
    return offset;
}

bool journal_flush(Journal *journal, Diagnostics *diag) {
    if (!file_write_fully(journal->file, journal->waiting.data, journal->waiting.length)) {
        return fail(journal, "write", diag);
    }
    journal->written += journal->waiting.length;
    text_clear(&journal->waiting);
    return true;
}

bool journal_sync(Journal *journal, Diagnostics *diag) {
    return journal_flush(journal, diag) &&
           (fdatasync(journal->file) == 0 || errno == EINVAL || fail(journal, "write", diag));
}

bool journal_read(const Journal *journal, uint64_t offset, void *bytes, size_t length,
                  Diagnostics *diag) {
    if (offset >= journal->written) {
        memcpy(bytes, journal->waiting.data + (offset - journal->written), length);
        return true;
    }
    if (read_fully(journal->file, offset, bytes, length)) return true;
    if (errno == 0) errno = ENODATA;
    return fail(journal, "read", diag);
}
