import { catalogue } from "./catalogue.ts";

export const t = catalogue({
  wattHours: "{amount} Wh",
  used: "Energy so far: about {energy}, if this computer draws {watts} W. That would light a {lamp} W lamp for {time}.",
  toCompare: "Compare runs",
  link: "Link to these settings",
  linkHint: "It holds the choice of text, the settings and the seed of the next run.",
  linkOwnFiles: "Your own text is not in it: send that too.",
  linkNoCode: "Your edited Python is not in it: the editor makes a link of its own.",
  copy: "Copy the link",
  copied: "Copied.",
  copyByHand: "The link is selected. Copy it with Ctrl+C or ⌘C.",
  runLink: "Link to this run",
  runHint: "Train there repeats the run of the model in hand.",
  runHintUnfinished: "Train there repeats the run of the model in hand, and goes on to its end.",
  steered: "No link repeats this run, since it was changed by hand or began somewhere else.",
  copySettings: "Copy the settings",
});
