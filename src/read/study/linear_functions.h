// [linearize], and the measure functions that use the linearised model.
#ifndef SWEEP_READ_STUDY_LINEAR_FUNCTIONS_H
#define SWEEP_READ_STUDY_LINEAR_FUNCTIONS_H

#include "read/study/reader.h"

// Before any measure.
void read_linearize(Reader *reader, Entries entries);
// After the last formula has been lowered.
void finish_linearization(Reader *reader);

// The k of a call such as mode(k).
ExprId read_rank(Reader *reader, const Scope *scope, const Tree *call);

Value lower_mode(Reader *reader, const Scope *scope, const Tree *call);
Value lower_damping(Reader *reader, const Scope *scope, const Tree *call);
Value lower_pole(Reader *reader, const Scope *scope, const Tree *call);
Value lower_growth(Reader *reader, const Scope *scope, const Tree *call);
Value lower_gain(Reader *reader, const Scope *scope, const Tree *call);
Value lower_phase(Reader *reader, const Scope *scope, const Tree *call);
Value lower_peak_gain(Reader *reader, const Scope *scope, const Tree *call);
Value lower_bandwidth(Reader *reader, const Scope *scope, const Tree *call);
Value lower_gain_margin(Reader *reader, const Scope *scope, const Tree *call);
Value lower_phase_margin(Reader *reader, const Scope *scope, const Tree *call);
Value lower_jacobian(Reader *reader, const Scope *scope, const Tree *call);
Value lower_linear(Reader *reader, const Scope *scope, const Tree *call);

void linearize_for_plot(Reader *reader, const Tree *call);

// The output and the input that a call's first two arguments name.
typedef struct LinearChannel {
    int output, input;
    OpenDimension dimension; // of the gain
} LinearChannel;

LinearChannel read_channel(Reader *reader, const Scope *scope, const Tree *call);

#endif
