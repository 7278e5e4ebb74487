/* A run's record: all that Postern remembers of one run. `postern show --json` prints it.
 *
 * record.c has the table that maps each field to its JSON member, and no other file reads or writes
 * those members. To add one, add a field here, a row there, and a line in the Record schema of
 * data/openapi.yaml and in docs/commands.md. state/record_file.h stores records, and record_facts.h
 * answers questions about them.
 *
 * A record owns its fields, as codec.h describes; set them with codec_set_text() and its kin. A
 * json_t field holds what another component wrote, and that component's header has its form. */
#pragma once

#include "model/codec.h"
#include "model/run_status.h"

enum {
    RECORD_FORMAT = 1
};

/* The repository that a run worked on, as it was at the start. change/commits/change_set.h explains
 * the commits. Every field is empty for a run with no repository. */
typedef struct {
    char *path;      /* the top of the user's work tree, or Postern's mirror */
    char *mirror_of; /* the URL, if `path` is a mirror */
    char *identity;  /* recognises the repository after a move; see workspace/location.h */
    char *head;      /* the user's HEAD; NULL before the first commit */
    char *branch;    /* NULL on a detached HEAD */
    char *base;      /* a private commit: `head` with the user's uncommitted work */
    char *checkout;  /* a private commit of the files that the run was given */
    json_t *refs;    /* the refs that the run was given: a map from name to commit */
    bool dirty;      /* the user had uncommitted work */
    char *store;     /* the git object directory in Postern's cache that holds those commits */
    char *mode;      /* how the files were provided: "overlay" or "copy" */
    json_t *extra;
} RunRepository;

/* One result of a run: a branch, stash, worktree, file or directory that it left. */
typedef struct {
    char *kind;
    char *name;
    char *tip;        /* its last commit; NULL for a file or directory */
    bool leftover;    /* `tip` is Postern's commit of what the run left uncommitted */
    json_t *findings; /* what could not be packed, in the form of the gate's findings */
    json_t *extra;
} RunResult;

/* Something that Postern left out, and why. */
typedef struct {
    char *name; /* for what was not kept */
    char *path; /* for what `apply` held back, or what waits */
    char *reason;
    json_t *extra;
} Omission;

/* An image or a video that the run made for people to look at. */
typedef struct {
    char *name;
    char *type; /* a media type */
    json_int_t bytes;
    char *stamp; /* changes whenever the run's file does */
    json_t *extra;
} RunArtifact;

typedef struct {
    json_int_t idle_ms;  /* how long its sandbox stays up unused; 0 if the run is no thread */
    json_int_t awake_ms; /* how long its sandboxes have been up, which the time limit counts */
    json_t *extra;
} RunThread;

/* Why a file's edit has not crossed between the user's work tree and a live run's. */
#define WAITS_CONFLICT "conflict"
#define WAITS_REFUSED "refused"   /* by the gate; with no path, the whole change */
#define WAITS_HELD "held_back"    /* it would destroy the user's uncommitted work */
#define WAITS_FORCE "needs_force" /* see change/work_tree/side_effects.h */
#define WAITS_BUSY "being_written"
#define WAITS_LARGE "too_large"
#define WAITS_EXTERNAL "external"     /* a submodule, or a file in Git LFS */
#define WAITS_UNWRITABLE "unwritable" /* in the run */

/* What `postern sync` and --live have done. change/synced_base.h explains most of it. */
typedef struct {
    bool live;          /* edits are being carried both ways, or were when the run ended */
    char *time;         /* when the user's edits were last carried in */
    char *head;         /* the user's HEAD when they were last looked for */
    char *branch;       /* the user's branch then */
    json_int_t stashes; /* how many stashes the user had then, or CODEC_UNSET */
    char *first_store;  /* the repository's `store` at the start, which the sandbox still has */
    char *pending;      /* a private commit of the edits that are on their way in */
    char **mixed;       /* files in which the user edited what the run had written */
    /* Two lists of file versions (change/commits/versions.h): the user's uncommitted work that they
     * have changed since, and the run's applied work that they have taken out. */
    char *earlier;
    char *withdrawn;
    GPtrArray *to_run;  /* of Omission: the user's edits that wait, each with a WAITS_ reason */
    GPtrArray *to_user; /* of Omission: the run's edits that wait */
    char *error;        /* why --live has paused or stopped */
    json_t *extra;
} RunSync;

/* Why Postern started a run of its own accord. */
typedef enum {
    PURPOSE_USERS, /* it did not: the user asked for this run */
    PURPOSE_SETUP,
    PURPOSE_REVIEW,
} RunPurpose;

