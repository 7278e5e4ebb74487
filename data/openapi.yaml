openapi: 3.1.0
info:
  title: Postern
  version: "1"
  license: {name: Apache-2.0, identifier: Apache-2.0}
  description: >-
    The server routes, authorizes and checks each request by this document. x-action is the action
    that an operation needs; "member" is any valid token, and "public" none. With x-only, the run
    must be the caller's own: "manager" lets run:manage stand in for that, and "creator" does not.
    x-audit lists the members of the request that the audit log keeps. What the caller may not read
    gives 404. Times are milliseconds since the epoch. A member with no value is left out. Later
    releases may add members to a reply.
security:
  - token: []
  - session: []
paths:
  /:
    get:
      operationId: get_dashboard
      summary: The dashboard
      x-action: public
      security: []
      responses:
        "200":
          description: Done
          content: {text/html: {}}
        default: {$ref: "#/components/responses/Problem"}
  /assets/{asset}:
    parameters:
      - $ref: "#/components/parameters/asset"
    get:
      operationId: get_asset
      summary: A file of the dashboard
      x-action: public
      security: []
      responses:
        "200":
          description: Done
          content: {"*/*": {}}
        default: {$ref: "#/components/responses/Problem"}
  /auth/github:
    get:
      operationId: begin_oauth
      summary: Sends a browser to GitHub, to sign in
      x-action: public
      security: []
      parameters:
        - $ref: "#/components/parameters/workspace"
      responses:
        "303":
          description: See its Location
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /auth/github/callback:
    get:
      operationId: finish_oauth
      summary: "Where GitHub sends it back. It goes on to /, or to /#/sign-in?problem=CODE"
      x-action: public
      security: []
      responses:
        "303":
          description: See its Location
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /shared/{link}:
    parameters:
      - $ref: "#/components/parameters/link"
    get:
      operationId: get_shared
      summary: An artifact, for whoever has its link
      x-action: public
      security: []
      responses:
        "200":
          description: Done
          content: {"image/*": {}, "video/*": {}}
        "206":
          description: The range that was asked for
          content: {"image/*": {}, "video/*": {}}
        default: {$ref: "#/components/responses/Problem"}
  /healthz:
    get:
      operationId: health
      summary: Whether the server and its database answer
      x-action: public
      security: []
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        default: {$ref: "#/components/responses/Problem"}
  /metrics:
    get:
      operationId: metrics
      summary: Counts for Prometheus
      x-action: metrics:read
      responses:
        "200":
          description: Done
          content: {text/plain: {}}
        default: {$ref: "#/components/responses/Problem"}
  /webhooks/github:
    post:
      operationId: webhook
      summary: A delivery from GitHub, signed in X-Hub-Signature-256
      x-action: public
      security: []
      x-bytes: 26214400
      requestBody: {content: {"*/*": {}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Delivery"}}}
        default: {$ref: "#/components/responses/Problem"}
  /webhooks/slack/{team}/events:
    parameters:
      - $ref: "#/components/parameters/team"
    post:
      operationId: slack_event
      summary: An event from Slack, for the workspace of that name
      x-action: public
      security: []
      requestBody: {content: {"*/*": {}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /webhooks/slack/{team}/actions:
    parameters:
      - $ref: "#/components/parameters/team"
    post:
      operationId: slack_action
      summary: A button that was pressed in Slack
      x-action: public
      security: []
      requestBody: {content: {"*/*": {}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/openapi.json:
    get:
      operationId: describe
      summary: This document
      x-action: public
      security: []
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/session:
    get:
      operationId: describe_site
      summary: How one signs in here, and what there is
      x-action: public
      security: []
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Site"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: sign_in
      summary: Gives the dashboard a cookie in place of this token
      x-action: member
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: sign_out
      summary: Ends the cookie's session
      x-action: member
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/me:
    get:
      operationId: me
      summary: Whose token this is, and what it may do
      x-action: member
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Me"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/workspaces:
    get:
      operationId: list_workspaces
      summary: Every workspace
      x-action: server:admin
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/WorkspacePage"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: create_workspace
      summary: Makes a workspace, its owner and a token for them
      x-action: server:admin
      x-audit: [name]
      parameters:
        - $ref: "#/components/parameters/idempotency"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/NewWorkspace"}}}
      responses:
        "201":
          description: Made
          content: {application/json: {schema: {$ref: "#/components/schemas/MadeWorkspace"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/workspace/restrict:
    get:
      operationId: get_restrict
      summary: The agents and repositories that need a grant
      x-action: member:write
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Restrict"}}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: set_restrict
      summary: Replaces those lists
      x-action: workspace:write
      x-audit: [agents, repos]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Restrict"}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Restrict"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/workspace/policy:
    get:
      operationId: get_policy
      summary: What the workspace allows
      x-action: member
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Policy"}}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: set_policy
      summary: Replaces that
      x-action: workspace:write
      x-audit: [share_artifacts]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Policy"}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Policy"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/slack:
    get:
      operationId: get_slack
      summary: The workspace's Slack app; never a secret
      x-action: secret:read
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Slack"}}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: set_slack
      summary: Connects it
      x-action: workspace:write
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/NewSlack"}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Slack"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: delete_slack
      summary: Disconnects it
      x-action: workspace:write
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/slack/channels:
    get:
      operationId: list_slack_channels
      summary: The Slack channels that it answers in
      x-action: project:read
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/SlackChannelPage"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/slack/channels/{place}:
    parameters:
      - $ref: "#/components/parameters/place"
    put:
      operationId: set_slack_channel
      summary: Says what a Slack channel's threads work on
      x-action: project:write
      x-audit: [channel, repository, project, agent, publish]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/NewSlackChannel"}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/SlackChannel"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: delete_slack_channel
      summary: Stops answering there
      x-action: project:write
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/installations:
    get:
      operationId: list_installations
      summary: The installations of the GitHub App
      x-action: server:admin
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/InstallationPage"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/installations/{number}:
    parameters:
      - $ref: "#/components/parameters/number"
    put:
      operationId: bind_installation
      summary: Gives an installation to a workspace
      x-action: server:admin
      x-audit: [workspace]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Binding"}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Installation"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/webhook-secret:
    put:
      operationId: set_webhook_secret
      summary: Stores the secret that deliveries are signed with
      x-action: server:admin
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/WebhookSecret"}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/keys/rotate:
    post:
      operationId: rotate_keys
      summary: Puts every secret under a new key
      x-action: server:admin
      parameters:
        - $ref: "#/components/parameters/idempotency"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Rotation"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/audit:
    get:
      operationId: list_audit
      summary: Each change and each refusal in the workspace
      x-action: audit:read
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/AuditEntryPage"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/members:
    get:
      operationId: list_members
      summary: The members
      x-action: member:read
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/MemberPage"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: create_member
      summary: Adds a member
      x-action: member:write
      x-audit: [name, role, grants, github_id, slack_id]
      parameters:
        - $ref: "#/components/parameters/idempotency"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/NewMember"}}}
      responses:
        "201":
          description: Made
          content: {application/json: {schema: {$ref: "#/components/schemas/Member"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/members/{member}:
    parameters:
      - $ref: "#/components/parameters/member"
    patch:
      operationId: update_member
      summary: Changes a member
      x-action: member:write
      x-audit: [role, grants, github_id, slack_id]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/MemberChange"}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Member"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: delete_member
      summary: Removes a member, and ends their tokens and runs
      x-action: member:write
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/tokens:
    get:
      operationId: list_tokens
      summary: "Your tokens, or with member:write everyone's"
      x-action: token:write
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/TokenPage"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: create_token
      summary: Makes a token, which is shown this once
      x-action: token:write
      x-audit: [name, member, grants, origin]
      parameters:
        - $ref: "#/components/parameters/idempotency"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/NewToken"}}}
      responses:
        "201":
          description: Made
          content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/tokens/{token}:
    parameters:
      - $ref: "#/components/parameters/token"
    delete:
      operationId: delete_token
      summary: Ends a token
      x-action: token:write
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/projects:
    get:
      operationId: list_projects
      summary: The projects
      x-action: project:read
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/ProjectPage"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: create_project
      summary: Makes a project
      x-action: project:write
      x-audit: [name, options]
      parameters:
        - $ref: "#/components/parameters/idempotency"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/NewProject"}}}
      responses:
        "201":
          description: Made
          content: {application/json: {schema: {$ref: "#/components/schemas/Project"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/projects/{project}:
    parameters:
      - $ref: "#/components/parameters/project"
    get:
      operationId: get_project
      summary: One project
      x-action: project:read
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Project"}}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: update_project
      summary: Replaces its options
      x-action: project:write
      x-audit: [options]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/ProjectChange"}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Project"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: delete_project
      summary: Removes a project that has no repository and no active run
      x-action: project:write
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/repositories:
    get:
      operationId: list_repositories
      summary: The repositories
      x-action: project:read
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/RepositoryPage"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: create_repository
      summary: Onboards a repository
      x-action: repo:write
      x-audit: [name, project]
      parameters:
        - $ref: "#/components/parameters/idempotency"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/NewRepository"}}}
      responses:
        "201":
          description: Made
          content: {application/json: {schema: {$ref: "#/components/schemas/Repository"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/repositories/{owner}/{name}:
    parameters:
      - $ref: "#/components/parameters/owner"
      - $ref: "#/components/parameters/name"
    get:
      operationId: get_repository
      summary: One repository
      x-action: project:read
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Repository"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: delete_repository
      summary: Takes a repository off, and stops its runs
      x-action: repo:write
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/repositories/{owner}/{name}/credential:
    parameters:
      - $ref: "#/components/parameters/owner"
      - $ref: "#/components/parameters/name"
    get:
      operationId: get_credential
      summary: What GitHub grants for it; never a token
      x-action: credential:read
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Credential"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/repositories/{owner}/{name}/issues/{number}/ship:
    parameters:
      - $ref: "#/components/parameters/owner"
      - $ref: "#/components/parameters/name"
      - $ref: "#/components/parameters/number"
    post:
      operationId: ship
      summary: Runs the coding agent on an issue, and opens a pull request
      x-action: run:write
      parameters:
        - $ref: "#/components/parameters/idempotency"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Shipment"}}}
      responses:
        "201":
          description: Made
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/repositories/{owner}/{name}/pulls/{number}/review:
    parameters:
      - $ref: "#/components/parameters/owner"
      - $ref: "#/components/parameters/name"
      - $ref: "#/components/parameters/number"
    post:
      operationId: review
      summary: Reviews a pull request
      x-action: run:write
      parameters:
        - $ref: "#/components/parameters/idempotency"
      responses:
        "201":
          description: Made
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/runs:
    get:
      operationId: list_runs
      summary: Runs of every kind
      x-action: run:read
      parameters:
        - $ref: "#/components/parameters/status"
        - $ref: "#/components/parameters/kind"
        - $ref: "#/components/parameters/repository"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/RunPage"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: create_run
      summary: Queues a run of a command or a prompt
      x-action: run:write
      parameters:
        - $ref: "#/components/parameters/idempotency"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/NewRun"}}}
      responses:
        "201":
          description: Made
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/runs/{run}:
    parameters:
      - $ref: "#/components/parameters/run"
    get:
      operationId: get_run
      summary: One run, with its record
      x-action: run:read
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: delete_run
      summary: Removes a run that has ended
      x-action: run:write
      x-only: manager
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/runs/{run}/cancel:
    parameters:
      - $ref: "#/components/parameters/run"
    post:
      operationId: cancel_run
      summary: Kills it, or takes it off the queue
      x-action: run:write
      x-only: manager
      parameters:
        - $ref: "#/components/parameters/idempotency"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/runs/{run}/events:
    parameters:
      - $ref: "#/components/parameters/run"
    get:
      operationId: get_events
      summary: Its events from the start, or from Last-Event-ID, until it ends
      x-action: run:read
      parameters:
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: Done
          content: {text/event-stream: {}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/runs/{run}/log:
    parameters:
      - $ref: "#/components/parameters/run"
    get:
      operationId: get_log
      summary: What it printed
      x-action: run:read
      responses:
        "200":
          description: Done
          content: {application/octet-stream: {}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/runs/{run}/network:
    parameters:
      - $ref: "#/components/parameters/run"
    get:
      operationId: get_network
      summary: Its network decisions, one on each line
      x-action: run:read
      responses:
        "200":
          description: Done
          content: {application/jsonl: {}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/runs/{run}/changes:
    parameters:
      - $ref: "#/components/parameters/run"
    get:
      operationId: get_changes
      summary: Its change set and the gate's verdict
      x-action: run:read
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Changes"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/runs/{run}/patch:
    parameters:
      - $ref: "#/components/parameters/run"
    get:
      operationId: get_patch
      summary: The patch, also of a refused change
      x-action: run:read
      responses:
        "200":
          description: Done
          content: {application/octet-stream: {}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/runs/{run}/publication:
    parameters:
      - $ref: "#/components/parameters/run"
    get:
      operationId: get_publication
      summary: Its pushes and its pull request
      x-action: run:read
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Publication"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: publish
      summary: Queues a run that publishes its change
      x-action: run:publish
      x-only: manager
      x-audit: [branch, base]
      parameters:
        - $ref: "#/components/parameters/idempotency"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Wanted"}}}
      responses:
        "201":
          description: Made
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/runs/{run}/credential:
    parameters:
      - $ref: "#/components/parameters/run"
    post:
      operationId: change_credential
      summary: Replaces its GitHub token, or cuts it off
      x-action: run:write
      x-only: manager
      x-audit: [action]
      parameters:
        - $ref: "#/components/parameters/idempotency"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/CredentialChange"}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/runs/{run}/artifacts:
    parameters:
      - $ref: "#/components/parameters/run"
    get:
      operationId: list_artifacts
      summary: Its images and videos
      x-action: run:read
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/ArtifactPage"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/artifacts/{artifact}:
    parameters:
      - $ref: "#/components/parameters/artifact"
    get:
      operationId: get_artifact
      summary: One of them; it takes a Range
      x-action: run:read
      responses:
        "200":
          description: Done
          content: {"image/*": {}, "video/*": {}}
        "206":
          description: The range that was asked for
          content: {"image/*": {}, "video/*": {}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/artifacts/{artifact}/shares:
    parameters:
      - $ref: "#/components/parameters/artifact"
    get:
      operationId: list_shares
      summary: Its links that are alive; never an address
      x-action: run:read
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/SharePage"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: create_share
      summary: Makes a link that needs no sign-in, and is shown this once
      x-action: run:publish
      x-only: manager
      responses:
        "201":
          description: Made
          content: {application/json: {schema: {$ref: "#/components/schemas/Share"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/shares/{share}:
    parameters:
      - $ref: "#/components/parameters/share"
    delete:
      operationId: delete_share
      summary: Ends a link
      x-action: run:write
      x-only: manager
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/threads:
    get:
      operationId: list_threads
      summary: The threads
      x-action: run:read
      parameters:
        - $ref: "#/components/parameters/status"
        - $ref: "#/components/parameters/repository"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/RunPage"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: create_thread
      summary: Starts a thread, perhaps from a conversation that was held elsewhere
      x-action: run:write
      x-bytes: 8388608
      parameters:
        - $ref: "#/components/parameters/idempotency"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/NewThread"}}}
      responses:
        "201":
          description: Made
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/threads/{thread}/exec:
    parameters:
      - $ref: "#/components/parameters/thread"
    post:
      operationId: exec
      summary: Queues a command, and wakes the thread
      x-action: run:write
      x-only: creator
      parameters:
        - $ref: "#/components/parameters/idempotency"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/NewCommand"}}}
      responses:
        "201":
          description: Made
          content: {application/json: {schema: {$ref: "#/components/schemas/Command"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/threads/{thread}/exec/{number}:
    parameters:
      - $ref: "#/components/parameters/thread"
      - $ref: "#/components/parameters/number"
    get:
      operationId: get_command
      summary: One command, with the first MiB of each stream
      x-action: run:read
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Command"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/threads/{thread}/exec/{number}/cancel:
    parameters:
      - $ref: "#/components/parameters/thread"
      - $ref: "#/components/parameters/number"
    post:
      operationId: cancel_command
      summary: Kills one command
      x-action: run:write
      x-only: manager
      parameters:
        - $ref: "#/components/parameters/idempotency"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Command"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/threads/{thread}/messages:
    parameters:
      - $ref: "#/components/parameters/thread"
    get:
      operationId: list_messages
      summary: The conversation, oldest first
      x-action: run:read
      parameters:
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Messages"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: say
      summary: Queues a message to the thread's agent
      x-action: run:write
      x-only: creator
      parameters:
        - $ref: "#/components/parameters/idempotency"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/NewMessage"}}}
      responses:
        "201":
          description: Made
          content: {application/json: {schema: {$ref: "#/components/schemas/Command"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/threads/{thread}/stop:
    parameters:
      - $ref: "#/components/parameters/thread"
    post:
      operationId: stop_thread
      summary: Ends it for good, and keeps its change
      x-action: run:write
      x-only: manager
      parameters:
        - $ref: "#/components/parameters/idempotency"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/threads/{thread}/previews:
    parameters:
      - $ref: "#/components/parameters/thread"
    get:
      operationId: list_previews
      summary: Its ports that are served
      x-action: run:read
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/PreviewPage"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: create_preview
      summary: Serves one of its ports, on an origin of its own
      x-action: run:write
      x-only: creator
      x-audit: [port]
      parameters:
        - $ref: "#/components/parameters/idempotency"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/NewPreview"}}}
      responses:
        "201":
          description: Made
          content: {application/json: {schema: {$ref: "#/components/schemas/Preview"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/previews/{preview}:
    parameters:
      - $ref: "#/components/parameters/preview"
    delete:
      operationId: delete_preview
      summary: Stops serving it
      x-action: run:write
      x-only: manager
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/previews/{preview}/credential:
    parameters:
      - $ref: "#/components/parameters/preview"
    post:
      operationId: enter_preview
      summary: For the dashboard an address that opens it once; for an integration a gateway credential
      x-action: run:read
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/PreviewEntry"}}}
      responses:
        "201":
          description: Made
          content: {application/json: {schema: {$ref: "#/components/schemas/PreviewCredential"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/approvals:
    get:
      operationId: list_approvals
      summary: The operations that wait
      x-action: run:read
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/ApprovalPage"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/approvals/{approval}:
    parameters:
      - $ref: "#/components/parameters/approval"
    post:
      operationId: decide
      summary: Approves or denies one
      x-action: approval:write
      x-only: manager
      x-audit: [approved]
      parameters:
        - $ref: "#/components/parameters/idempotency"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Decision"}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Approval"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/secrets:
    get:
      operationId: list_secrets
      summary: Variables and model keys; never a value
      x-action: secret:read
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/EntryPage"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: set_secret
      summary: Stores or replaces one
      x-action: secret:write
      x-audit: [name, scope, hosts]
      parameters:
        - $ref: "#/components/parameters/idempotency"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/NewSecret"}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Entry"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/secrets/{secret}:
    parameters:
      - $ref: "#/components/parameters/secret"
    delete:
      operationId: delete_secret
      summary: Removes one
      x-action: secret:write
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/connections:
    get:
      operationId: list_connections
      summary: The logins of subscriptions
      x-action: secret:read
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/EntryPage"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: set_connection
      summary: Stores one
      x-action: secret:write
      x-audit: [name, agent, member]
      parameters:
        - $ref: "#/components/parameters/idempotency"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/NewConnection"}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Entry"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/connections/{connection}:
    parameters:
      - $ref: "#/components/parameters/connection"
    delete:
      operationId: delete_connection
      summary: Removes one
      x-action: secret:write
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/mcp:
    get:
      operationId: list_mcp
      summary: The MCP servers
      x-action: mcp:read
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/EntryPage"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: set_mcp
      summary: Stores or replaces one
      x-action: mcp:write
      x-audit: [name, scope]
      parameters:
        - $ref: "#/components/parameters/idempotency"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/NewMcp"}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Entry"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/mcp/{mcp}:
    parameters:
      - $ref: "#/components/parameters/mcp"
    delete:
      operationId: delete_mcp
      summary: Removes one
      x-action: mcp:write
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /history/v1/threads:
    get:
      operationId: recall_threads
      summary: The other conversations of the run's project
      x-action: history
      parameters:
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Recollection"}}}
        default: {$ref: "#/components/responses/Problem"}
  /history/v1/threads/{other}:
    parameters:
      - $ref: "#/components/parameters/other"
    get:
      operationId: recall_messages
      summary: The messages of one
      x-action: history
      parameters:
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Recollection"}}}
        default: {$ref: "#/components/responses/Problem"}
  /history/v1/mcp:
    post:
      operationId: recall_mcp
      summary: The same two as MCP tools, over streamable HTTP
      x-action: history
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/worker/claim:
    post:
      operationId: claim
      summary: "For workers: waits for a run, and leases it"
      x-action: worker:run
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Claim"}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/worker/heartbeat:
    post:
      operationId: heartbeat
      summary: "For workers: renews leases, and waits for news of them"
      x-action: worker:run
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Heartbeat"}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/leases/{lease}/report:
    parameters:
      - $ref: "#/components/parameters/lease"
    post:
      operationId: report
      summary: "For workers: what has happened"
      x-action: lease
      x-bytes: 16777216
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Report"}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/leases/{lease}/files/{file}:
    parameters:
      - $ref: "#/components/parameters/lease"
      - $ref: "#/components/parameters/file"
    get:
      operationId: get_file
      summary: "For workers: a file of the last checkpoint"
      x-action: lease
      responses:
        "200":
          description: Done
          content: {application/octet-stream: {}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/leases/{lease}/issuer:
    parameters:
      - $ref: "#/components/parameters/lease"
    post:
      operationId: issue
      summary: "For workers: a credential for this run"
      x-action: lease
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Errand"}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/leases/{lease}/conduit:
    parameters:
      - $ref: "#/components/parameters/lease"
    get:
      operationId: open_conduit
      summary: "For workers: a connection for previews, by Upgrade"
      x-action: lease
      responses:
        "101":
          description: Switched
        default: {$ref: "#/components/responses/Problem"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
    session: {type: apiKey, in: cookie, name: __Host-postern}
  responses:
    Problem:
      description: Refused, or failed
      content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}
  parameters:
    approval: {name: approval, in: path, required: true, schema: {type: string}}
    connection: {name: connection, in: path, required: true, schema: {type: string}}
    file: {name: file, in: path, required: true, schema: {type: string}}
    lease: {name: lease, in: path, required: true, schema: {type: string}}
    mcp: {name: mcp, in: path, required: true, schema: {type: string}}
    member: {name: member, in: path, required: true, schema: {type: string}}
    name: {name: name, in: path, required: true, schema: {type: string}}
    number: {name: number, in: path, required: true, schema: {type: integer}}
    other: {name: other, in: path, required: true, schema: {type: string}}
    owner: {name: owner, in: path, required: true, schema: {type: string}}
    project: {name: project, in: path, required: true, schema: {type: string}}
    run: {name: run, in: path, required: true, schema: {type: string}}
    secret: {name: secret, in: path, required: true, schema: {type: string}}
    thread: {name: thread, in: path, required: true, schema: {type: string}}
    token: {name: token, in: path, required: true, schema: {type: string}}
    artifact: {name: artifact, in: path, required: true, schema: {type: string}}
    asset: {name: asset, in: path, required: true, schema: {type: string}}
    link: {name: link, in: path, required: true, schema: {type: string}}
    place: {name: place, in: path, required: true, schema: {type: string}}
    preview: {name: preview, in: path, required: true, schema: {type: string}}
    share: {name: share, in: path, required: true, schema: {type: string}}
    team: {name: team, in: path, required: true, schema: {type: string}}
    workspace: {name: workspace, in: query, schema: {type: string}}
    after: {name: after, in: query, schema: {type: string}, description: The last page's "next"}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 50}}
    status: {name: status, in: query, schema: {type: string}}
    kind: {name: kind, in: query, schema: {type: string}}
    repository: {name: repository, in: query, schema: {type: string}}
    idempotency: {name: Idempotency-Key, in: header, schema: {type: string, maxLength: 200}}
  schemas:
    Object: {type: object}
    Name: {type: string, pattern: "^[a-z0-9][a-z0-9._-]{0,63}$"}
    RepositoryName: {type: string, pattern: "^[A-Za-z0-9._-]{1,100}/[A-Za-z0-9._-]{1,100}$"}
    Branch: {type: string, minLength: 1, maxLength: 244}
    Words: {type: array, maxItems: 200, items: {type: string, minLength: 1, maxLength: 300}}
    Argv: {type: array, minItems: 1, maxItems: 1000, items: {type: string, maxLength: 30000}}
    Prompt: {type: string, minLength: 1, maxLength: 200000}
    Role: {type: string, enum: [owner, admin, member]}
    Settings:
      type: object
      description: Keys of the config, such as "limits.memory", each with a value or a list of values
      maxProperties: 60
    Problem:
      type: object
      required: [error]
      properties:
        error: {type: object, required: [code, message], properties: {code: {type: string}, message: {type: string}}}
    Health:
      type: object
      required: [status, version]
      properties:
        status: {type: string}
        version: {type: string}
    Delivery:
      type: object
      required: [outcome]
      properties:
        outcome: {type: string, enum: [queued, noted, duplicate, ignored, rejected]}
        reason: {type: string}
        run: {type: string}
    Grants:
      type: object
      additionalProperties: false
      properties:
        actions: {$ref: "#/components/schemas/Words"}
        repos: {$ref: "#/components/schemas/Words"}
        channels: {$ref: "#/components/schemas/Words"}
    Restrict:
      type: object
      additionalProperties: false
      properties:
        agents: {$ref: "#/components/schemas/Words"}
        repos: {type: array, maxItems: 2000, items: {$ref: "#/components/schemas/RepositoryName"}}
    Me:
      type: object
      required: [workspace, member, role, actions]
      properties:
        workspace: {type: string}
        member: {type: string}
        role: {$ref: "#/components/schemas/Role"}
        actions: {type: array, items: {type: string}}
    Site:
      type: object
      required: [signed_in, github, previews, local, version]
      properties:
        signed_in: {type: boolean, description: Whether the request has a live session or token}
        github: {type: boolean, description: Whether /auth/github works}
        previews: {type: boolean}
        local: {type: boolean, description: It is `postern ui`}
        version: {type: string}
    Policy:
      type: object
      additionalProperties: false
      properties:
        share_artifacts: {type: boolean}
    SlackId: {type: string, pattern: "^([A-Z][A-Z0-9]{1,30})?$", description: Empty for none}
    Slack:
      type: object
      required: [connected]
      properties:
        connected: {type: boolean}
        team: {type: string}
        team_id: {type: string}
        bot_user_id: {type: string}
    NewSlack:
      type: object
      additionalProperties: false
      required: [bot_token, signing_secret]
      properties:
        bot_token: {type: string, pattern: "^[!-~]{10,500}$"}
        signing_secret: {type: string, pattern: "^[!-~]{16,500}$"}
    NewSlackChannel:
      type: object
      additionalProperties: false
      required: [channel]
      properties:
        channel: {$ref: "#/components/schemas/Name"}
        repository: {$ref: "#/components/schemas/RepositoryName"}
        project: {$ref: "#/components/schemas/Name"}
        agent: {type: string, maxLength: 64}
        publish: {type: boolean}
    SlackChannel:
      type: object
      required: [id, channel]
      properties:
        id: {type: string, description: Slack's}
        channel: {type: string, description: Its name in grants and scopes}
        repository: {type: string}
        project: {type: string}
        agent: {type: string}
        publish: {type: boolean}
    Workspace:
      type: object
      required: [id, name]
      properties:
        id: {type: string}
        name: {type: string}
    NewWorkspace:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {$ref: "#/components/schemas/Name"}
    MadeWorkspace:
      type: object
      required: [id, name]
      properties:
        id: {type: string}
        name: {type: string}
        token: {type: string}
    Installation:
      type: object
      required: [id, status]
      properties:
        id: {type: string}
        account: {type: string}
        status: {type: string, enum: [active, suspended, deleted]}
        workspace: {type: string}
    Binding:
      type: object
      additionalProperties: false
      required: [workspace]
      properties:
        workspace: {$ref: "#/components/schemas/Name"}
    WebhookSecret:
      type: object
      additionalProperties: false
      required: [value]
      properties:
        value: {type: string, minLength: 16, maxLength: 1000}
    Rotation:
      type: object
      required: [count, key]
      properties:
        count: {type: integer}
        key: {type: string}
    AuditEntry:
      type: object
      required: [id, time, actor, operation, status, detail]
      properties:
        id: {type: string}
        time: {type: integer}
        actor: {type: string}
        token: {type: string}
        operation: {type: string}
        status: {type: integer}
        detail: {$ref: "#/components/schemas/Object"}
    Member:
      type: object
      required: [id, name, role, grants]
      properties:
        id: {type: string}
        name: {type: string}
        role: {$ref: "#/components/schemas/Role"}
        github_id: {type: integer}
        slack_id: {type: string}
        grants: {$ref: "#/components/schemas/Grants"}
    NewMember:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        role: {$ref: "#/components/schemas/Role"}
        github_id: {type: integer, minimum: 1}
        slack_id: {$ref: "#/components/schemas/SlackId"}
        grants: {$ref: "#/components/schemas/Grants"}
    MemberChange:
      type: object
      additionalProperties: false
      properties:
        role: {$ref: "#/components/schemas/Role"}
        github_id: {type: integer, minimum: 0, description: 0 for none}
        slack_id: {$ref: "#/components/schemas/SlackId"}
        grants: {$ref: "#/components/schemas/Grants"}
    Token:
      type: object
      required: [id, name, member, grants, created]
      properties:
        id: {type: string}
        name: {type: string}
        member: {type: string}
        grants: {$ref: "#/components/schemas/Grants"}
        created: {type: integer}
        expires: {type: integer}
        origin: {type: string}
        token: {type: string}
    NewToken:
      type: object
      additionalProperties: false
      required: [name, grants]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        member: {$ref: "#/components/schemas/Name"}
        grants: {$ref: "#/components/schemas/Grants"}
        expires_in: {type: string, maxLength: 40, description: Such as 90m or 720h}
        origin:
          type: string
          description: Of an integration's own dashboard, as a browser sends it
          pattern: "^https?://[a-z0-9.-]{1,253}(:[0-9]{1,5})?$"
    ProjectOptions:
      type: object
      additionalProperties: false
      properties:
        agent: {type: string, maxLength: 64}
        connection: {type: string, maxLength: 64}
        accept_exposure: {type: boolean}
        label: {type: string, maxLength: 50}
        review: {type: boolean}
        review_forks: {type: boolean}
        settings: {$ref: "#/components/schemas/Settings"}
    Project:
      type: object
      required: [id, name, options]
      properties:
        id: {type: string}
        name: {type: string}
        options: {$ref: "#/components/schemas/ProjectOptions"}
    NewProject:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        options: {$ref: "#/components/schemas/ProjectOptions"}
    ProjectChange:
      type: object
      additionalProperties: false
      required: [options]
      properties:
        options: {$ref: "#/components/schemas/ProjectOptions"}
    Repository:
      type: object
      required: [id, name, project, status]
      properties:
        id: {type: string}
        name: {type: string}
        project: {type: string}
        installation: {type: string}
        status: {type: string, enum: [active, suspended, deleted, removed]}
    NewRepository:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {$ref: "#/components/schemas/RepositoryName"}
        project: {$ref: "#/components/schemas/Name"}
    Credential:
      type: object
      required: [kind]
      properties:
        kind: {type: string}
        login: {type: string}
        granted: {$ref: "#/components/schemas/Object"}
        unavailable: {type: array, items: {type: string}}
    CredentialChange:
      type: object
      additionalProperties: false
      required: [action]
      properties:
        action: {type: string, enum: [rotate, revoke]}
    Shipment:
      type: object
      additionalProperties: false
      properties:
        prompt: {$ref: "#/components/schemas/Prompt"}
    Wanted:
      type: object
      additionalProperties: false
      properties:
        pull_request: {type: boolean}
        branch: {$ref: "#/components/schemas/Branch"}
        base: {$ref: "#/components/schemas/Branch"}
        title: {type: string, maxLength: 250}
        body: {type: string, maxLength: 15000}
        draft: {type: boolean}
    NewRun:
      type: object
      additionalProperties: false
      properties:
        command: {$ref: "#/components/schemas/Argv"}
        prompt: {$ref: "#/components/schemas/Prompt"}
        repository: {$ref: "#/components/schemas/RepositoryName"}
        ref: {$ref: "#/components/schemas/Branch"}
        project: {$ref: "#/components/schemas/Name"}
        agent: {type: string, maxLength: 64}
        profile: {type: string, enum: [coding, review, ship, general, research]}
        channel: {$ref: "#/components/schemas/Name"}
        tier: {type: string, enum: [private, public]}
        connection: {type: string, maxLength: 64}
        accept_exposure: {type: boolean}
        settings: {$ref: "#/components/schemas/Settings"}
        input: {type: string, maxLength: 200000}
        push: {type: boolean}
        push_branch: {$ref: "#/components/schemas/Branch"}
        publish: {$ref: "#/components/schemas/Wanted"}
    NewThread:
      type: object
      additionalProperties: false
      properties:
        repository: {$ref: "#/components/schemas/RepositoryName"}
        ref: {$ref: "#/components/schemas/Branch"}
        project: {$ref: "#/components/schemas/Name"}
        agent: {type: string, maxLength: 64}
        profile: {type: string, enum: [coding, review, ship, general, research]}
        channel: {$ref: "#/components/schemas/Name"}
        tier: {type: string, enum: [private, public]}
        connection: {type: string, maxLength: 64}
        accept_exposure: {type: boolean}
        settings: {$ref: "#/components/schemas/Settings"}
        messages: {type: array, maxItems: 2000, items: {$ref: "#/components/schemas/PastMessage"}}
    Run:
      type: object
      required: [id, kind, status, creator, attempts, created]
      properties:
        id: {type: string}
        kind: {type: string, enum: [run, thread, review, ship, comment, publish]}
        status: {type: string, enum: [admitting, queued, running, idle, finished, failed, cancelled, superseded, rejected, interrupted]}
        project: {type: string}
        repository: {type: string}
        channel: {type: string}
        creator: {type: string}
        number: {type: integer}
        target: {type: string}
        command: {type: array, items: {type: string}}
        agent: {type: string}
        tier: {type: string}
        attempts: {type: integer}
        exit_code: {type: integer}
        verdict: {type: string}
        url: {type: string}
        reason: {type: string}
        created: {type: integer}
        started: {type: integer}
        ended: {type: integer}
        record: {$ref: "#/components/schemas/Record"}
        summary: {type: array, items: {$ref: "#/components/schemas/SummaryLine"}}
        review: {$ref: "#/components/schemas/Object"}
    Record:
      type: object
      description: All that is kept of one run, as `postern show --json` prints it. docs/commands.md explains each member
      required: [format, id, status, started, gate]
      properties:
        format: {type: integer, description: "1. A later format is refused"}
        id: {type: string}
        status: {type: string, enum: [running, idle, finished, failed, interrupted]}
        started: {type: string, description: "In UTC"}
        command: {type: array, items: {type: string}}
        purpose: {type: string, enum: [setup, review]}
        thread: {type: object, properties: {idle_ms: {type: integer}, awake_ms: {type: integer}}}
        continues: {type: string}
        name: {type: string}
        prompt: {type: string}
        resumable: {type: boolean}
        parts: {type: array, items: {type: string}}
        part_of: {type: string}
        repository: {$ref: "#/components/schemas/RecordRepository"}
        setup: {$ref: "#/components/schemas/Object"}
        agent: {type: [string, "null"]}
        connection: {$ref: "#/components/schemas/Object"}
        variables: {type: array, items: {type: string}}
        policy: {$ref: "#/components/schemas/Object"}
        access: {type: [object, "null"]}
        asks: {type: array, items: {$ref: "#/components/schemas/Object"}}
        mcp: {type: array, items: {$ref: "#/components/schemas/Object"}}
        isolation: {type: [object, "null"]}
        rootfs: {type: [object, "null"]}
        settings: {type: array, items: {$ref: "#/components/schemas/Object"}}
        gate_settings: {$ref: "#/components/schemas/Object"}
        trust: {$ref: "#/components/schemas/Object"}
        warnings: {type: array, items: {type: string}}
        forge: {$ref: "#/components/schemas/Object"}
        limits: {$ref: "#/components/schemas/Object"}
        exposed_secrets: {type: integer}
        exposed_variables: {type: array, items: {type: string}}
        exit_code: {type: [integer, "null"]}
        command_exit_code: {type: integer}
        duration_ms: {type: integer}
        error: {type: string}
        limit_reached: {type: [string, "null"]}
        allowed_later: {type: array, items: {type: string}}
        obstacles: {type: array, items: {type: string}}
        network: {$ref: "#/components/schemas/Object"}
        usage: {type: [object, "null"]}
        gate: {$ref: "#/components/schemas/Object"}
        changes: {type: [object, "null"]}
        tip: {type: [string, "null"]}
        from: {type: string}
        moved_to: {type: string}
        tip_time: {type: integer}
        upstreams: {type: array, items: {type: string}}
        change_of: {$ref: "#/components/schemas/RecordResult"}
        set_aside: {type: boolean}
        secrets_unchecked: {type: boolean}
        kept_files: {type: string}
        kept: {type: array, items: {$ref: "#/components/schemas/RecordResult"}}
        left_behind: {type: integer}
        not_kept: {type: array, items: {$ref: "#/components/schemas/RecordOmission"}}
        not_kept_omitted: {type: integer}
        artifacts: {type: array, items: {$ref: "#/components/schemas/RecordArtifact"}}
        artifacts_left_out: {type: array, items: {$ref: "#/components/schemas/RecordOmission"}}
        applied: {type: string}
        applied_tip: {type: string}
        applied_from: {type: string}
        held_back: {type: array, items: {$ref: "#/components/schemas/RecordOmission"}}
        forced: {type: string}
        being_written: {type: array, items: {$ref: "#/components/schemas/RecordOmission"}}
        sync: {$ref: "#/components/schemas/RecordSync"}
        branch: {type: string}
        publication: {$ref: "#/components/schemas/Object"}
        approvals: {type: array, items: {$ref: "#/components/schemas/Object"}}
    RecordRepository:
      type: object
      properties:
        path: {type: string}
        mirror_of: {type: string}
        identity: {type: string}
        head: {type: [string, "null"]}
        branch: {type: [string, "null"]}
        base: {type: string}
        checkout: {type: string}
        refs: {$ref: "#/components/schemas/Object"}
        dirty: {type: boolean}
        store: {type: string}
        mode: {type: string}
    RecordResult:
      type: object
      required: [kind, name]
      properties:
        kind: {type: string}
        name: {type: string}
        tip: {type: string}
        leftover: {type: boolean}
        findings: {type: array, items: {$ref: "#/components/schemas/Object"}}
    RecordOmission:
      type: object
      required: [reason]
      properties:
        name: {type: string}
        path: {type: string}
        reason: {type: string}
    RecordSync:
      type: object
      properties:
        live: {type: boolean}
        time: {type: string}
        head: {type: string}
        branch: {type: string}
        stashes: {type: integer}
        first_store: {type: string}
        pending: {type: string}
        mixed: {type: array, items: {type: string}}
        earlier: {type: string}
        withdrawn: {type: string}
        to_run: {type: array, items: {$ref: "#/components/schemas/RecordOmission"}}
        to_user: {type: array, items: {$ref: "#/components/schemas/RecordOmission"}}
        error: {type: string}
    RecordArtifact:
      type: object
      required: [name, type, stamp]
      properties:
        name: {type: string}
        type: {type: string}
        bytes: {type: integer}
        stamp: {type: string}
    SummaryLine:
      type: object
      description: One line of what `postern show` says. Its wording is for people, and may change
      required: [kind, topic, label, pieces]
      properties:
        kind: {type: string, enum: [fact, warning, next]}
        topic: {type: string}
        label: {type: string, description: "Empty if the line goes on from the one above"}
        pieces: {type: array, items: {$ref: "#/components/schemas/SummaryPiece"}}
    SummaryPiece:
      type: object
      required: [style, text]
      properties:
        style: {type: string, enum: [plain, bold, dim, good, warn, bad, command]}
        text: {type: string, description: "It may quote the run, so show it as text"}
    Changes:
      type: object
      required: [gate]
      properties:
        gate: {$ref: "#/components/schemas/Object"}
        changes: {$ref: "#/components/schemas/Object"}
        base: {type: string}
        tip: {type: string}
    Publication:
      type: object
      required: [pushes, writes]
      properties:
        pushes: {type: array, items: {$ref: "#/components/schemas/Object"}}
        writes: {type: array, items: {$ref: "#/components/schemas/Object"}}
        pull_request: {$ref: "#/components/schemas/Object"}
        wanted: {$ref: "#/components/schemas/Object"}
    NewCommand:
      type: object
      additionalProperties: false
      required: [command]
      properties:
        command: {$ref: "#/components/schemas/Argv"}
        input: {type: string, maxLength: 200000}
    NewMessage:
      type: object
      additionalProperties: false
      required: [text]
      properties:
        text: {$ref: "#/components/schemas/Prompt"}
    Command:
      type: object
      required: [number, command, status, after_event]
      properties:
        number: {type: integer}
        command: {type: array, items: {type: string}}
        status: {type: string, enum: [queued, running, cancelling, finished, cancelled, lost]}
        exit_code: {type: integer}
        after_event: {type: integer}
        stdout: {type: string}
        stderr: {type: string}
    Message:
      type: object
      required: [number, role, text, created]
      properties:
        number: {type: integer}
        role: {type: string, enum: [user, assistant]}
        text: {type: string}
        created: {type: integer}
    Messages:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Message"}}
        next: {type: string}
    Artifact:
      type: object
      required: [id, run, name, type, bytes, created]
      properties:
        id: {type: string}
        run: {type: string}
        name: {type: string}
        type: {type: string}
        bytes: {type: integer}
        created: {type: integer}
    Share:
      type: object
      required: [id, creator, expires]
      properties:
        id: {type: string}
        creator: {type: string}
        expires: {type: integer}
        url: {type: string}
    NewPreview:
      type: object
      additionalProperties: false
      required: [port]
      properties:
        port: {type: integer, minimum: 1, maximum: 65535}
    Preview:
      type: object
      required: [id, run, port, url]
      properties:
        id: {type: string}
        run: {type: string}
        port: {type: integer}
        url: {type: string}
    PreviewEntry:
      type: object
      additionalProperties: false
      properties:
        path: {type: string, maxLength: 2000, pattern: "^/[!-~]*$"}
    PreviewCredential:
      type: object
      required: [url, expires]
      properties:
        url: {type: string}
        credential: {type: string}
        expires: {type: integer}
    PastMessage:
      type: object
      additionalProperties: false
      required: [role, text]
      properties:
        role: {type: string, enum: [user, assistant]}
        text: {$ref: "#/components/schemas/Prompt"}
    Approval:
      type: object
      required: [id, run, request]
      properties:
        id: {type: string}
        run: {type: string}
        request: {$ref: "#/components/schemas/Object"}
        outcome: {type: string}
        decided_by: {type: string}
    Decision:
      type: object
      additionalProperties: false
      required: [approved]
      properties:
        approved: {type: boolean}
    Entry:
      type: object
      required: [id, class, scope, name, meta, updated]
      properties:
        id: {type: string}
        class: {type: string}
        scope: {type: string}
        name: {type: string}
        meta: {$ref: "#/components/schemas/Object"}
        updated: {type: integer}
    NewSecret:
      type: object
      additionalProperties: false
      required: [name, value]
      properties:
        name: {type: string, pattern: "^[A-Za-z_][A-Za-z0-9_]{0,127}$"}
        value: {type: string, minLength: 1, maxLength: 16384}
        scope: {$ref: "#/components/schemas/Scope"}
        hosts: {$ref: "#/components/schemas/Words"}
        model: {type: boolean}
    Scope:
      type: string
      maxLength: 220
      description: org, which is the default, channel:NAME, user:MEMBER, project:NAME or repo:OWNER/NAME
    NewConnection:
      type: object
      additionalProperties: false
      required: [name, login]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        agent: {type: string, maxLength: 64}
        login: {$ref: "#/components/schemas/Object"}
        member: {$ref: "#/components/schemas/Name"}
        replace: {type: boolean}
        accept_exposure: {type: boolean}
    NewMcp:
      type: object
      additionalProperties: false
      required: [name, url]
      properties:
        name: {type: string, maxLength: 64}
        url: {type: string, maxLength: 2000}
        scope: {$ref: "#/components/schemas/Scope"}
        transport: {type: string, enum: [http, sse]}
        headers: {$ref: "#/components/schemas/Object"}
        tools: {$ref: "#/components/schemas/Words"}
        ask: {$ref: "#/components/schemas/Words"}
        profiles: {$ref: "#/components/schemas/Words"}
    Recollection:
      type: object
      required: [untrusted, notice, items]
      properties:
        untrusted: {type: boolean}
        notice: {type: string}
        items: {type: array, items: {$ref: "#/components/schemas/Object"}}
        next: {type: string}
    Claim:
      type: object
      additionalProperties: false
      required: [worker, protocol]
      properties:
        worker: {type: string, maxLength: 100}
        protocol: {type: integer}
        isolation: {type: string, enum: [namespace, gvisor, vm]}
    Heartbeat:
      type: object
      additionalProperties: false
      required: [worker, runs]
      properties:
        worker: {type: string, maxLength: 100}
        runs: {type: array, maxItems: 4096, items: {type: string, maxLength: 40}}
    Report:
      type: object
      additionalProperties: false
      required: [serial]
      properties:
        serial: {type: integer}
        events: {type: array, items: {$ref: "#/components/schemas/ReportedEvent"}}
        approvals: {type: array, maxItems: 2000, items: {$ref: "#/components/schemas/ReportedApproval"}}
        file: {$ref: "#/components/schemas/ReportedFile"}
        artifact: {$ref: "#/components/schemas/ReportedArtifact"}
        record: {$ref: "#/components/schemas/Object"}
        checkpoint: {type: array, items: {$ref: "#/components/schemas/FileName"}}
        publication: {$ref: "#/components/schemas/Object"}
        answer: {type: string, maxLength: 65536}
        command: {$ref: "#/components/schemas/ReportedCommand"}
        end: {$ref: "#/components/schemas/ReportedEnd"}
    ReportedEvent:
      type: object
      additionalProperties: false
      required: [type, data]
      properties:
        type: {type: string, enum: [stdout, stderr, notice, network]}
        command: {type: integer}
        data: {type: string}
    ReportedApproval:
      type: object
      additionalProperties: false
      required: [place, request]
      properties:
        place: {type: string, maxLength: 100}
        request: {$ref: "#/components/schemas/Object"}
        outcome: {type: string, maxLength: 20}
    FileName: {type: string, enum: [pack, patch, history]}
    ReportedFile:
      type: object
      additionalProperties: false
      required: [name, part, data]
      properties:
        name: {$ref: "#/components/schemas/FileName"}
        part: {type: integer, minimum: 0, maximum: 127}
        data: {type: string, maxLength: 1400000}
    ReportedArtifact:
      type: object
      additionalProperties: false
      required: [name, bytes, part, data]
      properties:
        name: {type: string, minLength: 1, maxLength: 1000}
        bytes: {type: integer, minimum: 1}
        part: {type: integer, minimum: 0, maximum: 127}
        data: {type: string, maxLength: 1400000}
    ReportedCommand:
      type: object
      additionalProperties: false
      required: [number, status]
      properties:
        number: {type: integer}
        status: {type: string, enum: [running, finished, cancelled, lost]}
        exit_code: {type: integer}
    ReportedEnd:
      type: object
      additionalProperties: false
      required: [outcome]
      properties:
        outcome: {type: string, enum: [finished, failed, retry, released, idle]}
        exit_code: {type: integer}
        reason: {type: string}
        review: {$ref: "#/components/schemas/Object"}
    Errand:
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: {type: string, enum: [token, return, login]}
        repository: {type: string}
        purpose: {type: string, enum: [read, push, pulls, issues]}
        token: {type: string}
        held: {type: string}
    WorkspacePage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Workspace"}}
        next: {type: string}
    InstallationPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Installation"}}
        next: {type: string}
    AuditEntryPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}
        next: {type: string}
    MemberPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Member"}}
        next: {type: string}
    TokenPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Token"}}
        next: {type: string}
    ProjectPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Project"}}
        next: {type: string}
    RepositoryPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Repository"}}
        next: {type: string}
    RunPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Run"}}
        next: {type: string}
    ApprovalPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Approval"}}
        next: {type: string}
    EntryPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Entry"}}
        next: {type: string}
    ArtifactPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Artifact"}}
        next: {type: string}
    SharePage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Share"}}
        next: {type: string}
    PreviewPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Preview"}}
        next: {type: string}
    SlackChannelPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/SlackChannel"}}
        next: {type: string}
