/* The fixed topics for db_notify() and notifier_listen(). Servers that share a database exchange
 * these names, so the names must not change.
 *
 * Three kinds of id are topics too: a run's id when the run has a new event, a worker's id when one
 * of its runs has news, and a lease's hash when a preview tunnel for that lease becomes free. */
#pragma once

#define TOPIC_QUEUE "queue"               /* a run may be ready for a worker */
#define TOPIC_ADMISSION "admission"       /* a run waits for the server to ask GitHub about it */
#define TOPIC_REVOCATIONS "loans"         /* a worker's GitHub token is due to be revoked */
#define TOPIC_SLACK_FOLLOW "slack_follow" /* a thread may have news for Slack */
#define TOPIC_SLACK_OUTBOX "slack_outbox" /* a message is ready to be sent to Slack */
