/*
 * Probing a hashed subquery a batch at a time.
 *
 * The server runs the subquery, for the first row that needs it, and so raises its errors in their turn. Once enough
 * rows have waited to pay for that, its table is copied to one of the library's.
 */
#ifndef HEAPSCAN_PIPELINE_MEMBERSHIP_H
#define HEAPSCAN_PIPELINE_MEMBERSHIP_H

#include "pipeline/evaluation.h"

/* Answers those of `wanted` that it can. */
extern void supply_membership(const Evaluation *evaluation, const HostCall *call, uint64 wanted);

/* For a rescan. */
extern void restart_memberships(const Evaluation *evaluation);

#endif
