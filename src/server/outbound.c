#include "server/outbound.h"

#include "forge/reach.h"
#include "policy/host_pattern.h"

#include <curl/curl.h>

void outcome_clear(Outcome *outcome)
{
    json_decref(outcome->body);
}

static size_t take_body(char *data, size_t size G_GNUC_UNUSED, size_t len, void *body)
{
    return g_string_append_len(body, data, (gssize)len)->len > OUTBOUND_BYTES_MAX ? 0 : len;
}

Outcome outbound_send(const Server *server, const char *url, const char *const *fields,
                      const char *body)
{
    g_auto(Reach) reach = {0};
    g_auto(GStrv) parts = g_strsplit(url, "/", 4);
    HostPattern place;
    if (!g_str_has_prefix(url, "https://") || !host_pattern_parse(parts[2], &place, NULL) ||
        !reach_init(&reach, server->forge.settings, server->dir, NULL))
        return (Outcome){.problem = "its address or the settings for reaching it are wrong"};
    g_autoptr(GString) reply = g_string_new(NULL);
    struct curl_slist *mappings = reach_prepare(&reach, &place.host, place.port);
    struct curl_slist *lines = curl_slist_append(NULL, "Expect:");
    for (; *fields; fields++)
        lines = curl_slist_append(lines, *fields);
    curl_easy_setopt(reach.curl, CURLOPT_URL, url);
    curl_easy_setopt(reach.curl, CURLOPT_HTTPHEADER, lines);
    if (body)
        curl_easy_setopt(reach.curl, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(reach.curl, CURLOPT_TIMEOUT, (long)OUTBOUND_SECONDS);
    curl_easy_setopt(reach.curl, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(reach.curl, CURLOPT_WRITEDATA, reply);
    CURLcode result = curl_easy_perform(reach.curl);
    curl_slist_free_all(lines);
    curl_slist_free_all(mappings);
    long sent_bytes = 0;
    curl_off_t after_s = 0;
    curl_easy_getinfo(reach.curl, CURLINFO_REQUEST_SIZE, &sent_bytes);
    curl_easy_getinfo(reach.curl, CURLINFO_RETRY_AFTER, &after_s);
    Outcome outcome = {0, curl_easy_strerror(result), sent_bytes > 0, (long)after_s,
                       json_parse(span_of_string(reply), NULL)};
    if (result == CURLE_OK)
        curl_easy_getinfo(reach.curl, CURLINFO_RESPONSE_CODE, &outcome.status);
    return outcome;
}
