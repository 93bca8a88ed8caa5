// What the server sends, and the few other shapes that the page's modules share.

type Child = Node | string | number | false | null | undefined | Child[];
type Seat = 0 | 1;
type Side = "light" | "dark";
type Grade = "best" | "close" | "error" | "blunder";
type Hop = [source: number, die: number];
type Arrow = [kind: "plain" | "best" | "worse", play: string];

/** `parts` is the path after the section's name. `signal` is aborted when the person leaves the page. */
interface Visit {
  parts: string[];
  query: URLSearchParams;
  signal: AbortSignal;
  show: (title: string, ...content: Child[]) => void;
}

interface Status {
  preparing: string | null;
  max_bytes: number;
  suffixes: string[];
}

interface Frame {
  svg: string;
  pips: [number, number];
}

interface HandState extends Frame {
  hops: Hop[];
  landings: Record<number, Record<number, Hop[]>>;
  taps: Record<number, number[]>;
  may_swap: boolean;
  play: string | null;
}

interface Draft {
  mine: number[];
  theirs: number[];
  dice: [number, number] | null;
  doubles: number;
  cube: number;
  owner: string;
  length: number;
  my_score: number;
  their_score: number;
  crawford: boolean;
  jacoby: boolean;
  beavers: boolean;
}

interface SetUp extends Frame {
  problem: string | null;
  xgid: string | null;
  id: string | null;
}

interface Candidate {
  choice: string;
  equity: number;
  loss: number;
  grade: Grade;
  reason: string | null;
  win: number;
  gammon: number;
  backgammon: number;
  lose_gammon: number;
  lose_backgammon: number;
  plies?: number;
  games?: number;
  exact?: boolean;
  ci95?: number | null;
}

interface Look {
  topic: string;
  made: number | null;
  candidates: Candidate[];
  headline?: string;
  double_take?: number;
  games?: number;
}

interface DeepLook {
  name: string;
  running: boolean;
  problem: string | null;
  look: Look | null;
}

interface Line {
  step: number;
  number: number;
  seat: Seat;
  turn: Seat;
  xgid: string;
  dice: [number, number] | null;
  choice: string;
  look?: Look;
  luck?: number | null;
  standing?: number;
}

interface Lobby {
  games: { id: number; name: string; length: number; mine: number; theirs: number; played: number }[];
  opponents: Record<string, string>;
  runs: string[];
}

interface Game extends Frame {
  version: number;
  begun: boolean;
  review: number | null;
  name: string;
  rules: string;
  length: number;
  scores: [number, number];
  game: number;
  over: boolean;
  xgid: string;
  options: string[];
  words: string;
  landed: number[];
  may_undo: boolean;
  resignations: { name: string; points: number }[];
  moves: Line[];
  scenes?: (Frame & { kind: "roll" | "hop" | "pause"; words: string })[];
}

interface Entry {
  id: number;
  file: string;
  date: string;
  length: number;
  games: number;
  status: "waiting" | "done" | "failed";
  problem: string | null;
  players: { name: string; key: string; score: number; won: number | null; pr: number | null }[];
}

interface Standing {
  mine: string[];
  stalled: string | null;
}

interface Listing extends Standing {
  matches: Entry[];
  total: number;
  page_size: number;
  in_hand: number | null;
  waiting: number;
}

interface ReviewedGame {
  scores: [number, number];
  crawford: boolean;
  winner: Seat | null;
  points: number;
  end: { xgid: string; turn: Seat };
  moves: Line[];
}

interface Walkthrough {
  names: [string, string];
  length: number;
  scores: [number, number];
  rules: string;
  notes: string[];
  comments: { game: number; rows: number; text: string }[];
  games: ReviewedGame[];
  judged: number;
  total: number;
  summary: { rows: string[][]; legend: string; judge: string } | null;
}

interface Review extends Entry, Standing {
  walkthrough: Walkthrough;
}

/** A place in a review: a move, or without `line` the end of a game. */
interface Stop {
  game: number;
  address: string;
  line?: Line;
}

interface BesideFair {
  value: number;
  fair: number;
  margin: number;
}

interface DiceFigures {
  rolls: number;
  doubles: BesideFair;
  pips: BesideFair;
  luck: BesideFair;
  faces: number[];
}

interface Totals {
  pr: number;
  level: string;
  decisions: number;
  blunders: number;
  matches: number;
  won: number;
  lost: number;
  topics: Record<string, { decisions: number; errors: number; pr: number }>;
  trend: { first_date: string; last_date: string; matches: number; pr: number }[];
}

interface Progress {
  names: { key: string; name: string; matches: number }[];
  mine: string[];
  waiting: number;
  totals: Totals | null;
  dice: DiceFigures[] | null;
}

interface DrillStatus {
  due: number;
  new: number;
  started: number;
  first_due: number | null;
  next: {
    xgid: string;
    match: number;
    game: number;
    step: number;
    played: string;
    loss: number;
    options: string[];
  } | null;
}

interface Run {
  name: string;
  running: boolean;
  problem: string | null;
  games: number;
  settings: { games: number | null; hidden: number[]; lambda_: number } | null;
  log: { games: number; points_per_game: number; points_per_game_ci95: number; win_rate: number }[];
  ages: number[];
}

interface Opening {
  dice: [number, number];
  xgid: string;
  play: string;
  changed: boolean;
  loss: number;
  grade: Grade;
}