typedef struct {
    json_int_t format;
    char *id;
    char *name;       /* see state/run_names.h; NULL if the run has none */
    RunStatus status; /* change it with record_set_status() */
    char *started;    /* as from record_now() */

    /* What was asked for. */
    char **command; /* with secret values starred out */
    char *prompt;   /* what `command` asked of the agent, or else what the earlier run did */
    RunPurpose purpose;
    RunThread thread;
    char *continues; /* the id of the run that this one follows up */
    char **parts;    /* the ids of the records of its further repositories */
    char *part_of;   /* in one of those records, the id of the run */
    RunRepository repository;
    json_t *setup; /* the layer that the setup command built; see workspace/layer.h */

    /* What the run was allowed. run/plan/run_policy.h fills these in. */
    char *agent;
    json_t *connection;   /* the "name" and "mode" of the agent's subscription */
    char **variables;     /* the names of those that were passed in */
    json_t *policy;       /* the network rules */
    char **allowed_later; /* those that `postern allow` added, as values of --allow */
    json_t *access;       /* what the run may do at the door */
    json_t *asks;         /* the rules whose requests wait for an approval */
    json_t *mcp;
    json_t *isolation;
    json_t *rootfs;
    json_t *settings; /* each other setting, with its origin */
    json_t *gate_settings;
    json_t *trust;
    char **warnings;
    json_t *forge;              /* how the forge was reached; see forge/client.h */
    json_t *limits;             /* NULL unless the sandbox was built */
    json_int_t exposed_secrets; /* how many secret values the run could read */
    char **exposed_variables;   /* the names of those that were in variables */

    /* How it went. Each of the three numbers is CODEC_UNSET until it is known. */
    json_int_t exit_code; /* Postern's own */
    json_int_t command_exit_code;
    json_int_t duration_ms;
    char *error; /* why Postern failed, or could not deliver the change */
    char *limit_reached;
    char **obstacles; /* what else of the sandbox was in its way; see run/monitor/obstacles.h */
    json_t *network;  /* see edge/network_counts.h */
    json_t *usage;    /* the agent's model requests and tokens */
    bool resumable;   /* its agent left a conversation that `postern resume` can continue */

    /* The run's change, and the verdict on it. change/judgement.h fills these in. */
    json_t *gate;    /* the gate's report; see gate/client.h */
    json_t *changes; /* the files and their line counts */
    char *tip;       /* the change's last commit; NULL if no change set is stored */
    char *from;      /* the commit that the change is measured from, if that is not the base */
    char *moved_to;  /* a commit of someone else's that the run checked out, pulled or reset to */
    json_int_t tip_time; /* the date of a `tip` that was made live, in seconds since 1970 */
    char **upstreams;    /* commits that the run fetched and that the origin confirmed */
    RunResult change_of; /* the kind and name of the branch or worktree that became the change */
    bool set_aside;      /* the user's uncommitted work may be in a stash or branch of the run's */
    GPtrArray *being_written; /* of Omission: files of a live run that the change lacks for now */
    bool secrets_unchecked;   /* the gate did not have the run's secret values to look for */
    char *unchecked_dir; /* where the run's files are, if no change set could be made of them */

    /* The run's other results. change/kept.h and state/artifacts.h fill these in. */
    GPtrArray *kept;               /* of RunResult */
    json_int_t left_behind;        /* how many of those are commits */
    GPtrArray *not_kept;           /* of Omission */
    json_int_t not_kept_omitted;   /* how many more there are than that list holds */
    GPtrArray *artifacts;          /* of RunArtifact */
    GPtrArray *artifacts_left_out; /* of Omission */

    /* What has been done with the change. */
    char *applied;        /* the time at which all of it was applied */
    char *applied_tip;    /* after a live or a partial apply: a commit of what is applied so far */
    char *applied_from;   /* `from`, as it was at that apply */
    GPtrArray *held_back; /* of Omission */
    char *forced;         /* the time at which a refusal was overridden */
    char *branch;         /* the local branch that was made of it */
    RunSync sync;
    json_t *publication; /* a copy of the ledger; see state/ledger.h */
    json_t *approvals;   /* a copy of the list from state/approval.h */

    json_t *extra;
} Record;

/* Sets of fields that are copied or written together. */
typedef enum {
    RECORD_POLICY = CODEC_GROUP_FIRST, /* what `postern policy` prints */
    RECORD_SHARED =
        RECORD_POLICY << 1,            /* what a further repository's record takes from the run's */
    RECORD_APPLY = RECORD_SHARED << 1, /* what an apply sets and an undo puts back */
    RECORD_TIP = RECORD_APPLY << 1,    /* `tip` alone */
    RECORD_LIVE = RECORD_TIP << 1,     /* what other commands set while the sandbox is up */

} RecordGroup;

/* For the record's lists, with codec_append() and codec_remove(). */
extern const Codec record_codec, run_result_codec, omission_codec, run_artifact_codec;

/* Returns the record of a run that is starting now, with no network use and no change. */
Record *record_new(const char *id);

/* For a run that has a repository: returns the record's, for the caller to fill in. */
RunRepository *record_add_repository(Record *record);

/* Fails for a damaged record, and for one of a later format, each with its own message. */
Record *record_from_json(const json_t *document, GError **error);
json_t *record_to_json(const Record *record);

/* Only the fields in `groups`, a sum of RecordGroup. record_from_part() reads the result back. */
json_t *record_part_to_json(const Record *record, unsigned groups);
Record *record_from_part(const json_t *part, GError **error);

/* The API's Changes object: the gate's report, the files changed, the tip and the base. */
json_t *record_changes_to_json(const Record *record);

Record *record_copy(const Record *record);

/* Overwrites the fields of `to` that are in `groups`, a sum of RecordGroup. */
void record_copy_part(Record *to, const Record *from, unsigned groups);

/* `record` may be NULL. */
void record_free(Record *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Record, record_free)

/* Fails, and changes nothing, unless run_status_may_change() allows the step. */
bool record_set_status(Record *record, RunStatus status, GError **error);

/* Adds an Omission with this name to one of the record's lists. */
void omissions_add(GPtrArray *list, const char *name, const char *reason);

/* Adds an Omission with this path to one of the record's lists. */
void omissions_add_path(GPtrArray *list, const char *path, const char *reason);

/* "setup" or "review"; NULL for PURPOSE_USERS. */
const char *run_purpose_name(RunPurpose purpose);

/* The time now, in UTC, as the JSON string "2000-01-01T00:00:00Z". */
json_t *record_now(void);

/* Sets a text field to that time. */
void record_set_now(char **field);
