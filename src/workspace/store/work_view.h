/* x */
#pragma once

#include "workspace/store/status.h"
#include "workspace/store/store.h"

typedef struct {
    const Store *store;
    const Status *status;
    Entries *external;
    const char *history_view;
    bool is_minimal;
} WorkViewRequest;

typedef struct {
    char *base;
    char *checkout;
    char *view;
    bool is_dirty;
} WorkView;

bool work_view_make(const WorkViewRequest *request, WorkView *made, GError **error);
