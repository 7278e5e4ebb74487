// What the dashboard reads of the API (data/openapi.yaml), and what its modules pass each other.

type Child = Node | string | number | false | null | undefined | Child[];

/** What a page is given. `signal` fires when the reader leaves it. */
interface Visit {
  id: string;
  query: URLSearchParams;
  signal: AbortSignal;
}
type Page = (visit: Visit) => Promise<Child>;

/** One tab of a run's page. `show` is called when it opens, and again when the run changes. */
interface Panel {
  node: HTMLElement;
  /** Its tab was chosen; `show` follows, and comes again with each refresh. */
  open?: () => void;
  show?: (run: Run) => unknown;
  take?: (event: RunEvent) => void;
}

interface Site {
  signed_in: boolean;
  github: boolean;
  previews: boolean;
  local: boolean;
  version: string;
}
interface Me {
  workspace: string;
  member: string;
  role: string;
  actions: string[];
}

interface Run {
  id: string;
  kind: string;
  status: string;
  creator: string;
  attempts: number;
  created: number;
  project?: string;
  repository?: string;
  channel?: string;
  number?: number;
  target?: string;
  command?: string[];
  agent?: string;
  tier?: string;
  exit_code?: number;
  verdict?: string;
  url?: string;
  reason?: string;
  started?: number;
  ended?: number;
  record?: RunRecord;
  summary?: SummaryLine[];
  review?: Review;
}
interface SummaryLine {
  kind: "fact" | "warning" | "next";
  topic: string;
  label: string;
  pieces: { style: string; text: string }[];
}
interface RunRecord {
  agent?: string;
  isolation?: { kind: string };
  tip?: string;
  error?: string;
  connection?: { name: string; mode: string } | null;
  repository?: { branch?: string; base?: string } | null;
  gate?: Gate;
  changes?: Totals;
  kept?: { kind: string; name: string; tip?: string }[];
  usage?: Usage;
  approvals?: Asked[];
  publication?: { pushes: { branch: string; outcome: string }[] };
}
interface Usage {
  requests: number;
  estimated_requests: number;
  input_tokens: number;
  cached_tokens: number;
  output_tokens: number;
  max_requests: number;
  max_tokens: number;
  budget_reached: string | null;
}
interface Totals {
  commits: number;
  file_count: number;
  insertions: number;
  deletions: number;
}
interface Gate {
  verdict: string;
  findings: Finding[];
  omitted?: number;
  error?: string;
}
interface Finding {
  code: string;
  message: string;
  path?: string | null;
  line?: number | null;
  commit?: string;
}
interface Review {
  summary?: string;
  tally?: string;
  findings?: { path: string; line: number; severity: string; title: string; body: string }[];
}

interface RunEvent {
  type: string;
  time: number;
  text?: string;
  base64?: string;
  decisions?: Decision[];
  status?: string;
  attempts?: number;
  number?: number;
  exit_code?: number;
}
interface Decision {
  time: string;
  decision: string;
  host?: string;
  port?: number;
  method?: string;
  path?: string;
  credential?: string;
  message?: string;
}

interface Asked {
  kind: string;
  what: string;
  input?: string;
  bytes?: number;
  expires?: string;
  outcome?: string;
  by?: string;
}
interface Approval {
  id: string;
  run: string;
  request: Asked;
}
interface Message {
  number: number;
  role: string;
  text: string;
  created: number;
}
interface Artifact {
  id: string;
  name: string;
  type: string;
  bytes: number;
}
interface Share {
  id: string;
  creator: string;
  expires: number;
}
interface Preview {
  id: string;
  port: number;
  url: string;
}

interface Entry {
  id: string;
  class: string;
  scope: string;
  name: string;
  updated: number;
  meta: {
    hosts?: string[];
    url?: string;
    transport?: string;
    headers?: string[];
    tools?: string[];
    ask?: string[];
    profiles?: string[];
    agent?: string;
    mode?: string;
    member?: string;
  };
}
interface Member {
  name: string;
  role: string;
  github_id?: number;
  slack_id?: string;
  grants: { actions?: string[]; repos?: string[]; channels?: string[] };
}
interface Repository {
  name: string;
  project: string;
  status: string;
}
interface Project {
  name: string;
  options: { connection?: string; accept_exposure?: boolean };
}
