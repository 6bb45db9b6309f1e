// FMUs of the model in plant/: m x'' = F - k x - c x' - m g, from x = 1 m, with k = 4 and m = 1.
#ifndef SWEEP_TESTS_SUPPORT_SAMPLE_FMU_H
#define SWEEP_TESTS_SUPPORT_SAMPLE_FMU_H

#include <stddef.h>

typedef struct ZipMember {
    const char *name;
    const char *bytes;
    size_t length;
} ZipMember;

enum { SAMPLE_DESCRIPTION, SAMPLE_BINARY, SAMPLE_RESOURCE, SAMPLE_MEMBERS };

// Of FMI 2 or 3, with room for one more.
ZipMember *sample_fmu_members(int version);
// Replaces the first occurrence, which must exist.
void member_replace(ZipMember *member, const char *old, const char *fresh);
// Into the scratch folder.
void zip_write(const char *name, const ZipMember *members, int count);
void sample_fmu_write(const char *name, int version);

#endif
