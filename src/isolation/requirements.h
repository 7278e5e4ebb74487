/* What a run's own kernel takes from this machine. */
#pragma once

#include "policy/config/isolation.h"

#include <sys/types.h>

#include <sys/stat.h>

#define EQUIPMENT_KVM "/dev/kvm"

typedef struct {
    char **programs; /* as in Order */
    char *kernel;    /* these three are a VM's */
    char *modules;
    struct stat kvm;
} Equipment;

/* Starts nothing, and opens no device. */
bool equipment_find(const Isolation *isolation, Equipment *equipment, GError **error);

void equipment_clear(Equipment *equipment);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Equipment, equipment_clear)
