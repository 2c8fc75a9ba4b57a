import { catalogue } from "./catalogue.ts";

export const t = catalogue({
  notebooks: "Notebooks",
  which: "Notebook",
  myOwn: "Mine: {name}",
  shareHint:
    "Each pupil gets a copy without its outputs, and can hand it in. To share a file, first open it under Notebook.",
  share: "Share this notebook",
  withdraw: "Withdraw",
  hidden: "Pupils cannot see notebooks while the lesson hides Python or has a starting model.",

  fromTeacher: "Notebooks from your teacher",
  workOn: "Work on it",
  handIn: "Hand in my notebook",
  arrived: "Your teacher has your notebook.",
  handedIn: "Handed in {time}",

  markHint:
    "Write your checks in a .py or .ipynb file: functions whose names begin with test_, or cells with assert. Each copy is run in a sandbox of its own on this computer, and then your checks are. They are never uploaded.",
  patience: "Time for each cell",
  markAll: "Mark all with my checks",
  marking: "Marking {name}…",
  stop: "Stop marking",
  pupil: "Nickname",
  when: "Handed in",
  mark: "Checks passed",
  unmarked: "Not marked",
  read: "Read",
  saveMarks: "Marks as CSV",
  check: "Cell {number}",
  noChecks: "{name} holds no checks. Write cells with assert, or functions whose names begin with test_.",
  tooSlow: "It ran out of time.",
  stuck: "A cell ran out of time, and could not be interrupted.",
});
