// What the screen needs of each of its two sources, the studies and the experts.

/** A request. `pathOf` gives the control for a path in it, and `reword` fits a message to that control. */
type Stated = { request: Fields; pathOf: PathOf; reword(message: string, control: string): string };

/** `row` is what the resulting prior implies for the contrast. A source may add what its tables need. */
type Borrowed = Stated & Fields & { answer: Fields; row: Fields; coefficients: Fields[] };

interface BorrowSource {
  call: import("../prior/snippets.js").Call;
  title: string;
  /** What the contrast is used for. */
  purpose: string;
  form(root: Place): Child;
  /** From the form's values. It may throw a Problem. */
  state(values: Fields): Stated;
  /** Further requests, whose results join the outcome. */
  complete?(request: Fields, signal: AbortSignal): Promise<Fields>;
  /** Rows of hazard ratios: the prior's first. */
  summary(outcome: Borrowed): Fields[];
  /** The tables below the figure. It may write into the newly drawn form. `current` allows downloads. */
  details(outcome: Borrowed, current: boolean, form: Element): Child;
  figure(outcome: Borrowed, kind: string): Fields;
}
