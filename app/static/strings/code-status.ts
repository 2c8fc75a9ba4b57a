/** What the page says of edited code outside the editor. */
import { catalogue } from "./catalogue.ts";

export const t = catalogue({
  notebook: "Notebook",
  notebookLead:
    "Try things a line at a time: read and change the weights of the model in hand, or write PyTorch of your own.",
  toNotebook: "Go to the notebook",
  name: "Python",
  edited: "Edited Python",
  mistake: "The edited Python has a mistake: {text}",
  mistakeAt: "The edited Python has a mistake at line {line}: {text}",
  noExample: "There is no example called {name}. Choose one in the Python view.",
  badLink: "The code in this link is damaged. Ask for the link again.",
  stopFirst: "A model is learning. Stop it first.",
  meanwhile: "Edited Python ran while the model was being opened. Open the model again.",
  stuck:
    "Python has not answered for a while, and may be in an endless loop. If you stop it, your code is kept and your model comes back from its last save.",
  stuckReading:
    "Python has been on one part of this file for a while. You can wait, or stop it: your text from before stays, and your model comes back from its last autosave.",
  stopPython: "Stop Python",
  stopped: "Python was stopped and started again.",
  invitation: "This model is one short Python file, and you can change it.",
  applied: "The next run uses your edited Python.",
  unchecked: "Your latest edits to the Python show here once they have been checked.",
  open: "Change the Python",
});
