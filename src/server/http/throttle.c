#include "server/http/throttle.h"

#include "base/json.h"

enum {
    KEYS_MAX = 100000
};

struct Throttle {
    GMutex lock;
    json_t *paid_us; /* for each key, the time until which its requests so far are paid for */
};

Throttle *throttle_new(void)
{
    Throttle *throttle = g_new0(Throttle, 1);
    throttle->paid_us = json_object();
    return throttle;
}

void throttle_free(Throttle *throttle)
{
    json_decref(throttle->paid_us);
    g_free(throttle);
}

bool throttle_take(Throttle *throttle, const char *key, Pace pace)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&throttle->lock);
    gint64 now_us = g_get_monotonic_time(),
           paid_us = MAX(json_get_integer(throttle->paid_us, key), now_us) + pace.interval_us;
    if (paid_us - now_us > pace.burst * pace.interval_us)
        return false;
    if (json_object_size(throttle->paid_us) >= KEYS_MAX)
        json_object_clear(throttle->paid_us);
    json_object_set_new(throttle->paid_us, key, json_integer(paid_us));
    return true;
}
