// The types that the modules share. Only the type checker reads this file.

/** An object of the draft or of the wire. Drafts come from links and files, so their shape is checked by drawing them. */
type Fields = Record<string, any>;

/** The whole work: the id of the open screen as `screen`, and each screen's slice under its id. */
type Draft = Fields;

type Place = import("./draft/place.js").Place;

/** What an element can be filled with. Lists are flattened, and what is false, empty or missing is left out. */
type Child = Node | string | false | 0 | null | undefined | Child[];

/** An option of a choice: its value, or its value, its text and perhaps an explanation. */
type Choice = string | (string | number)[];

/** `missing` says that a field is only still empty. */
type Fault = { path: string; message: string; missing?: boolean };
type Finding = { code?: string; severity: string; path?: string; message: string };

/** Turns a path of a request into the path of a control. */
type PathOf = (path: string) => string;

/** See README.md. */
interface WorkbenchScreen {
  id: string;
  title: string;
  blank(): Fields;
  opening?(): Fields;
  view(root: Place): Child;
  stylesheet?: URL;
  bulky?: string[];
  labels?: Record<string, string>;
}

interface Catalog {
  families: { name: string; parameters: string[]; one_sided: boolean }[];
  joint_families: { name: string }[];
  features: {
    name: string;
    description: string;
    time_power: number;
    natural: boolean;
    kinetic: boolean;
    takes_lag: boolean;
    takes_window: boolean;
  }[];
  scales: string[];
  transforms: { kind: string; parameters: string[]; required: string[] }[];
  bases: string[];
  time_functions: string[];
  units: { symbol: string }[];
  time_units: { name: string; days: number }[];
  analytes: { name: string }[];
  export_targets: string[];
  package_defaults: string[];
  limits: { name: string; value: number }[];
}
